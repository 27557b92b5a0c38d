package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/tender/tender/examples/master/internal/client"
	"github.com/tender/tender/examples/master/internal/jsonapi"
	"github.com/tender/tender/examples/master/internal/protocol"
)

const waitPoll = 250 * time.Millisecond

func submit(flags *flag.FlagSet) action {
	var job protocol.Job
	own := flag.NewFlagSet("", flag.ContinueOnError)
	jobFlags(own, &job)
	placementFlags(own, &job)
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
