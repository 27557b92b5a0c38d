package report

import (
	"time"

	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
	"github.com/tender/tender/roles"
)

// A history is what a role's subtree used of a resource in one run, and what it wanted.
type history struct{ used, wanted level }

// histories takes the empty role for the whole cluster.
func histories(r *sim.Result, stakes []stake, span time.Duration) map[stake]*history {
	all := map[stake]*history{}
	for _, s := range stakes {
		all[s] = &history{level{span: span}, level{span: span}}
	}
	visit := func(job int, shape *scenario.Shape, do func(h *history, size float64)) {
		for name, size := range shape.Scalars.All() {
			for role, more := r.Scenario.Jobs[job].Path, true; more; role, more = role.Parent(), role != "" {
				if h := all[stake{role, name}]; h != nil {
					do(h, size.Float64())
				}
			}
		}
	}
	for _, a := range r.Attempts {
		visit(a.Job, r.Scenario.Jobs[a.Job].Shape(a.Task), func(h *history, size float64) {
			h.used.shift(a.Start, size)
			h.used.shift(a.End, -size)
		})
	}
	if len(guarantees(r.Scenario)) == 0 { // so nothing is owed
		return all
	}
	for _, c := range demandChanges(r) {
		for _, part := range c.parts {
			visit(c.job, part.Shape, func(h *history, size float64) { h.wanted.shift(c.at, size*float64(part.Tasks)) })
		}
	}
	return all
}

// clusterPlots shows the use of each resource, and the length of the queue.
func clusterPlots(summaries []*Summary, span time.Duration) plotTable {
	table, capacity := newPlotTable(summaries, "cluster", span), summaries[0].result.Scenario.Capacity
	var stakes []stake
	for name := range capacity.All() {
		stakes = append(stakes, stake{"", name})
	}
	runs := each(summaries, func(s *Summary) map[stake]*history { return histories(s.result, stakes, span) })
	for _, s := range stakes {
		row, _ := newTimeline(summaries, s.resource+" in use", s.resource, used(runs, s), capacity.Get(s.resource).Float64())
		table.Rows = append(table.Rows, row)
	}
	queues := each(summaries, func(s *Summary) *level {
		l, before := &level{span: span}, 0
		for _, queue := range s.result.Queue {
			l.shift(queue.At, float64(queue.Jobs-before))
			before = queue.Jobs
		}
		return l
	})
	row, _ := newTimeline(summaries, "jobs waiting", "jobs", queues, 1)
	table.Rows = append(table.Rows, row)
	return table
}

func used(runs []map[stake]*history, s stake) []*level {
	return each(runs, func(run map[stake]*history) *level { return &run[s].used })
}

// rolePlots shows each guarantee of the roles, and the main resource of those that have none.
func rolePlots(summaries []*Summary, paths []roles.Path, span time.Duration) plotTable {
	sc, guaranteed := summaries[0].result.Scenario, guarantees(summaries[0].result.Scenario)
	names := map[roles.Path][]string{}
	for _, role := range sc.Roles {
		for name := range role.Guarantee.All() {
			names[role.Path] = append(names[role.Path], name)
		}
	}
	var stakes []stake
	for _, path := range paths {
		if names[path] == nil {
			names[path] = []string{summaries[0].resource}
		}
		stakes = append(stakes, each(names[path], func(name string) stake { return stake{path, name} })...)
	}
	table := newPlotTable(summaries, "role", span)
	runs := each(summaries, func(s *Summary) map[stake]*history { return histories(s.result, stakes, span) })
	for _, s := range stakes {
		guarantee := guaranteed[s].Float64()
		row, top := newTimeline(summaries, scenario.RoleName(s.role), s.resource, used(runs, s), guarantee)
		if guarantee > 0 {
			row.Guarantee, row.GuaranteeY = guaranteed[s].String(), height(guarantee, top)
			for i, run := range runs {
				row.Plots[i].Owed = area(run[s].wanted.means(), guarantee, top)
			}
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
