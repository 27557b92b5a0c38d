package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/tender/tender/benchmark/internal/scenario"
)

// How many roles and stuck jobs the terminal gets. The JSON has them all.
const (
	tableRoles = 20
	tableStuck = 5
)

// A grid is a table of text, whose first row and column are headings.
type grid [][]string

// WriteTable writes runs of one scenario side by side, for people.
func WriteTable(w io.Writer, summaries []*Summary) error {
	var text strings.Builder
	say := func(format string, args ...any) { text.WriteString(Printable(fmt.Sprintf(format, args...)) + "\n") }
	say("%s: %s", summaries[0].result.Scenario.Name, workload(summaries[0]))
	overview(summaries).write(&text)
	if roles := byRole(summaries, tableRoles); len(roles) > 1 {
		roles.write(&text)
	}
	if more := len(summaries[0].Roles) - tableRoles; more > 0 {
		say("and %s with fewer jobs: see -json or -html", count(more, "role"))
	}
	for _, list := range stuckLists(summaries, tableStuck) {
		text.WriteString("\n")
		say("%s:", list.Title)
		for _, job := range list.Jobs {
			say("  %s (%s): %s", job.Job, job.Role, job.Reason)
		}
		if list.More > 0 {
			say("  and %d more: see -json", list.More)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (g grid) write(text *strings.Builder) {
	text.WriteString("\n")
	columns := tabwriter.NewWriter(text, 0, 0, 3, ' ', 0)
	for _, row := range g {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Printable(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	columns.Flush()
}

func workload(s *Summary) string {
	text := fmt.Sprintf("%s in %s, on %s", count(s.Jobs, "job"), count(len(s.Roles), "role"), count(len(s.result.Scenario.Agents), "agent"))
	if s.SkippedRows > 0 {
		text += fmt.Sprintf("; %s skipped", count(s.SkippedRows, "unusable row"))
	}
	return text
}

// overview has a column for each run.
func overview(summaries []*Summary) (g grid) {
	add := func(heading string, cell func(*Summary) string) {
		row := []string{heading}
		for _, s := range summaries {
			row = append(row, cell(s))
		}
		g = append(g, row)
	}
	wait := Waits.figure
	if len(summaries) == 1 {
		wait = Waits.exactFigure // there is room
	}
	add("policy", func(s *Summary) string { return string(s.Policy) })
	add("jobs finished", func(s *Summary) string { return strconv.Itoa(s.FinishedJobs) })
	add("jobs never started", func(s *Summary) string { return strconv.Itoa(len(s.NeverStarted)) })
	add("run ends after", func(s *Summary) string { return span(s.End) })
	add("wait, mean", func(s *Summary) string { return wait(s.Wait, s.Wait.Mean) })
	add("wait, longest", func(s *Summary) string { return wait(s.Wait, s.Wait.Longest) })
	if slices.ContainsFunc(summaries, func(s *Summary) bool { return s.WaitWithinGuarantee.Jobs > 0 }) {
		add("wait within guarantee, p99", func(s *Summary) string { return wait(s.WaitWithinGuarantee, s.WaitWithinGuarantee.P99) })
	}
	add("evictions", func(s *Summary) string { return strconv.Itoa(s.Evictions) })
	for name := range summaries[0].result.Scenario.Capacity.All() {
		add(name+" in use", func(s *Summary) string { return percent(s.Utilisation[name]) })
		add(name+" wasted", func(s *Summary) string { return percent(s.WastedShare(name)) })
	}
	return g
}

// byRole has a row for each role, up to a limit that keeps those with the most
// jobs. One run gets several figures, and several runs a mean wait each.
func byRole(summaries []*Summary, limit int) grid {
	first := summaries[0]
	g := grid{{"role", "jobs", "finished", "mean wait", "p95", "longest", "evictions"}}
	if len(summaries) > 1 {
		g = grid{{"mean wait by role", "jobs"}}
		for _, s := range summaries {
			g[0] = append(g[0], string(s.Policy))
		}
	}
	for _, i := range busiest(first.Roles, limit) {
		role, wait := first.Roles[i], first.Roles[i].Wait
		row := []string{role.Role, strconv.Itoa(role.Jobs)}
		if len(summaries) == 1 {
			g = append(g, append(row, strconv.Itoa(role.FinishedJobs),
				wait.figure(wait.Mean), wait.figure(wait.P95), wait.figure(wait.Longest), strconv.Itoa(role.Evictions)))
			continue
		}
		for _, s := range summaries {
			row = append(row, s.Roles[i].Wait.figure(s.Roles[i].Wait.Mean))
		}
		g = append(g, row)
	}
	return g
}

// busiest returns the indexes of the roles that have the most jobs, most first.
func busiest(roles []RoleSummary, limit int) []int {
	order := make([]int, len(roles))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(roles[j].Jobs-roles[i].Jobs, i-j) })
	return order[:min(limit, len(order))]
}

type stuckList struct {
	Title string
	Jobs  []Stuck
	More  int
}

func stuckLists(summaries []*Summary, limit int) (lists []stuckList) {
	add := func(policy scenario.Policy, what string, jobs []Stuck) {
		if shown := min(limit, len(jobs)); shown > 0 {
			title := fmt.Sprintf("Under %s, %s %s", policy, count(len(jobs), "job"), what)
			lists = append(lists, stuckList{title, jobs[:shown], len(jobs) - shown})
		}
	}
	for _, s := range summaries {
		add(s.Policy, "never started", s.NeverStarted)
		add(s.Policy, "started, but had tasks that were left out", s.Stranded)
	}
	return lists
}
