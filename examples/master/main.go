// Command master is a small scheduler built on tender's allocator. It runs jobs on
// real agents, or serves Mesos's frameworks over simulated ones, alone or replicated
// by Raft. It is also the agent, and the command that talks to a master.
//
// See README.md for its commands, flags and routes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/tender/tender/examples/master/internal/cli"
	"github.com/tender/tender/examples/master/internal/demo"
)

func main() {
	switch err := run(os.Args[1:]); {
	case err == nil, errors.Is(err, flag.ErrHelp):
	case errors.Is(err, cli.ErrUsage):
		os.Exit(2)
	default:
		fmt.Fprintln(os.Stderr, "master:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	name := ""
	if len(args) > 0 {
		name = args[0]
	}
	switch command, found := cli.Find(name); {
	case found:
		return command.Run(ctx, args[1:], os.Stdout, os.Stderr)
	case name == "demo" && len(args) == 1:
		return playDemo(ctx, os.Stdout)
	case name == "help":
		args = []string{"-help"}
	case name == "count":
		return demo.Count(ctx, args[1:], os.Stdout)
	}
	c, err := parseFlags(args, os.Stderr)
	if err != nil {
		return errors.Join(cli.ErrUsage, err)
	}
	if err := c.readFiles(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.listen)
	if err != nil {
		return err
	}
	return serve(ctx, listener, c, slog.New(slog.NewTextHandler(os.Stderr, nil)))
}
