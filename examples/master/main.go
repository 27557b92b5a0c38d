// Command master is a Mesos master built on tender's allocator. It serves the
// v1 scheduler HTTP API over simulated agents, alone or replicated by Raft.
//
// It has no authentication. See README.md for its flags and routes.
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
)

func main() {
	c, err := parseFlags(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	} else if err != nil {
		os.Exit(2)
	}
	if err := run(c); err != nil {
		fmt.Fprintln(os.Stderr, "master:", err)
		os.Exit(1)
	}
}

func run(c config) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", c.listen)
	if err != nil {
		return err
	}
	return serve(ctx, listener, c, slog.New(slog.NewTextHandler(os.Stderr, nil)))
}
