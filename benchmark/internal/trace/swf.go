package trace

import (
	"fmt"
	"io"
	"strings"

	"github.com/tender/tender/benchmark/internal/input"
)

// The fields that the simulator uses, numbered from 1 as in the format.
const (
	swfSubmit    = 2
	swfDuration  = 4
	swfAllocated = 5
	swfRequested = 8
	swfEstimate  = 9
	swfUser      = 12
)

// ReadSWF reads a log in the Standard Workload Format. The role is the user,
// and the one resource is cpus. A row whose submission time is unknown is skipped.
func ReadSWF(r io.Reader) (*Trace, error) {
	t := &Trace{Resources: []string{"cpus"}}
	err := input.EachLine(r, bounds, func(number int, line []byte) error {
		data, comment, _ := strings.Cut(string(line), ";")
		if data == "" {
			return t.readHeader(comment)
		}
		return t.readJob(number, strings.Fields(data))
	})
	if err != nil {
		return nil, err
	}
	return t, t.rebase()
}

func (t *Trace) readHeader(comment string) error {
	key, text, _ := strings.Cut(comment, ":")
	key = strings.Trim(key, "; \t")
	words := strings.Fields(strings.ReplaceAll(text, ";", " "))
	var count *float64
	switch {
	case len(words) == 0:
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

func (t *Trace) readJob(line int, fields []string) (err error) {
	if len(fields) < swfUser {
		return fmt.Errorf("%d fields, where a job has 18 separated by spaces, and a comment starts with \";\"", len(fields))
	}
	var value [swfUser + 1]float64
	for i, text := range fields[:swfUser-1] {
		if value[i+1], err = number(text); err != nil {
			return fmt.Errorf("field %d: %.40q is %w", i+1, text, err)
		}
	}
	size := []float64{value[swfAllocated]}
	if size[0] <= 0 {
		size[0] = value[swfRequested]
	}
	if !usable(value[swfDuration], size) || value[swfSubmit] == -1 {
		t.Skipped++
		return nil
	}
	row := Row{Line: line, Role: strings.Clone(fields[swfUser-1]), Size: size}
	if row.Submit, err = clock(value[swfSubmit]); err != nil {
		return fmt.Errorf("field %d: %w", swfSubmit, err)
	}
	if row.Duration, err = input.Seconds(value[swfDuration]); err != nil {
		return fmt.Errorf("field %d: %w", swfDuration, err)
	}
	// Logs spell "no time limit" as the largest integer, which is no estimate.
	if estimate, err := input.Seconds(value[swfEstimate]); err == nil {
		row.Estimate = estimate
	}
	t.add(row)
	return nil
}
