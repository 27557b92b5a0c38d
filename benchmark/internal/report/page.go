package report

import (
	"io"
	"time"

	"github.com/tender/tender/benchmark/internal/scenario"
)

// How many rows of plots, roles and stuck jobs the page gets. The JSON has all the figures.
const (
	pageTimelines = 500
	pageRoles     = 500
	pageStuck     = 50
)

type page struct {
	Name, Workload, Span     string
	Policies                 []scenario.Policy
	Chart                    *chart
	Overview, Waits, Waste   grid
	Timelines                []timeline
	MoreTimelines, MoreRoles int
	Stuck                    []stuckList
}

// WriteHTML writes runs of one scenario as a page that needs no other file, and no script.
func WriteHTML(w io.Writer, summaries []*Summary) error {
	sc := summaries[0].result.Scenario
	p := page{
		Name: sc.Name, Workload: workload(summaries[0]), Chart: newChart(summaries),
		Overview: overview(summaries), Waits: byRole(summaries, pageRoles), Waste: wasteByRole(summaries),
		MoreRoles: max(0, len(summaries[0].Roles)-pageRoles), Stuck: stuckLists(summaries, pageStuck),
	}
	var end time.Duration
	for _, s := range summaries {
		end = max(end, s.result.End)
		p.Policies = append(p.Policies, s.Policy)
	}
	stakes, more := stakesToPlot(sc, pageTimelines)
	p.Span, p.Timelines, p.MoreTimelines = span(seconds(end)), timelines(summaries, stakes, end), more
	return templates.ExecuteTemplate(w, "page.tmpl", p)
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
