package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
	"github.com/tender/tender/resources"
)

// A plot's own units: a column for each slice of time, and its height.
const (
	plotColumns = 240
	plotHeight  = 100
)

// A level is an amount over time, kept as the change of its mean from one column to the next.
type level [plotColumns + 2]float64

// shift changes the amount from a time on, given as a share of the whole span.
func (l *level) shift(at, by float64) {
	column, part := math.Modf(min(1, at) * plotColumns)
	l[int(column)] += by * (1 - part)
	l[int(column)+1] += by * part
}

func (l *level) means() []float64 {
	means, sum := make([]float64, plotColumns), 0.0
	for i := range means {
		sum += l[i]
		means[i] = sum
	}
	return means
}

// A history is what a role's subtree used of a resource in one run, and what it wanted.
type history struct{ used, wanted level }

// stakesToPlot picks every guarantee, and the main resource of each other role
// that has jobs, up to a limit. It also returns how many it left out.
func stakesToPlot(sc *scenario.Scenario, limit int) (stakes []stake, more int) {
	guaranteed, main := guarantees(sc), mainResource(sc)
	load, hasGuarantee := map[stake]float64{}, map[resources.Role]bool{}
	for s := range guaranteed {
		load[s], hasGuarantee[s.role] = math.Inf(1), true
	}
	for i := range sc.Jobs {
		if job := &sc.Jobs[i]; !hasGuarantee[job.Path] {
			load[stake{job.Path, main}] += job.Shape.Scalars.Get(main).Float64() * float64(job.Tasks) * job.Duration.Seconds()
		}
	}
	stakes = slices.SortedFunc(maps.Keys(load), func(a, b stake) int {
		return cmp.Or(cmp.Compare(load[b], load[a]), cmp.Compare(a.role, b.role), cmp.Compare(a.resource, b.resource))
	})
	shown := min(limit, len(stakes))
	return stakes[:shown], len(stakes) - shown
}

func histories(r *sim.Result, stakes []stake, span time.Duration) map[stake]*history {
	all := map[stake]*history{}
	for _, s := range stakes {
		all[s] = &history{}
	}
	visit := func(job int, do func(h *history, size float64)) {
		for name, size := range r.Scenario.Jobs[job].Shape.Scalars.All() {
			for role := r.Scenario.Jobs[job].Path; role != ""; role = role.Parent() {
				if h := all[stake{role, name}]; h != nil {
					do(h, size.Float64())
				}
			}
		}
	}
	when := func(t time.Duration) float64 { return ratio(float64(t), float64(span)) }
	for _, a := range r.Attempts {
		visit(a.Job, func(h *history, size float64) {
			h.used.shift(when(a.Start), size)
			h.used.shift(when(a.End), -size)
		})
	}
	for _, c := range demandChanges(r) {
		visit(c.job, func(h *history, size float64) { h.wanted.shift(when(c.at), size*float64(c.tasks)) })
	}
	return all
}

// A timeline is a row of plots with one scale, a plot for each run.
type timeline struct {
	Role, Resource string
	Guarantee, Top string
	// GuaranteeY is where its line goes.
	GuaranteeY int
	Plots      []plot
}

// A plot holds SVG paths: of what was used, and of what was wanted up to the guarantee.
type plot struct{ Colour, Used, Owed, Caption string }

func timelines(summaries []*Summary, stakes []stake, span time.Duration) []timeline {
	runs := make([]map[stake]*history, len(summaries))
	for i, s := range summaries {
		runs[i] = histories(s.result, stakes, span)
	}
	guaranteed := guarantees(summaries[0].result.Scenario)
	rows := make([]timeline, len(stakes))
	for i, s := range stakes {
		guarantee := guaranteed[s].Float64()
		top := guarantee
		for _, run := range runs {
			top = max(top, slices.Max(run[s].used.means()))
		}
		row := timeline{Role: Printable(string(s.role)), Resource: Printable(s.resource), Top: amount(top), GuaranteeY: height(guarantee, top)}
		if guarantee > 0 {
			row.Guarantee = guaranteed[s].String()
		}
		for j, run := range runs {
			row.Plots = append(row.Plots, plot{
				Colour: colours[summaries[j].Policy], Caption: fmt.Sprintf("%s under %s", row.Role, summaries[j].Policy),
				Used: area(run[s].used.means(), top, top), Owed: area(run[s].wanted.means(), guarantee, top),
			})
		}
		rows[i] = row
	}
	return rows
}

func amount(value float64) string { return resources.Amount(math.Round(value*100) * 10).String() }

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
