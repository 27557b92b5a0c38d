package report

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/roles"
)

// How many roles, and reasons for stuck jobs, the page gets. The JSON has all the figures.
const (
	pageUnfolded = 12 // of the roles
	pageRoles    = 500
	pageReasons  = 50
)

type page struct {
	Title, Workload string
	Warnings        []string
	Chart           *chart
	Overview, Sizes grid
	Cluster         plotTable
	Roles, Folded   *roleSection
	Guarantees      bool
	MoreRoles       int
	Stuck           []stuckList
	Settings        grid
	Assumptions     []string
}

// A roleSection has plots and tables of the same roles, each with its subtree.
type roleSection struct {
	Count         int
	Plots         plotTable
	Delays, Waste grid
}

// WriteHTML writes runs of one scenario as a page that needs no other file, and no script.
func WriteHTML(w io.Writer, summaries []*Summary) error {
	first := summaries[0]
	span := slices.Max(each(summaries, func(s *Summary) time.Duration { return s.result.End }))
	paths, jobs := subtrees(first.result.Scenario)
	unfolded, shown := min(pageUnfolded, len(paths)), min(pageRoles, len(paths))
	p := page{
		Title: title(first), Workload: workload(first), Warnings: slices.Concat(first.result.Scenario.Warnings(), Warnings(summaries)),
		Overview: overview(summaries), Sizes: delayBySize(summaries), Cluster: clusterPlots(summaries, span),
		Roles:  newRoleSection(summaries, paths[:unfolded], jobs, span),
		Folded: newRoleSection(summaries, paths[unfolded:shown], jobs, span), MoreRoles: len(paths) - shown,
		Guarantees: len(guarantees(first.result.Scenario)) > 0, Stuck: stuckLists(summaries, pageReasons),
		Settings: settings(first.result), Assumptions: assumptions(first.result.Scenario),
	}
	if len(summaries) > 1 {
		p.Chart = newChart(summaries)
	}
	return templates.ExecuteTemplate(w, "page.tmpl", p)
}

// subtrees returns the roles that have a guarantee and then those that have jobs,
// each kind busiest first, and the jobs in each one's subtree.
func subtrees(sc *scenario.Scenario) ([]roles.Path, map[roles.Path][]int) {
	rank, jobs := map[roles.Path]int{}, map[roles.Path][]int{}
	for i := range sc.Jobs {
		rank[sc.Jobs[i].Path] = 1
		for role := sc.Jobs[i].Path; role != ""; role = role.Parent() {
			jobs[role] = append(jobs[role], i)
		}
	}
	for s := range guarantees(sc) {
		rank[s.role] = 0
	}
	return slices.SortedFunc(maps.Keys(rank), func(a, b roles.Path) int {
		return cmp.Or(rank[a]-rank[b], len(jobs[b])-len(jobs[a]), cmp.Compare(a, b))
	}), jobs
}

func newRoleSection(summaries []*Summary, paths []roles.Path, jobs map[roles.Path][]int, span time.Duration) *roleSection {
	if len(paths) == 0 {
		return nil
	}
	groups := each(paths, func(path roles.Path) group {
		return group{scenario.RoleName(path), each(summaries, func(s *Summary) Totals { return s.addUp(jobs[path]) })}
	})
	return &roleSection{len(paths), rolePlots(summaries, paths, span), delays(summaries, "role", groups), waste(summaries, groups)}
}
