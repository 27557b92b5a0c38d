// Tendersim simulates workloads on the allocator, and replays recorded scripts.
//
//	tendersim run [flags] [FILE]
//	tendersim script FILE
//
// It exits with 0 when done, 2 on bad input or usage, and 1 if the allocator
// fails. The formats are in docs/simulator.md.
package main

import (
	"bufio"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/benchmark/internal/report"
	"github.com/tender/tender/benchmark/internal/script"
	"github.com/tender/tender/benchmark/internal/sim"
)

const usage = `usage:
  tendersim run [flags] [FILE]   simulate a scenario (JSON), an SWF log, the output of sacct -P, or the built-in workload
  tendersim script FILE          replay a script of calls; - is standard input

flags of run:
`

type streams struct {
	in       io.Reader
	out, err io.Writer
}

// A usageError is a mistake on the command line.
type usageError struct{ error }

func main() { os.Exit(command(os.Args[1:], streams{os.Stdin, os.Stdout, os.Stderr})) }

func command(args []string, std streams) int {
	err := dispatch(args, std)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, flag.ErrHelp):
		writeUsage(std.out)
		return 0
	}
	fmt.Fprintln(std.err, "tendersim:", report.Printable(err.Error()))
	if errors.As(err, &usageError{}) {
		writeUsage(std.err)
	}
	if errors.Is(err, sim.ErrAllocator) {
		return 1
	}
	return 2
}

func writeUsage(w io.Writer) {
	fmt.Fprint(w, usage)
	flags := new(options).flags()
	flags.SetOutput(w)
	flags.PrintDefaults()
}

func dispatch(args []string, std streams) error {
	if len(args) == 0 {
		return usageError{errors.New("no command")}
	}
	switch args[0] {
	case "run":
		return run(args[1:], std)
	case "script":
		return replay(args[1:], std)
	case "help", "-h", "-help", "--help":
		return flag.ErrHelp
	}
	return usageError{fmt.Errorf("unknown command %q", args[0])}
}

// parseFiles reads flags wherever they stand, and returns the other arguments.
func parseFiles(flags *flag.FlagSet, args []string) (files []string, err error) {
	flags.SetOutput(io.Discard)
	for ; ; args = flags.Args()[1:] {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return nil, err
		} else if err != nil {
			return nil, usageError{err}
		}
		if flags.NArg() == 0 {
			return files, nil
		}
		files = append(files, flags.Arg(0))
	}
}

func replay(args []string, std streams) error {
	files, err := parseFiles(flag.NewFlagSet("script", flag.ContinueOnError), args)
	switch {
	case err != nil:
		return err
	case len(files) != 1:
		return usageError{errors.New("script takes one file")}
	case files[0] == "-":
		// Unbuffered, so that a program can answer each line's result.
		if err := script.Replay(std.out, std.in); err != nil {
			return fmt.Errorf("standard input: %w", err)
		}
		return nil
	}
	out := bufio.NewWriter(std.out)
	_, err = input.ReadFile(files[0], func(r io.Reader) (struct{}, error) { return struct{}{}, script.Replay(out, r) })
	return cmp.Or(err, out.Flush())
}
