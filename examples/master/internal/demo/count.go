package demo

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Count is a task that can save. Each of its steps builds on the last, so its result
// is right only if none is lost or done twice. When ctx ends, it saves and returns.
func Count(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("count", flag.ContinueOnError)
	steps := flags.Int("steps", 100, "`number` of steps")
	pause := flags.Duration("pause", 100*time.Millisecond, "`time` that a step takes")
	if err := flags.Parse(args); err != nil {
		return err
	}
	folder := os.Getenv("TENDER_CHECKPOINT")
	if folder == "" {
		return errors.New("TENDER_CHECKPOINT is not set: submit this as a job")
	}
	path := filepath.Join(folder, "rank-"+os.Getenv("TENDER_RANK"))
	p, err := load(path)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "attempt %s on %s with GPUs [%s] starts at step %d\n",
		os.Getenv("TENDER_ATTEMPT"), os.Getenv("TENDER_AGENT"), os.Getenv("CUDA_VISIBLE_DEVICES"), p.step)
	for p.step < *steps {
		select {
		case <-ctx.Done():
			fmt.Fprintf(out, "told to stop: saving step %d\n", p.step)
			return p.save(path)
		case <-time.After(*pause):
			p.advance()
		}
	}
	fmt.Fprintln(out, p.result())
	return p.save(path)
}

// Result returns the last line that an undisturbed [Count] of so many steps prints.
func Result(steps int) string {
	var p progress
	for p.step < steps {
		p.advance()
	}
	return p.result()
}

type progress struct {
	step int
	sum  uint32
}

func (p *progress) advance() {
	p.step++
	p.sum = p.sum*31 + uint32(p.step)
}

func (p *progress) result() string { return fmt.Sprintf("result after %d steps: %08x", p.step, p.sum) }

func load(path string) (p progress, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	} else if err != nil {
		return p, err
	}
	_, err = fmt.Sscan(string(data), &p.step, &p.sum)
	return p, err
}

// save renames a finished file into place, since SIGKILL may come at any time.
func (p *progress) save(path string) error {
	if err := os.WriteFile(path+".new", fmt.Appendln(nil, p.step, p.sum), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
