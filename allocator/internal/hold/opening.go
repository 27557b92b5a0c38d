package hold

import (
	"cmp"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
)

// An opening is room for some tasks on an agent, from some time on.
type opening struct {
	agent *cluster.Agent
	grade
}

// A grade says how good an opening is, and for how many tasks.
type grade struct {
	rank
	count int
}

// A rank is all that openings are compared by.
type rank struct {
	reluctance int
	at         timers.Time
	// missing is the size of what must be freed at no known time. It is 0 if the time is known.
	missing int64
}

// An order ranks openings. Of equals, the one on the oldest agent is taken first.
type order bool

const (
	soonestFirst order = false
	latestFirst  order = true
)

func (o order) compare(x, y *rank) int {
	switch {
	case x.reluctance != y.reluctance:
		return cmp.Compare(x.reluctance, y.reluctance)
	case x.at == y.at:
		return cmp.Compare(x.missing, y.missing)
	case x.at < y.at != (o == latestFirst):
		return -1
	}
	return 1
}

// pick returns, in scratch memory, the best openings that hold some tasks, or nil if all
// do not. Both lists are by agent, oldest first.
func (pr *Planner) pick(openings []opening, tasks int, by order) []opening {
	last, found := pr.cutOff(openings, tasks, by)
	if !found {
		return nil
	}
	picked := pr.scratch.picked[:0]
	var previous rank
	order := by.compare(&previous, &last.rank)
	for i := range openings {
		o := &openings[i]
		if o.rank != previous {
			previous, order = o.rank, by.compare(&o.rank, &last.rank)
		}
		switch {
		case order < 0:
			picked = append(picked, *o)
		case order == 0 && last.count > 0:
			count := min(o.count, last.count)
			last.count -= count
			picked = append(picked, opening{o.agent, grade{o.rank, count}})
		}
	}
	pr.scratch.picked = picked
	return picked
}

// cutOff returns the worst grade that some tasks need, with how many of them need it.
// It is a selection and no sort, since a gang may want thousands of agents.
func (pr *Planner) cutOff(openings []opening, tasks int, by order) (last grade, found bool) {
	grades := pr.scratch.grades[:0]
	for i := range openings {
		// Neighbouring agents often run the same job.
		if g, n := &openings[i].grade, len(grades); n > 0 && g.rank == grades[n-1].rank {
			grades[n-1].count += g.count
		} else {
			grades = append(grades, *g)
		}
	}
	pr.scratch.grades = grades
	for len(grades) > 0 {
		last = grades[len(grades)/2]
		var better, equal int
		for i := range grades {
			switch by.compare(&grades[i].rank, &last.rank) {
			case -1:
				better += grades[i].count
			case 0:
				equal += grades[i].count
			}
		}
		side := -1
		if better < tasks {
			side, last.count = 1, tasks-better
			if tasks -= better + equal; tasks <= 0 {
				return last, true
			}
		}
		rest := grades[:0]
		for _, g := range grades {
			if by.compare(&g.rank, &last.rank) == side {
				rest = append(rest, g)
			}
		}
		grades = rest
	}
	return last, false
}
