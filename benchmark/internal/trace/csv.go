package trace

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tender/tender/benchmark/internal/input"
)

// Layout says how to read a CSV file.
type Layout struct {
	// Submit, Duration and Role name columns, in any letter case.
	Submit, Duration, Role string
	// Resources maps a resource's name to its column. There is at least one.
	Resources map[string]string
	// Separator is between fields. If 0, it is whichever of comma, semicolon,
	// tab and bar splits the header into the named columns.
	Separator rune
	// Decimal is "." or ",". If empty, it is a point wherever that is not in doubt.
	Decimal string
	// DateLayout is a layout of package time, or "seconds". If empty, the Submit
	// column holds seconds or dates whose day and month cannot be confused.
	DateLayout string
}

// maxTitleLines is how far down the header is looked for.
const maxTitleLines = 20

// The columns that a table is asked for, in order. The resources follow.
const (
	columnSubmit = iota
	columnDuration
	columnRole
	columnSizes
)

// A table is a CSV file whose header has been found.
type table struct {
	names      []string // of the columns asked for
	index      []int    // of each in a record
	width      int
	separator  rune
	headerLine int
	spelling   spelling
}

// ReadCSV reads a table of jobs. Lines above the header are ignored.
func ReadCSV(r io.Reader, layout Layout) (*Trace, error) {
	t := &Trace{Resources: slices.Sorted(maps.Keys(layout.Resources))}
	tb := table{names: []string{layout.Submit, layout.Duration, layout.Role}}
	for _, name := range t.Resources {
		tb.names = append(tb.names, layout.Resources[name])
	}
	text := bufio.NewReader(input.Text(r, bounds))
	if err := tb.findHeader(text, layout.Separator); err != nil {
		return nil, err
	}
	tb.spelling = spelling{decimal: layout.Decimal, dateLayout: layout.DateLayout, commaLocale: tb.separator == ';'}
	records := newRecords(text, tb.separator)
	for {
		record, err := records.Read()
		if err == io.EOF {
			break
		}
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w", tb.headerLine+fault.StartLine, fault.Err)
		} else if err != nil {
			return nil, err
		}
		line, _ := records.FieldPos(0)
		if err := tb.readRow(t, tb.headerLine+line, record); err != nil {
			return nil, fmt.Errorf("line %d: %w", tb.headerLine+line, err)
		}
	}
	if err := tb.spelling.checkClock(t.Rows); err != nil {
		return nil, fmt.Errorf("column %q: %w", layout.Submit, err)
	}
	return t, t.rebase()
}

func newRecords(r io.Reader, separator rune) *csv.Reader {
	records := csv.NewReader(r)
	records.Comma = separator
	records.FieldsPerRecord = -1
	records.ReuseRecord = true
	// Trimming would swallow the empty fields between tabs.
	records.TrimLeadingSpace = separator != '\t'
	return records
}

// findHeader reads up to the first line that names every column.
func (tb *table) findHeader(text *bufio.Reader, separator rune) error {
	separators := []rune{separator}
	if separator == 0 {
		separators = []rune(",;\t|")
	}
	fewest := tb.names
	for tb.headerLine = 1; tb.headerLine <= maxTitleLines; tb.headerLine++ {
		line, err := text.ReadString('\n')
		if err != nil && err != io.EOF {
			return err
		}
		for _, tb.separator = range separators {
			header, _ := newRecords(strings.NewReader(line), tb.separator).Read() // a title need not be valid CSV
			missing := slices.DeleteFunc(slices.Clone(tb.names), func(name string) bool { return len(find(header, name)) > 0 })
			if len(missing) == 0 {
				return tb.useHeader(header)
			}
			if len(missing) < len(fewest) {
				fewest = missing
			}
		}
	}
	return fmt.Errorf(`no header in the first %d lines has the columns %.64q: check "columns", "resources" and "separator" in the scenario`,
		maxTitleLines, fewest)
}

func (tb *table) useHeader(header []string) error {
	tb.width = len(trimRecord(header))
	for _, name := range tb.names {
		found := find(header, name)
		if len(found) > 1 {
			return fmt.Errorf("line %d: columns %d and %d are both named %q", tb.headerLine, found[0]+1, found[1]+1, name)
		}
		tb.index = append(tb.index, found[0])
	}
	return nil
}

// find returns the columns that have the name exactly, or else in another case.
func find(header []string, name string) []int {
	var exact, folded []int
	name = strings.TrimSpace(name)
	for i, cell := range header {
		if cell = strings.TrimSpace(cell); cell == name {
			exact = append(exact, i)
		} else if strings.EqualFold(cell, name) {
			folded = append(folded, i)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

// trimRecord drops the blank fields that spreadsheets leave at the end.
func trimRecord(record []string) []string {
	for len(record) > 0 && strings.TrimSpace(record[len(record)-1]) == "" {
		record = record[:len(record)-1]
	}
	return record
}

func (tb *table) readRow(t *Trace, line int, record []string) (err error) {
	filled := len(trimRecord(record))
	if filled == 0 {
		return nil
	}
	if filled > tb.width || len(record) < tb.width {
		return fmt.Errorf("%d fields, but the header on line %d has %d", len(record), tb.headerLine, tb.width)
	}
	cell := func(column int) string { return strings.TrimSpace(record[tb.index[column]]) }
	fault := func(column int, err error) error {
		return fmt.Errorf("column %q: %.40q: %w", tb.names[column], cell(column), err)
	}
	duration, err := tb.spelling.amount(cell(columnDuration))
	if err != nil {
		return fault(columnDuration, err)
	}
	row := Row{Line: line, Role: strings.Clone(cell(columnRole)), Size: make([]float64, len(t.Resources))}
	for i := range row.Size {
		if row.Size[i], err = tb.spelling.amount(cell(columnSizes + i)); err != nil {
			return fault(columnSizes+i, err)
		}
	}
	if !usable(duration, row.Size) {
		t.Skipped++
		return nil
	}
	if row.Duration, err = input.Seconds(duration); err != nil {
		return fault(columnDuration, err)
	}
	if row.Submit, err = tb.spelling.instant(cell(columnSubmit)); err != nil {
		return fault(columnSubmit, err)
	}
	t.add(row)
	return nil
}
