package trace

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tender/tender/benchmark/internal/input"
)

// maxTitleLines is how far down the header is looked for.
const maxTitleLines = 20

// A table is a file of separated fields whose header has been found.
type table struct {
	text       *bufio.Reader
	header     []string
	headerLine int
	// headerFields counts the blank ones at the end too.
	headerFields int
	headerQuoted bool
	separator    rune
	spelling     spelling
	// err is the first fault of the header, and later of the current row.
	err    error
	fields []string // of the current row
}

// A column has the index -1 if the table lacks it. Its cells are then empty.
type column struct {
	name  string
	index int
}

func (c column) present() bool { return c.index >= 0 }

// errNoHeader is followed by the columns that the likeliest line lacks.
var errNoHeader = fmt.Errorf("no header in the first %d lines has the columns", maxTitleLines)

// openTable reads up to the first line that has one of each list of names.
func openTable(r io.Reader, layout Layout, needed [][]string) (*table, error) {
	tb := &table{text: bufio.NewReader(input.Text(r, bounds))}
	separators := []rune{layout.Separator}
	if layout.Separator == 0 {
		separators = []rune(",;\t|")
	}
	fewest := needed
	for tb.headerLine = 1; tb.headerLine <= maxTitleLines; tb.headerLine++ {
		line, err := tb.text.ReadString('\n')
		if err != nil && err != io.EOF {
			return nil, err
		}
		for _, tb.separator = range separators {
			header, _ := newRecords(strings.NewReader(line), tb.separator).Read() // a title need not be valid CSV
			tb.header, tb.headerFields = trimRecord(header), len(header)
			missing := slices.DeleteFunc(slices.Clone(needed), func(names []string) bool { return tb.column(names...).present() })
			tb.err = nil
			if len(missing) == 0 {
				tb.headerQuoted = strings.Contains(line, `"`)
				tb.spelling = spelling{decimal: layout.Decimal, dateLayout: layout.DateLayout, commaLocale: tb.separator == ';'}
				return tb, nil
			}
			if len(missing) < len(fewest) {
				fewest = missing
			}
		}
	}
	var names []string
	for _, alternatives := range fewest {
		names = append(names, strings.Join(alternatives, " or "))
	}
	return nil, fmt.Errorf("%w %.64q", errNoHeader, names)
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

// trimRecord drops the spaces around fields, and the blank fields that
// spreadsheets leave at the end.
func trimRecord(record []string) []string {
	for i := range record {
		record[i] = strings.TrimSpace(record[i])
	}
	for len(record) > 0 && record[len(record)-1] == "" {
		record = record[:len(record)-1]
	}
	return record
}

// column finds the first of the names that the header has: exactly, or else in another case.
func (tb *table) column(names ...string) column {
	for _, name := range names {
		wanted := strings.TrimSpace(name)
		matches := func(cell string) bool { return cell == wanted }
		if !slices.Contains(tb.header, wanted) {
			matches = func(cell string) bool { return strings.EqualFold(cell, wanted) }
		}
		first := slices.IndexFunc(tb.header, matches)
		if name == "" || first < 0 {
			continue
		}
		if gap := slices.IndexFunc(tb.header[first+1:], matches); gap >= 0 {
			tb.err = fmt.Errorf("line %d: columns %d and %d are both named %q", tb.headerLine, first+1, first+gap+2, name)
		}
		return column{name, first}
	}
	return column{index: -1}
}

// A recordReader passes each record to visit, with its line or the fault that spoilt it.
type recordReader func(visit func(line int, record []string, fault error) error) error

// quotedRecords reads the rest of the table by the rules of CSV.
func (tb *table) quotedRecords(visit func(int, []string, error) error) error {
	records := newRecords(tb.text, tb.separator)
	for {
		record, err := records.Read()
		fault, malformed := errors.AsType[*csv.ParseError](err)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case malformed && fault.Line > fault.StartLine:
			return fmt.Errorf("line %d: %w", tb.headerLine+fault.StartLine, errOpenQuote)
		case malformed:
			err = visit(tb.headerLine+fault.StartLine, nil, fault.Err)
		case err == nil:
			line, _ := records.FieldPos(0)
			if slices.ContainsFunc(record, tb.holdsRows) {
				return fmt.Errorf("line %d: %w", tb.headerLine+line, errOpenQuote)
			}
			err = visit(tb.headerLine+line, record, nil)
		}
		if err != nil {
			return err
		}
	}
}

// errOpenQuote is never skipped, because it would take good rows with it.
var errOpenQuote = errors.New("a quote opens a field and is not closed on this line, so it would swallow the rows below: remove or close it")

// holdsRows tells a field that has swallowed rows from a note of several lines.
func (tb *table) holdsRows(field string) bool {
	if !strings.Contains(field, "\n") {
		return false
	}
	breaks := len(strings.FieldsFunc(field, func(r rune) bool { return r == '\n' })) - 1
	return strings.Count(field, string(tb.separator)) >= max(1, breaks)*(len(tb.header)-1)
}

// readRows calls read with the table at each row that has data.
func (tb *table) readRows(t *Trace, records recordReader, submit column, read func(line int)) error {
	if tb.err != nil {
		return tb.err
	}
	err := records(func(line int, record []string, fault error) error {
		filled := trimRecord(record)
		tb.fields, tb.err = record, fault
		switch {
		case fault != nil:
		case len(filled) == 0 || slices.Equal(filled, tb.header): // files that were joined repeat the header
		case len(filled) > len(tb.header) || len(record) < len(tb.header):
			tb.err = fmt.Errorf("%d fields, but the header on line %d has %d", len(record), tb.headerLine, len(tb.header))
		default:
			read(line)
		}
		if tb.err != nil {
			return t.Reject(line, tb.err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := tb.spelling.checkClock(t.Rows); err != nil {
		return fmt.Errorf("column %q: %w", submit.name, err)
	}
	return nil
}

func (tb *table) cell(c column) string {
	if !c.present() {
		return ""
	}
	return tb.fields[c.index]
}

// parseCell reads a cell of the current row, and keeps the row's first fault.
func parseCell[T any](tb *table, c column, parse func(string) (T, error)) T {
	value, err := parse(tb.cell(c))
	if err != nil {
		tb.err = cmp.Or(tb.err, fmt.Errorf("column %q: %.40q: %w", c.name, tb.cell(c), err))
	}
	return value
}

// jobColumns are those that every kind of table may have.
type jobColumns struct{ id, role, submit, estimate, wait, start column }

// addRow completes a row that has its line, duration and size, unless it is unusable or faulty.
func (tb *table) addRow(t *Trace, row Row, columns jobColumns) {
	if tb.err != nil {
		return
	}
	if !usable(row.Duration, row.Size) {
		t.Skipped++
		return
	}
	row.ID, row.Role = tb.cell(columns.id), tb.cell(columns.role)
	row.Submit = parseCell(tb, columns.submit, tb.spelling.instant)
	row.Estimate = cmp.Or(row.Estimate, parseCell(tb, columns.estimate, tb.spelling.estimate))
	row.Wait = tb.recordedWait(row.Submit, columns)
	if tb.err == nil {
		t.add(row)
	}
}

func (tb *table) recordedWait(submit time.Duration, columns jobColumns) time.Duration {
	switch {
	case !isBlank(tb.cell(columns.wait)):
		return max(Unknown, parseCell(tb, columns.wait, tb.spelling.span))
	case !isBlank(tb.cell(columns.start)):
		return max(Unknown, parseCell(tb, columns.start, tb.spelling.instant)-submit)
	}
	return Unknown
}
