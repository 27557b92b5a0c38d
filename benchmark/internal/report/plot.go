package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A plot's own units: a column for each slice of time, and its height.
const (
	plotColumns = 240
	plotHeight  = 100
)

// A level is an amount over a span of time, kept as the change of its mean from one column to the next.
type level struct {
	span    time.Duration
	changes [plotColumns + 2]float64
}

// shift changes the amount from a time on.
func (l *level) shift(at time.Duration, by float64) {
	column, part := math.Modf(min(1, ratio(float64(at), float64(l.span))) * plotColumns)
	l.changes[int(column)] += by * (1 - part)
	l.changes[int(column)+1] += by * part
}

func (l *level) means() []float64 {
	means, sum := make([]float64, plotColumns), 0.0
	for i := range means {
		sum += l.changes[i]
		means[i] = sum
	}
	return means
}

// A plotTable has a column for each policy, all over one span of time.
type plotTable struct {
	Heading  string
	Policies []string
	Ticks    []tick
	Rows     []timeline
}

// A timeline is a row of plots with one scale, a plot for each run.
type timeline struct {
	Name, Scale, Guarantee string
	// GuaranteeY is where its line goes.
	GuaranteeY int
	Plots      []plot
}

// A plot holds SVG paths: of an amount, and of what was wanted up to a guarantee.
type plot struct{ Colour, Area, Owed, Caption string }

// newTimeline draws a level for each run, on a scale that reaches at least to top. It returns the scale's own top.
func newTimeline(summaries []*Summary, name, unit string, levels []*level, top float64) (timeline, float64) {
	for _, l := range levels {
		top = max(top, slices.Max(l.means()))
	}
	if top > 1 {
		top = math.Ceil(top - 1e-6) // sums of shifts are a hair off
	}
	row := timeline{Name: name, Scale: fmt.Sprintf("0 to %s %s", amount(top), unit)}
	for i, s := range summaries {
		caption := fmt.Sprintf("%s under %s", name, s.Policy)
		row.Plots = append(row.Plots, plot{Colour: colours[s.Policy], Area: area(levels[i].means(), top, top), Caption: caption})
	}
	return row, top
}

func amount(value float64) string {
	return strconv.FormatFloat(math.Round(value*1000)/1000, 'f', -1, 64)
}

func height(value, top float64) int {
	return plotHeight - int(math.Round(plotHeight*ratio(value, top)))
}

// area returns the outline of columns that are cut off at a ceiling.
func area(values []float64, ceiling, top float64) string {
	var path strings.Builder
	fmt.Fprintf(&path, "M0 %d", plotHeight)
	last := plotHeight
	for x, value := range append(values, 0) {
		if y := height(min(value, ceiling), top); y != last {
			fmt.Fprintf(&path, "H%dV%d", x, y)
			last = y
		}
	}
	return path.String()
}

// A tick marks a round time. At is a percentage of the axis.
type tick struct{ At, Label string }

// ticks divides a span into at most so many round steps.
func ticks(span time.Duration, steps int) (marks []tick) {
	end := seconds(span)
	u := unitFor(end, end)
	rough := end / u.seconds / float64(steps)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, times := range []float64{1, 2, 5, 10} {
		if step*times >= rough {
			step *= times
			break
		}
	}
	// The last of the axis is left bare, where a label would not fit.
	for i := 0.0; i*step*u.seconds < 0.92*end; i++ {
		marks = append(marks, tick{fmt.Sprintf("%.1f%%", 100*i*step*u.seconds/end), fmt.Sprintf("%.6g %s", i*step, u.name)})
	}
	return marks
}

func newPlotTable(summaries []*Summary, heading string, span time.Duration) plotTable {
	return plotTable{Heading: heading, Policies: policies(summaries), Ticks: ticks(span, max(5, 16/len(summaries)))}
}
