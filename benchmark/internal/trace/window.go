package trace

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/benchmark/internal/input"
)

const (
	day = 24 * time.Hour
	// earliestDate is in 1985. A submission time from then on is taken for a Unix time.
	earliestDate = 5e8 * time.Second
)

// dropUndated rejects the 0, -1 or 1 January 1970 that stands for a missing date
// among real ones. One such row would put every other job fifty years on.
func (t *Trace) dropUndated() error {
	undated := func(r Row) bool { return r.Submit <= day }
	dated := 0
	for _, row := range t.Rows {
		if row.Submit >= earliestDate {
			dated++
		} else if !undated(row) {
			return nil
		}
	}
	if dated == 0 {
		return nil
	}
	for _, row := range t.Rows {
		if !undated(row) {
			continue
		}
		if err := t.Reject(row.Line, errors.New("the submit time is about 0, or 1970, where other rows have real dates")); err != nil {
			return err
		}
	}
	t.Rows = slices.DeleteFunc(t.Rows, undated)
	return nil
}

// rebase makes the earliest submission time zero.
func (t *Trace) rebase() error {
	first := t.Rows[0]
	for _, row := range t.Rows {
		if row.Submit < first.Submit {
			first = row
		}
	}
	if first.Submit >= earliestDate {
		t.Origin = time.Unix(0, 0).UTC()
	}
	if !t.Origin.IsZero() {
		t.Origin = t.Origin.Add(first.Submit)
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

// A Moment is a date, or else a time after a log's first submission.
type Moment struct {
	date  time.Time
	after time.Duration
}

// ParseMoment reads a date, or a length of time such as 30d.
func ParseMoment(text string) (*Moment, error) {
	var s spelling
	if since, err := s.date(text); err == nil {
		return &Moment{date: time.Unix(0, 0).UTC().Add(since)}, nil
	}
	// A bare number could be a year, a date, a Unix time or seconds.
	if _, err := number(text); err != nil && text != "" {
		if after, err := s.span(text); err == nil {
			return &Moment{after: after}, nil
		}
	}
	return nil, errors.New("want a date such as 2024-03-15, or a time after the first submission such as 30d or 12h")
}

// String returns the date or the length of time.
func (m *Moment) String() string {
	if m.date.IsZero() {
		return m.after.String()
	}
	return m.date.Format(time.DateTime)
}

// Keep keeps the rows that were submitted at from or later, and before to.
// Either may be nil.
func (t *Trace) Keep(from, to *Moment) error {
	window := [2]time.Duration{0, input.MaxTime + 1}
	for i, m := range []*Moment{from, to} {
		switch {
		case m == nil:
		case m.date.IsZero():
			window[i] = m.after
		case t.Origin.IsZero():
			return errors.New("the log has no dates: give the window as times after its first submission, such as 30d")
		default:
			window[i] = m.date.Sub(t.Origin)
		}
	}
	var last time.Duration
	t.Rows = slices.DeleteFunc(t.Rows, func(r Row) bool {
		last = max(last, r.Submit)
		return r.Submit < window[0] || r.Submit >= window[1]
	})
	switch {
	case len(t.Rows) > 0:
		return t.rebase()
	case t.Origin.IsZero():
		return fmt.Errorf("no job was submitted in the window: the log covers %s", last)
	}
	return fmt.Errorf("no job was submitted in the window: the log goes from %s to %s",
		t.Origin.Format(time.DateTime), t.Origin.Add(last).Format(time.DateTime))
}
