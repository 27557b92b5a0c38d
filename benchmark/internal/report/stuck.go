package report

import (
	"fmt"
	"slices"
	"strings"
)

// namedJobs is how many of the jobs that share a reason are named.
const namedJobs = 3

// A stuckList is the jobs that some runs left unfinished in one way.
type stuckList struct {
	Title   string
	Reasons []reason
	// More counts the jobs whose reasons are left out.
	More int
}

type reason struct{ Jobs, Text string }

// stuckLists says each reason once, and each list once if runs agree on it.
func stuckLists(summaries []*Summary, limit int) (lists []stuckList) {
	add := func(what string, stuck func(*Summary) []Stuck) {
		for left := slices.Clone(summaries); len(left) > 0; {
			jobs, under := stuck(left[0]), []string{}
			left = slices.DeleteFunc(left, func(s *Summary) bool {
				same := slices.Equal(stuck(s), jobs)
				if same {
					under = append(under, string(s.Policy))
				}
				return same
			})
			if len(jobs) > 0 {
				list := byReason(jobs, limit)
				list.Title = fmt.Sprintf("Under %s, %s %s", listed(under), count(len(jobs), "job"), what)
				lists = append(lists, list)
			}
		}
	}
	add("never started", func(s *Summary) []Stuck { return s.NeverStarted })
	add("started, but had tasks that were left out", func(s *Summary) []Stuck { return s.Stranded })
	return lists
}

// byReason keeps the commonest reasons.
func byReason(jobs []Stuck, limit int) stuckList {
	var texts []string
	sharing := map[string][]Stuck{}
	for _, job := range jobs {
		if sharing[job.Reason] == nil {
			texts = append(texts, job.Reason)
		}
		sharing[job.Reason] = append(sharing[job.Reason], job)
	}
	slices.SortStableFunc(texts, func(a, b string) int { return len(sharing[b]) - len(sharing[a]) })
	list := stuckList{More: len(jobs)}
	for _, text := range texts[:min(limit, len(texts))] {
		alike := sharing[text]
		names := each(alike[:min(namedJobs, len(alike))], func(job Stuck) string { return fmt.Sprintf("%s (%s)", job.Job, job.Role) })
		if more := len(alike) - namedJobs; more > 0 {
			names = append(names, fmt.Sprintf("%d more", more))
		}
		list.Reasons = append(list.Reasons, reason{listed(names), text})
		list.More -= len(alike)
	}
	return list
}

// listed writes "a, b and c".
func listed(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}
