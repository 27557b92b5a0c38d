package report

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
)

// settings lists what it takes to make a run again, besides its file and its policy.
func settings(r *sim.Result) grid {
	sc, options := r.Scenario, r.Scenario.Options
	g := grid{{"setting", "value"}}
	add := func(given bool, name string, value any) {
		if given {
			g = append(g, []string{name, fmt.Sprint(value)})
		}
	}
	add(true, "cluster", fmt.Sprintf("%s, with %s in all", count(len(sc.Agents), "agent"), sc.Capacity))
	add(true, "preset", r.Settings.Preset)
	add(true, "offers", r.Settings.Offers)
	for _, setting := range r.Settings.Given {
		add(true, setting.Key, setting.Value)
	}
	add(r.Settings.Until != scenario.Never, "until", strconv.FormatFloat(seconds(r.Settings.Until), 'f', -1, 64))
	add(true, "seed", r.Settings.Seed)
	add(options.Nodes != 0, "-nodes", options.Nodes)
	add(options.Node != "", "-node", options.Node)
	add(options.Load != 0, "-load", options.Load)
	add(options.From != nil, "-from", options.From)
	add(options.To != nil, "-to", options.To)
	if sc.Trace != nil {
		add(!sc.Trace.Origin.IsZero(), "time 0", sc.Trace.Origin.Format(time.DateTime))
	}
	return g
}

// assumptions lists what the figures rest on.
func assumptions(sc *scenario.Scenario) []string {
	var savers, checkpointers, estimated, gangs int
	var save, restore time.Duration
	for i := range sc.Jobs {
		job := &sc.Jobs[i]
		if job.Save != scenario.Never {
			savers++
			save, restore = max(save, job.Save), max(restore, job.Restore)
		}
		if job.CheckpointEvery != scenario.Never {
			checkpointers++
		}
		if job.Estimate != scenario.Never {
			estimated++
		}
		if job.Gang {
			gangs++
		}
	}
	share := func(jobs int) string { return percent(ratio(float64(jobs), float64(len(sc.Jobs)))) }
	saving := "No job can save on notice"
	if savers > 0 {
		saving = fmt.Sprintf("%s of jobs can save on notice, in up to %g s, and resume in up to %g s", share(savers), seconds(save), seconds(restore))
	}
	list := []string{
		fmt.Sprintf("%s; %s checkpoint by themselves. An evicted job loses all that it has not saved.", saving, share(checkpointers)),
		fmt.Sprintf("%s of jobs have an estimate. The allocator never sees a true duration, and stops no job at its estimate.", share(estimated)),
		fmt.Sprintf("%s of jobs are gangs, whose tasks start and stop together.", share(gangs)),
		"A task works at the same speed on any agent, whatever runs beside it. Messages, launches and kills take no time.",
		"The cluster starts empty, and submissions do not depend on how long earlier jobs wait.",
	}
	if slices.ContainsFunc(sc.Jobs, func(j scenario.Job) bool { return j.Min > 0 }) {
		list = append(list, "An elastic job works in proportion to its tasks. It grows and shrinks in no time, and loses nothing by that.")
	}
	if sc.Trace != nil {
		list = append(list, "The trace gives sizes and times only. The partitions, priorities, dependencies and outages "+
			"of its cluster are not simulated, though they are part of any wait in the log.")
	}
	return list
}
