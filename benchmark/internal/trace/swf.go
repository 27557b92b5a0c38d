package trace

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tender/tender/benchmark/internal/input"
)

// The fields that the simulator uses, numbered from 1 as in the format.
const (
	swfID        = 1
	swfSubmit    = 2
	swfWait      = 3
	swfDuration  = 4
	swfAllocated = 5
	swfRequested = 8
	swfEstimate  = 9
	swfStatus    = 11
	swfUser      = 12
)

// An swfLine is a job, or one of the parts in which a job ran.
type swfLine struct {
	number   int
	id, user string
	value    [swfUser]float64
}

// isPart covers "to be continued", and a last part that completed or failed.
func (l *swfLine) isPart() bool { return l.value[swfStatus] >= 2 && l.value[swfStatus] <= 4 }

// An swfLog gathers the parts of jobs, which count only where no line sums them up.
type swfLog struct {
	*Trace
	parted map[string]*swfLine
	order  []*swfLine
	summed map[string]bool
}

// readSWF reads a log in the Standard Workload Format. The role is the user,
// and the one resource is cpus. A row whose submission time is unknown is skipped.
func (t *Trace) readSWF(r io.Reader, _ Layout) error {
	t.Resources = []string{"cpus"}
	log := swfLog{Trace: t, parted: map[string]*swfLine{}, summed: map[string]bool{}}
	err := input.EachRawLine(r, bounds, func(number int, line []byte) error {
		data, comment, _ := strings.Cut(string(line), ";")
		if data == "" {
			return input.AtLine(number, t.readHeader(comment))
		}
		if fault := log.readLine(number, strings.Fields(data)); fault != nil {
			return t.Reject(number, fault)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return log.addParted()
}

func (t *Trace) readHeader(comment string) error {
	key, text, _ := strings.Cut(comment, ":")
	key = strings.Trim(key, "; \t")
	words := strings.Fields(strings.ReplaceAll(text, ";", " "))
	var count *float64
	switch {
	case len(words) == 0:
		return nil
	case strings.EqualFold(key, "UnixStartTime"):
		// Only a window of dates needs this, so a log with a faulty one still runs.
		if start, err := number(words[0]); err == nil && start > 0 && start < maxClock {
			t.Origin = time.Unix(int64(start), 0).UTC()
		}
		return nil
	case strings.EqualFold(key, "MaxNodes"):
		count = &t.Nodes
	case strings.EqualFold(key, "MaxProcs"):
		count = &t.Procs
	default:
		return nil
	}
	value, err := number(words[0])
	if err != nil || strings.Contains(strings.TrimSuffix(words[0], ".0"), ".") {
		return fmt.Errorf("%s: %.40q is not a whole number", key, words[0])
	}
	*count = max(0, value)
	return nil
}

func (log *swfLog) readLine(number int, fields []string) error {
	line, err := parseSWFLine(number, fields)
	switch first := log.parted[line.id]; {
	case err != nil:
		return err
	case !line.isPart():
		log.summed[line.id] = true
		return log.addJob(&line)
	case first != nil:
		first.value[swfDuration] = max(0, first.value[swfDuration]) + max(0, line.value[swfDuration])
	default:
		log.parted[line.id] = new(line)
		log.order = append(log.order, log.parted[line.id])
	}
	return nil
}

func parseSWFLine(lineNumber int, fields []string) (line swfLine, err error) {
	if len(fields) < swfUser {
		return line, fmt.Errorf("%d fields, where a job has 18 separated by spaces, and a comment starts with \";\"", len(fields))
	}
	line = swfLine{number: lineNumber, id: strings.Clone(fields[swfID-1]), user: fields[swfUser-1]}
	for i, text := range fields[:swfUser-1] {
		if line.value[i+1], err = number(text); err != nil {
			return line, fmt.Errorf("field %d: %.40q is %w", i+1, text, err)
		}
	}
	return line, nil
}

// addParted adds the jobs that the log gives only in parts.
func (log *swfLog) addParted() error {
	for _, line := range log.order {
		if log.summed[line.id] {
			continue
		}
		if fault := log.addJob(line); fault != nil {
			if err := log.Reject(line.number, fault); err != nil {
				return err
			}
		}
	}
	slices.SortFunc(log.Rows, func(a, b Row) int { return a.Line - b.Line })
	return nil
}

func (t *Trace) addJob(line *swfLine) (err error) {
	value := &line.value
	row := Row{Line: line.number, Role: line.user, Wait: Unknown, Size: []float64{value[swfAllocated]}}
	if value[swfID] >= 0 {
		row.ID = line.id
	}
	if row.Size[0] <= 0 {
		row.Size[0] = value[swfRequested]
	}
	if row.Duration, err = input.Seconds(max(0, value[swfDuration])); err != nil {
		return fmt.Errorf("field %d: %w", swfDuration, err)
	}
	if !usable(row.Duration, row.Size) || value[swfSubmit] == -1 {
		t.Skipped++
		return nil
	}
	if row.Submit, err = clock(value[swfSubmit]); err != nil {
		return fmt.Errorf("field %d: %w", swfSubmit, err)
	}
	// Logs spell "no time limit" as the largest integer, which is no estimate.
	if estimate, err := input.Seconds(value[swfEstimate]); err == nil {
		row.Estimate = estimate
	}
	if wait, err := input.Seconds(value[swfWait]); err == nil {
		row.Wait = wait
	}
	t.add(row)
	return nil
}
