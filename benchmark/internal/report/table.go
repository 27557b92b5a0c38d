package report

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
)

// How many roles, and reasons for stuck jobs, the terminal gets. The JSON has them all.
const (
	tableRoles   = 20
	tableReasons = 5
)

// WriteTable writes runs of one scenario side by side, for people.
func WriteTable(w io.Writer, summaries []*Summary) error {
	var text strings.Builder
	say := func(format string, args ...any) { text.WriteString(Printable(fmt.Sprintf(format, args...)) + "\n") }
	first := summaries[0]
	say("%s: %s", title(first), workload(first))
	overview(summaries).write(&text)
	if len(first.Sizes) > 1 {
		delayBySize(summaries).write(&text)
	}
	if len(first.Roles) > 0 {
		delays(summaries, "role", busiest(summaries, tableRoles)).write(&text)
	}
	if more := len(first.Roles) - tableRoles; more > 0 {
		say("and %s with fewer jobs: see -json or -html", count(more, "role"))
	}
	for _, list := range stuckLists(summaries, tableReasons) {
		text.WriteString("\n")
		say("%s:", list.Title)
		for _, reason := range list.Reasons {
			say("  %s: %s", reason.Jobs, reason.Text)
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
		fmt.Fprintln(columns, strings.Join(each(row, Printable), "\t"))
	}
	columns.Flush()
}

// title leaves out the folders, since a report is passed on.
func title(s *Summary) string { return filepath.Base(s.result.Scenario.Name) }

func workload(s *Summary) string {
	text := fmt.Sprintf("%s in %s, on %s", count(s.Jobs, "job"), count(len(s.Roles), "role"), count(len(s.result.Scenario.Agents), "agent"))
	if load := s.result.Scenario.Options.Load; load != 0 {
		text += fmt.Sprintf(", at %g times the load", load)
	}
	if s.SkippedRows > 0 {
		text += fmt.Sprintf("; %s skipped", count(s.SkippedRows, "unusable row"))
	}
	return text
}

// busiest returns the roles that have the most jobs, most first.
func busiest(summaries []*Summary, limit int) []group {
	groups := make([]group, len(summaries[0].Roles))
	for i, role := range summaries[0].Roles {
		groups[i] = group{role.Role, each(summaries, func(s *Summary) Totals { return s.Roles[i].Totals })}
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.runs[0].Jobs, a.runs[0].Jobs) })
	return groups[:min(limit, len(groups))]
}
