package report

import (
	"io"
	"time"

	"github.com/tender/tender/benchmark/internal/scenario"
)

// How many rows of plots, roles and stuck jobs the page gets. The JSON has all the figures.
const (
	pageUnfolded  = 12 // of the timelines
	pageTimelines = 500
	pageRoles     = 500
	pageStuck     = 50
)

type page struct {
	Name, Workload           string
	Chart                    *chart
	Overview, Waits, Waste   grid
	Timelines, Folded        plotTable
	Guarantees               bool
	MoreTimelines, MoreRoles int
	Stuck                    []stuckList
}

// A plotTable has a column for each policy, all over one span of time.
type plotTable struct {
	Policies []scenario.Policy
	Span     string
	Rows     []timeline
}

// WriteHTML writes runs of one scenario as a page that needs no other file, and no script.
func WriteHTML(w io.Writer, summaries []*Summary) error {
	sc := summaries[0].result.Scenario
	p := page{
		Name: sc.Name, Workload: workload(summaries[0]), Guarantees: len(guarantees(sc)) > 0,
		Overview: overview(summaries), Waits: byRole(summaries, pageRoles), Waste: wasteByRole(summaries),
		MoreRoles: max(0, len(summaries[0].Roles)-pageRoles), Stuck: stuckLists(summaries, pageStuck),
	}
	if len(summaries) > 1 {
		p.Chart = newChart(summaries)
	}
	p.plot(summaries)
	return templates.ExecuteTemplate(w, "page.tmpl", p)
}

func (p *page) plot(summaries []*Summary) {
	var end time.Duration
	var policies []scenario.Policy
	for _, s := range summaries {
		end, policies = max(end, s.result.End), append(policies, s.Policy)
	}
	stakes, more := stakesToPlot(summaries[0].result.Scenario, pageTimelines)
	rows := timelines(summaries, stakes, end)
	unfolded := min(pageUnfolded, len(rows))
	p.Timelines = plotTable{policies, span(seconds(end)), rows[:unfolded]}
	p.Folded = plotTable{policies, span(seconds(end)), rows[unfolded:]}
	p.MoreTimelines = more
}

func wasteByRole(summaries []*Summary) grid {
	resource := mainResource(summaries[0].result.Scenario)
	g := grid{{resource + " wasted by role"}}
	for _, s := range summaries {
		g[0] = append(g[0], string(s.Policy))
	}
	for _, i := range busiest(summaries[0].Roles, pageRoles) {
		row := []string{summaries[0].Roles[i].Role}
		for _, s := range summaries {
			row = append(row, percent(s.Roles[i].WastedShare(resource)))
		}
		g = append(g, row)
	}
	return g
}
