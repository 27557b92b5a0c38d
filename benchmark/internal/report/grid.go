package report

import (
	"fmt"
	"slices"
	"strconv"
)

// A grid is a table of text, whose first row and column are headings.
type grid [][]string

// overview has a column for each run.
func overview(summaries []*Summary) (g grid) {
	add := func(heading string, cell func(*Summary) string) {
		g = append(g, append([]string{heading}, each(summaries, cell)...))
	}
	addTime := func(heading string, figure func(*Summary) timing) {
		times := each(summaries, figure)
		cells := inOneUnit(times)
		if len(times) == 1 && times[0] >= longestInSeconds { // there is room
			cells[0] += fmt.Sprintf(" (%.0f s)", times[0])
		}
		g = append(g, append([]string{heading}, cells...))
	}
	first := summaries[0]
	add("policy", func(s *Summary) string { return string(s.Policy) })
	add("jobs finished", func(s *Summary) string { return strconv.Itoa(s.FinishedJobs) })
	if slices.ContainsFunc(summaries, func(s *Summary) bool { return len(s.NeverStarted) > 0 }) {
		add("jobs never started", func(s *Summary) string { return strconv.Itoa(len(s.NeverStarted)) })
	}
	addTime("delay, mean", func(s *Summary) timing { return s.Delay.mean() })
	addTime("delay, longest", func(s *Summary) timing { return s.Delay.longest() })
	add("slowdown, mean", func(s *Summary) string { return s.slowdown() })
	addTime("first wait, mean", func(s *Summary) timing { return s.Wait.mean() })
	if first.RecordedWait.Jobs > 0 {
		addTime("  in the log", func(s *Summary) timing { return s.RecordedWait.mean() })
		addTime("first wait, longest", func(s *Summary) timing { return s.Wait.longest() })
		addTime("  in the log", func(s *Summary) timing { return s.RecordedWait.longest() })
	}
	if slices.ContainsFunc(summaries, func(s *Summary) bool { return s.WaitWithinGuarantee.Jobs > 0 }) {
		addTime("wait within guarantee, p99", func(s *Summary) timing { return s.WaitWithinGuarantee.p99() })
	}
	add("evictions", func(s *Summary) string { return strconv.Itoa(s.Evictions) })
	add("  most of one job", func(s *Summary) string { return strconv.Itoa(s.MostEvictions) })
	if slices.ContainsFunc(summaries, func(s *Summary) bool { return s.Failures > 0 }) {
		add("failures", func(s *Summary) string { return strconv.Itoa(s.Failures) })
	}
	for name := range first.result.Scenario.Capacity.All() {
		add(name+" in use", func(s *Summary) string { return percent(s.Utilisation[name]) })
		add(name+" wasted", func(s *Summary) string { return percent(s.WastedShare(name)) })
		if _, hasDevices := first.StrandedShares[name]; hasDevices {
			add(name+" stranded", func(s *Summary) string { return percent(s.StrandedShares[name]) })
		}
	}
	addTime("run ends after", func(s *Summary) timing { return timing(s.End) })
	return g
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func (t *Totals) slowdown() string {
	if t.Slowdown.Jobs == 0 {
		return "-"
	}
	return digits(t.Slowdown.Mean)
}

// A group is some jobs, with their figures in each run.
type group struct {
	name string
	runs []Totals
}

// delays has a row for each group, with all times in one unit. One run gets
// several figures, and several runs a mean delay each.
func delays(summaries []*Summary, by string, groups []group) grid {
	heading := []string{by, "jobs", "mean delay", "p95", "longest"}
	if len(summaries) > 1 {
		heading = append([]string{"mean delay by " + by, "jobs"}, policies(summaries)...)
	}
	recorded := summaries[0].RecordedWait.Jobs > 0
	if recorded {
		heading = append(heading, "mean wait in the log")
	}
	var times []timing
	for _, jobs := range groups {
		times = append(times, each(jobs.runs, func(t Totals) timing { return t.Delay.mean() })...)
		if len(summaries) == 1 {
			times = append(times, jobs.runs[0].Delay.p95(), jobs.runs[0].Delay.longest())
		}
		if recorded {
			times = append(times, jobs.runs[0].RecordedWait.mean())
		}
	}
	g, cells, width := grid{heading}, inOneUnit(times), len(heading)-2
	if len(summaries) == 1 {
		g[0] = append(g[0], "slowdown", "evictions", "finished")
	}
	for i, jobs := range groups {
		t := &jobs.runs[0]
		row := append([]string{jobs.name, strconv.Itoa(t.Jobs)}, cells[i*width:][:width]...)
		if len(summaries) == 1 {
			row = append(row, t.slowdown(), strconv.Itoa(t.Evictions), strconv.Itoa(t.FinishedJobs))
		}
		g = append(g, row)
	}
	return g
}

func policies(summaries []*Summary) []string {
	return each(summaries, func(s *Summary) string { return string(s.Policy) })
}

func delayBySize(summaries []*Summary) grid {
	var groups []group
	for i, size := range summaries[0].Sizes {
		name := amount(size.Largest) + " " + size.Resource
		if size.Smallest < size.Largest {
			name = amount(size.Smallest) + " to " + name
		}
		groups = append(groups, group{name, each(summaries, func(s *Summary) Totals { return s.Sizes[i].Totals })})
	}
	return delays(summaries, "size", groups)
}

// waste has a row for each group. It is nil if no run wasted anything.
func waste(summaries []*Summary, groups []group) grid {
	resource := summaries[0].resource
	if !slices.ContainsFunc(summaries, func(s *Summary) bool { return s.Wasted[resource] > 0 }) {
		return nil
	}
	g := grid{append([]string{resource + " wasted by role"}, policies(summaries)...)}
	for _, jobs := range groups {
		shares := each(jobs.runs, func(t Totals) string { return percent(t.WastedShare(resource)) })
		g = append(g, append([]string{jobs.name}, shares...))
	}
	return g
}
