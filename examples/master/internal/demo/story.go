// Package demo plays a story on a real cluster: a team borrows, the owner returns,
// and the borrower saves and resumes.
package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tender/tender/examples/master/internal/cli"
)

const (
	patience = 50 * time.Second
	poll     = 100 * time.Millisecond

	borrowerSteps = 80
	ownerSteps    = 30

	// It is forced, since the agents may not have reported yet.
	quota = `{"force": true, "roles": [{"role": "research", "guarantee": {"gpus": 2}}, {"role": "product", "guarantee": {"gpus": 2}}]}`
)

// Stage is a master that has real agents and reclaim enabled, and no agents yet.
type Stage struct {
	Master, SecretFile string
	// Dir is for the agents and their checkpoints.
	Dir string
	Out io.Writer
}

// A story stops at its first error.
type story struct {
	Stage
	ctx   context.Context
	began time.Time
	err   error
}

// Play starts two agents, tells the story through the commands that a user would
// give, and stops the agents.
func Play(parent context.Context, stage Stage) error {
	ctx, stop := context.WithTimeoutCause(parent, patience, errors.New("the story has taken too long"))
	var agents sync.WaitGroup
	defer agents.Wait()
	defer stop()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s := &story{Stage: stage, ctx: ctx, began: time.Now()}
	for _, id := range []string{"left", "right"} {
		agents.Go(func() {
			_, err := s.command("agent", "-id", id, "-host", "127.0.0.1", "-resources", "cpus:4", "-devices", "gpus:0,1",
				"-dir", filepath.Join(s.Dir, id), "-checkpoints", filepath.Join(s.Dir, "checkpoints"))
			fail(err)
		})
	}
	s.tell()
	return s.err
}

func (s *story) tell() {
	self, err := os.Executable()
	quotaFile := filepath.Join(s.Dir, "quota.json")
	s.err = errors.Join(err, os.WriteFile(quotaFile, []byte(quota), 0o600))
	s.say("Two agents have two GPUs each. Research and product are guaranteed two each.")
	s.run("quota", quotaFile)

	s.say("Product is idle, so research borrows its GPUs, and trains on all four.")
	s.run("submit", "-id", "train", "-role", "research", "-count", "4", "-resources", "gpus:1", "-save", "1s",
		self, "count", "-steps", fmt.Sprint(borrowerSteps))
	for rank := range 4 {
		s.await("starts at step", "logs", "-rank", fmt.Sprint(rank), "train")
	}
	s.show("queue")
	s.pause(2 * time.Second)

	s.say("Product returns with a gang of two. Two tasks of research get SIGTERM, and save.")
	s.run("submit", "-id", "serve", "-role", "product", "-count", "2", "-gang", "-resources", "gpus:1",
		self, "count", "-steps", fmt.Sprint(ownerSteps))
	s.await("starts at step", "logs", "serve")
	s.show("queue")
	var saved []string
	for rank := range 4 {
		if strings.Contains(s.run("logs", "-rank", fmt.Sprint(rank), "train"), "saving") {
			saved = append(saved, fmt.Sprint(rank))
			s.show("logs", "-rank", fmt.Sprint(rank), "train")
		}
	}
	s.check(len(saved) == 2, "two tasks should have saved")

	s.await("finished  0 of", "queue", "serve")
	s.say("Product has finished, and the two tasks resume from their checkpoints.")
	s.await("finished  0 of", "queue", "train")
	for _, rank := range saved {
		output := s.show("logs", "-rank", rank, "train")
		s.check(!strings.Contains(output, "at step 0\n"), "the task should have resumed")
		s.check(strings.Contains(output, Result(borrowerSteps)), "the result should be that of an undisturbed run")
	}
	s.say("No step was lost: an undisturbed run gives the same " + Result(borrowerSteps) + ".")
}

func (s *story) command(name string, args ...string) (string, error) {
	c, _ := cli.Find(name)
	var out bytes.Buffer
	err := c.Run(s.ctx, append([]string{"-master", s.Master, "-secret-file", s.SecretFile}, args...), &out, io.Discard)
	return out.String(), err
}

func (s *story) run(name string, args ...string) (output string) {
	if s.err == nil {
		output, s.err = s.command(name, args...)
	}
	return output
}

func (s *story) show(name string, args ...string) string {
	output := s.run(name, args...)
	if s.err == nil {
		fmt.Fprintf(s.Out, "\n    $ master %s\n", strings.Join(append([]string{name}, args...), " "))
		for line := range strings.Lines(output) {
			fmt.Fprint(s.Out, "    ", line)
		}
	}
	return output
}

// await repeats a command until its output holds the text.
func (s *story) await(text, name string, args ...string) {
	for ; s.err == nil; s.pause(poll) {
		if output, _ := s.command(name, args...); strings.Contains(output, text) {
			return
		}
	}
}

func (s *story) pause(d time.Duration) {
	if s.err != nil {
		return
	}
	select {
	case <-s.ctx.Done():
		s.err = context.Cause(s.ctx)
	case <-time.After(d):
	}
}

func (s *story) say(text string) {
	if s.err == nil {
		fmt.Fprintf(s.Out, "\n[%4.1fs] %s\n", time.Since(s.began).Seconds(), text)
	}
}

func (s *story) check(holds bool, otherwise string) {
	if s.err == nil && !holds {
		s.err = errors.New(otherwise)
	}
}
