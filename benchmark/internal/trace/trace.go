// Package trace reads job logs, as CSV or in the Standard Workload Format (SWF).
package trace

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tender/tender/benchmark/internal/input"
)

var bounds = input.Bounds{Bytes: 512 << 20, Lines: 5_000_000, LineBytes: 1 << 20}

// Trace is a log of jobs.
type Trace struct {
	// Resources names the entries of each row's Size.
	Resources []string
	// Rows are the usable ones, in the order of the file.
	Rows []Row
	// Skipped counts the rows without a positive duration or size.
	Skipped int
	// Nodes and Procs describe the machine of an SWF log. They are 0 if unknown.
	Nodes, Procs float64
}

// Row is one job.
type Row struct {
	// Number counts the data rows from 1, skipped ones included. Line is its
	// place in the file.
	Number, Line int
	Role         string
	// Submit counts from the earliest usable row. Estimate is 0 if there is none.
	Submit, Duration, Estimate time.Duration
	Size                       []float64
}

// IsSWF reports whether a file's name marks it as an SWF log.
func IsSWF(path string) bool { return extension(path) == ".swf" }

// IsCSV reports whether a file's name marks it as a table.
func IsCSV(path string) bool { return extension(path) == ".csv" || extension(path) == ".tsv" }

func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

func usable(duration float64, size []float64) bool {
	return duration > 0 && slices.Max(size) > 0
}

func (t *Trace) add(row Row) {
	row.Number = len(t.Rows) + t.Skipped + 1
	t.Rows = append(t.Rows, row)
}

// rebase makes the earliest submission time zero.
func (t *Trace) rebase() error {
	if len(t.Rows)+t.Skipped == 0 {
		return errors.New("the file has no rows of jobs")
	}
	if len(t.Rows) == 0 {
		return fmt.Errorf("no usable row (%d without a positive duration and size)", t.Skipped)
	}
	first := t.Rows[0]
	for _, row := range t.Rows {
		if row.Submit < first.Submit {
			first = row
		}
	}
	for i := range t.Rows {
		row := &t.Rows[i]
		if row.Submit -= first.Submit; row.Submit > input.MaxTime {
			return fmt.Errorf("line %d: %w: submitted more than %.0f seconds after line %d",
				row.Line, input.ErrLimit, input.MaxTime.Seconds(), first.Line)
		}
	}
	return nil
}

// maxClock bounds a submission time before it is rebased. It admits Unix times
// and refuses them in milliseconds, and any two can be subtracted.
const maxClock = 4.5e9

func clock(seconds float64) (time.Duration, error) {
	if math.Abs(seconds) > maxClock {
		return 0, fmt.Errorf("%w: %.0f seconds from zero, or from 1970, is more than %.0f", input.ErrLimit, seconds, maxClock)
	}
	return time.Duration(math.Round(seconds*1e6)) * time.Microsecond, nil
}

var errNotNumber = errors.New("not a plain number")

// number reads decimal notation only: ParseFloat alone would take NaN and 0x1p4.
func number(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "0123456789+-.eE") != "" {
		return 0, errNotNumber
	}
	return value, nil
}
