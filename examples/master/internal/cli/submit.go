package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/examples/master/internal/client"
	"github.com/tender/tender/examples/master/internal/jsonapi"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/resources"
)

const waitPoll = 250 * time.Millisecond

// jobFlags declares the flags that describe a job.
func jobFlags(flags *flag.FlagSet, job *protocol.Job) {
	flags.StringVar((*string)(&job.ID), "id", "", "the job's `ID` (default: a random one)")
	flags.StringVar(&job.Name, "name", "", "a `name` for people")
	flags.StringVar((*string)(&job.Role), "role", "", "the `role` whose quota it uses (required)")
	flags.TextVar(&job.Resources, "resources", resources.MustParse("cpus:1"), "what each task needs, such as `cpus:2;gpus:1`")
	flags.IntVar(&job.Ports, "ports", 0, "`number` of ports for each task")
	flags.IntVar(&job.Count, "count", 1, "`number` of tasks")
	flags.BoolVar(&job.Gang, "gang", false, "start all tasks together, and all again if one stops")
	flags.IntVar(&job.Min, "min", 0, "be elastic: start with this `number` of tasks, and grow to -count")
	flags.IntVar(&job.Retries, "retries", 0, "`number` of failures to outlive")
	flags.IntVar(&job.Priority, "priority", 0, "higher goes first within the role")
	flags.BoolVar(&job.Protected, "protected", false, "never reclaim it while it fits in the role's guarantee")
	flags.TextVar(&job.Duration, "duration", allocator.Period(0), "the `time` that a task is expected to run")
	flags.TextVar(&job.Save, "save", allocator.Period(0), "the `time` that a task needs to save on SIGTERM, if it can")
	flags.Func("env", "`NAME=VALUE` for the tasks; may be repeated", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("it is not of the form NAME=VALUE")
		}
		if job.Env == nil {
			job.Env = map[string]string{}
		}
		job.Env[name] = value
		return nil
	})
	var conditions []placement.Condition
	flags.Func("on", "`ATTRIBUTE=VALUE` that the agents must have; may be repeated", func(text string) (err error) {
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("it is not of the form ATTRIBUTE=VALUE")
		}
		conditions = append(conditions, placement.Condition{Name: name, Op: placement.Equals, Value: value})
		job.Constraint, err = placement.Require(conditions...)
		return err
	})
	flags.Func("tolerate", "the `key` of a taint to ignore; may be repeated", func(key string) error {
		job.Tolerations = append(job.Tolerations, placement.Toleration{Key: key, AnyValue: true})
		return nil
	})
}

func submit(flags *flag.FlagSet) action {
	var job protocol.Job
	own := flag.NewFlagSet("", flag.ContinueOnError)
	jobFlags(own, &job)
	own.VisitAll(func(f *flag.Flag) { flags.Var(f.Value, f.Name, f.Usage) })
	file := flags.String("file", "", "take the whole job from a `file` of JSON")
	wait := flags.Bool("wait", false, "wait until it is over, and fail unless it has finished")
	return func(ctx context.Context, s *session) (err error) {
		described := len(s.arguments) > 0
		flags.Visit(func(f *flag.Flag) { described = described || own.Lookup(f.Name) != nil })
		switch {
		case *file == "":
			job.Command = s.arguments
		case described:
			return errors.New("-file describes the whole job, so leave out the program and the job's flags")
		default:
			if job, err = readJob(*file); err != nil {
				return err
			}
		}
		// With an ID, the job is queued once even if it has to be sent again.
		job.ID = cmp.Or(job.ID, protocol.NewJobID())
		if err := job.Validate(); err != nil {
			return err
		}
		status, err := client.Call[protocol.JobStatus](ctx, s.Client, http.MethodPost, "/jobs", job)
		if err != nil {
			return err
		}
		fmt.Fprintln(s.out, job.ID)
		for _, reason := range status.Reasons {
			fmt.Fprintln(s.log, printable(reason))
		}
		if *wait {
			return awaitEnd(ctx, s, status)
		}
		return nil
	}
}

func readJob(path string) (job protocol.Job, err error) {
	file, err := os.Open(path)
	if err != nil {
		return job, err
	}
	defer file.Close()
	if job, err = jsonapi.Decode[protocol.Job](file, "a job"); err != nil {
		return job, fmt.Errorf("%s: %w", path, err)
	}
	return job, nil
}

func awaitEnd(ctx context.Context, s *session, status protocol.JobStatus) (err error) {
	for id := status.Job.ID; status.Ended.IsZero(); {
		time.Sleep(waitPoll)
		if status, err = client.Get[protocol.JobStatus](ctx, s.Client, jobPath(string(id))); err != nil {
			return err
		}
	}
	switch status.State {
	case protocol.Finished:
		return nil
	case protocol.Failed:
		return fmt.Errorf("job %s failed: %s", status.Job.ID, printable(status.Message))
	default:
		return fmt.Errorf("job %s was %s", status.Job.ID, status.State)
	}
}
