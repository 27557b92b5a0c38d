// Package trace reads job logs: CSV, the output of Slurm's sacct, and the
// Standard Workload Format (SWF).
package trace

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tender/tender/benchmark/internal/input"
)

var bounds = input.Bounds{Bytes: 512 << 20, Lines: 5_000_000, LineBytes: 1 << 20}

// Format is a kind of log.
type Format string

// The formats.
const (
	CSV   Format = "csv"
	Sacct Format = "sacct"
	SWF   Format = "swf"
)

// FormatOf returns the format that a file's name marks it as, or "".
func FormatOf(path string) Format {
	formats := map[string]Format{".csv": CSV, ".tsv": CSV, ".sacct": Sacct, ".swf": SWF}
	return formats[filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))]
}

// Layout says how to read a log. An SWF log needs only the first two fields.
type Layout struct {
	Format Format
	// SkipBadRows counts a row that cannot be read, where it would refuse the file.
	SkipBadRows bool
	Columns     Columns
	// Resources maps each resource to read to its column. Sacct's columns are
	// known, so there only the keys matter.
	Resources map[string]string
	// Separator is between fields. If 0, it is whichever of comma, semicolon,
	// tab and bar splits the header into the named columns.
	Separator rune
	// Decimal is "." or ",". If empty, it is a point wherever that is not in doubt.
	Decimal string
	// DateLayout is a layout of package time, or a unit such as "seconds". If empty,
	// times are seconds, or dates whose day and month cannot be confused.
	DateLayout string
}

// Columns names a table's columns, in any letter case. CSV needs the first
// three, and sacct none.
type Columns struct {
	Submit   string `json:"submit"`
	Duration string `json:"duration"`
	Role     string `json:"role"`
	ID       string `json:"id"`
	Estimate string `json:"estimate"`
	// Wait or Start gives the wait that the log recorded.
	Wait  string `json:"wait"`
	Start string `json:"start"`
}

// Trace is a log of jobs.
type Trace struct {
	// Resources names the entries of each row's Size.
	Resources []string
	// Rows are the usable ones, in the order of the file.
	Rows []Row
	// Origin is the date of the earliest row. It is zero if the log has no dates.
	Origin time.Time
	// Skipped counts the rows without a positive duration or size, and the Bad
	// ones, which could not be read. FirstBad is the fault of the first of those.
	Skipped, Bad int
	FirstBad     error
	// Nodes and Procs describe the machine of an SWF log. They are 0 if unknown.
	Nodes, Procs float64

	skipBadRows bool
}

// Unknown is a wait that the log does not record.
const Unknown time.Duration = -1

// Row is one job.
type Row struct {
	// ID is the log's own, which may be repeated. Without one it is the row's
	// number among the data rows, skipped ones included.
	ID   string
	Line int
	Role string
	// Submit counts from the earliest usable row. Estimate is 0 if there is none.
	// Wait is the one that the log recorded, or [Unknown].
	Submit, Duration, Estimate, Wait time.Duration
	Size                             []float64
	// Nodes is how many the job ran on, or 0.
	Nodes int
}

// Read reads a log.
func Read(r io.Reader, layout Layout) (*Trace, error) {
	t := &Trace{skipBadRows: layout.SkipBadRows}
	read := t.readCSV
	switch layout.Format {
	case Sacct:
		read = t.readSacct
	case SWF:
		read = t.readSWF
	}
	if err := read(r, layout); err != nil {
		return nil, err
	}
	if err := t.dropUndated(); err != nil {
		return nil, err
	}
	if err := t.checkNotEmpty(); err != nil {
		return nil, err
	}
	return t, t.rebase()
}

func usable(duration time.Duration, size []float64) bool {
	return duration > 0 && slices.Max(size) > 0
}

func (t *Trace) add(row Row) {
	if row.ID == "" {
		row.ID = strconv.Itoa(len(t.Rows) + t.Skipped + 1)
	}
	row.Role = strings.Join(strings.Fields(row.Role), " ")
	// A copy lets go of the line that it was cut from.
	row.ID, row.Role = strings.Clone(row.ID), strings.Clone(row.Role)
	t.Rows = append(t.Rows, row)
}

// ErrBadRow marks a fault that [Layout.SkipBadRows] would pass over.
var ErrBadRow = errors.New(`to leave out such rows, pass -skip-bad-rows or set "skip_bad_rows" in the scenario's trace`)

// Reject counts a bad row if those are skipped, and otherwise returns its fault.
func (t *Trace) Reject(line int, fault error) error {
	fault = fmt.Errorf("line %d: %w", line, fault)
	if !t.skipBadRows {
		return fmt.Errorf("%w (%w)", fault, ErrBadRow)
	}
	if t.Bad == 0 {
		t.FirstBad = fault
	}
	t.Bad++
	t.Skipped++
	return nil
}

func (t *Trace) checkNotEmpty() error {
	switch {
	case len(t.Rows) > 0:
		return nil
	case t.Bad > 0:
		return fmt.Errorf("no usable row: %w", t.FirstBad)
	case t.Skipped > 0:
		return fmt.Errorf("no usable row (%d without a positive duration, or with none of %.64q)", t.Skipped, t.Resources)
	}
	return errors.New("the file has no rows of jobs")
}
