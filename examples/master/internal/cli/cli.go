// Package cli has the commands that talk to a master: the agent, and those of the
// people who run jobs and look after the cluster.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"

	"github.com/tender/tender/examples/master/internal/client"
)

// ErrUsage means that the command line is at fault, and that this has been said.
var ErrUsage = errors.New("bad usage")

// A Command is run as "master NAME [flags] ARGUMENTS".
type Command struct {
	Name, Arguments, Summary string
	// least and most bound the number of arguments; -1 is no bound.
	least, most int
	// prepare declares the command's flags, and returns what runs once they are parsed.
	prepare func(*flag.FlagSet) action
}

type action func(context.Context, *session) error

// A session is one run of a command.
type session struct {
	*client.Client
	arguments []string
	out, log  io.Writer
}

// Commands are in the order in which they are listed.
var Commands = []Command{
	{"agent", "", "run tasks on this machine", 0, 0, runAgent},
	{"submit", "[--] PROGRAM [ARGUMENT...]", "queue a job, and print its ID", 0, -1, submit},
	{"queue", "[JOB]", "list jobs, and say why they wait", 0, 1, queue},
	{"logs", "JOB", "print the end of a task's output", 1, 1, logs},
	{"cancel", "JOB...", "stop jobs", 1, -1, cancel},
	{"drain", "AGENT...", "empty agents, or put them back in service", 1, -1, drain},
	{"taint", "AGENT KEY[=VALUE]:EFFECT", "mark an agent, or remove a mark", 2, 2, taint},
	{"quota", "[FILE]", "print all weights and quota, or replace them from a file", 0, 1, quota},
}

// Find returns the command of that name.
func Find(name string) (Command, bool) {
	i := slices.IndexFunc(Commands, func(c Command) bool { return c.Name == name })
	if i < 0 {
		return Command{}, false
	}
	return Commands[i], true
}

// Run writes results to out, and all else to log.
func (c Command) Run(ctx context.Context, args []string, out, log io.Writer) error {
	flags := flag.NewFlagSet(c.Name, flag.ContinueOnError)
	flags.SetOutput(log)
	flags.Usage = func() {
		fmt.Fprintf(log, "master %s [flags] %s\n\t%s\n\n", c.Name, c.Arguments, c.Summary)
		flags.PrintDefaults()
	}
	var options client.Options
	options.AddFlags(flags)
	run := c.prepare(flags)
	if err := flags.Parse(args); err != nil {
		return errors.Join(ErrUsage, err)
	}
	if flags.NArg() < c.least || c.most >= 0 && flags.NArg() > c.most {
		fmt.Fprintf(log, "usage, with the flags first: master %s [flags] %s\n", c.Name, c.Arguments)
		return ErrUsage
	}
	connection, err := client.New(options)
	if err != nil {
		return err
	}
	return run(ctx, &session{Client: connection, arguments: flags.Args(), out: out, log: log})
}
