package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tender/tender/examples/master/internal/client"
	"github.com/tender/tender/examples/master/internal/protocol"
)

func jobPath(id string) string { return "/jobs/" + url.PathEscape(id) }

func queue(flags *flag.FlagSet) action {
	all := flags.Bool("all", false, "list the latest jobs that are over, too")
	return func(ctx context.Context, s *session) error {
		if len(s.arguments) > 0 {
			status, err := client.Get[protocol.JobStatus](ctx, s.Client, jobPath(s.arguments[0]))
			if err == nil {
				printJobs(s.out, []protocol.JobStatus{status}, time.Now())
				printRanks(s.out, status.Ranks)
			}
			return err
		}
		path := "/jobs"
		if *all {
			path += "?all"
		}
		list, err := client.Get[protocol.JobList](ctx, s.Client, path)
		if err == nil {
			printJobs(s.out, list.Jobs, time.Now())
		}
		return err
	}
}

// printJobs puts a job's reasons under its row.
func printJobs(out io.Writer, jobs []protocol.JobStatus, now time.Time) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "JOB\tNAME\tROLE\tSTATE\tRUNNING\tFINISHED\tAGE\tSTARTS")
	for _, j := range jobs {
		starts := ""
		if !j.ExpectedStart.IsZero() {
			starts = "in " + max(j.ExpectedStart.Sub(now), 0).Round(time.Second).String()
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d of %d\t%d\t%v\t%s\n", j.Job.ID, printable(j.Job.Name), printable(string(j.Job.Role)),
			j.State, j.Running, j.Job.Size(), j.Finished, max(now.Sub(j.Submitted), 0).Round(time.Second), starts)
	}
	table.Flush()
	rows := strings.Split(text.String(), "\n")
	fmt.Fprintln(out, rows[0])
	for i, j := range jobs {
		fmt.Fprintln(out, strings.TrimRight(rows[i+1], " "))
		if j.Message != "" {
			fmt.Fprintf(out, "    Failure %d was of %s.\n", j.Failures, printable(j.Message))
		}
		for _, reason := range j.Reasons {
			fmt.Fprintln(out, "   ", printable(reason))
		}
	}
}

func printRanks(out io.Writer, ranks []protocol.Rank) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nRANK\tSTATE\tATTEMPTS\tAGENT\tRUN")
	for i, r := range ranks {
		state := "-"
		if r.Running {
			state = "running"
		} else if r.Finished {
			state = "finished"
		}
		fmt.Fprintf(table, "%d\t%s\t%d\t%s\t%s\n", i, state, r.Attempts, printable(string(r.Agent)), r.Run)
	}
	table.Flush()
}

// printable quotes text that could break a row or steer a terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func logs(flags *flag.FlagSet) action {
	rank := flags.Int("rank", 0, "the task's `rank`")
	return func(ctx context.Context, s *session) error {
		output, err := s.Do(ctx, http.MethodGet, fmt.Sprint(jobPath(s.arguments[0]), "/logs?rank=", *rank), nil)
		if err == nil {
			_, err = s.out.Write(output)
		}
		return err
	}
}

func cancel(*flag.FlagSet) action {
	return func(ctx context.Context, s *session) error {
		for _, id := range s.arguments {
			if _, err := s.Do(ctx, http.MethodDelete, jobPath(id), nil); err != nil {
				return err
			}
		}
		return nil
	}
}
