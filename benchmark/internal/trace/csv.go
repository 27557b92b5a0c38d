package trace

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

// readCSV reads a table of jobs whose columns the layout names.
func (t *Trace) readCSV(r io.Reader, layout Layout) error {
	named := layout.Columns
	needed := [][]string{{named.Submit}, {named.Duration}, {named.Role}}
	t.Resources = slices.Sorted(maps.Keys(layout.Resources))
	for _, name := range t.Resources {
		needed = append(needed, []string{layout.Resources[name]})
	}
	tb, err := openTable(r, layout, append(needed, each(named.ID, named.Estimate, named.Wait, named.Start)...))
	if errors.Is(err, errNoHeader) {
		return fmt.Errorf(`%w: check "columns", "resources" and "separator" in the scenario`, err)
	} else if err != nil {
		return err
	}
	columns := jobColumns{
		id: tb.column(named.ID), role: tb.column(named.Role), submit: tb.column(named.Submit),
		estimate: tb.column(named.Estimate), wait: tb.column(named.Wait), start: tb.column(named.Start),
	}
	duration := tb.column(named.Duration)
	var sizes []column
	for _, name := range t.Resources {
		sizes = append(sizes, tb.column(layout.Resources[name]))
	}
	return tb.readRows(t, tb.quotedRecords, columns.submit, func(line int) {
		row := Row{Line: line, Duration: parseCell(tb, duration, tb.spelling.span), Size: make([]float64, len(sizes))}
		for i, size := range sizes {
			row.Size[i] = parseCell(tb, size, tb.spelling.amount)
		}
		tb.addRow(t, row, columns)
	})
}

// each makes every name that is given a column that the header needs.
func each(names ...string) (needed [][]string) {
	for _, name := range names {
		if name != "" {
			needed = append(needed, []string{name})
		}
	}
	return needed
}
