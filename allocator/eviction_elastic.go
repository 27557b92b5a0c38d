package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
)

// breakers returns the tasks whose going will stop the elastic gangs that one agent shrinks: those on
// that agent, and those on others. The rest of a gang needs notice only then, from its breaker's agent.
func breakers(shrunk []*cluster.Task, orders map[*cluster.Task]order) (here, elsewhere []*cluster.Task) {
	met := map[*cluster.Request]bool{}
	for _, t := range shrunk {
		if met[t.Request] {
			continue
		}
		met[t.Request] = true
		switch last := breaker(t.Request, t.Agent, orders); {
		case last == nil:
		case last.Agent == t.Agent:
			here = append(here, last)
		default:
			elsewhere = append(elsewhere, last)
		}
	}
	return here, elsewhere
}

// breaker returns the task whose deadline takes a request below its minimum, or nil.
// It goes by the orders that tasks have from their own agents, of which one is giving new ones.
func breaker(r *cluster.Request, giving *cluster.Agent, orders map[*cluster.Task]order) *cluster.Task {
	type departure struct {
		task *cluster.Task
		at   timers.Time
	}
	var departures []departure
	for t := range r.Tasks.All() {
		if o, ordered := orders[t]; ordered && t.Agent == giving && t.Killed == "" && t.Binding == nil {
			departures = append(departures, departure{t, o.deadline})
		} else if w := t.Strict; w != nil && t.Agent != giving && w.Notice.Agent == t.Agent {
			departures = append(departures, departure{t, w.Deadline})
		}
	}
	spare := max(0, r.AboveMinimum())
	if len(departures) <= spare {
		return nil
	}
	slices.SortStableFunc(departures, func(x, y departure) int { return cmp.Compare(x.at, y.at) })
	return departures[spare].task
}

// reconsiderGroup has the other agents that order a group about look again, since it may now survive them.
func (a *Allocator) reconsiderGroup(g *cluster.Group, except *cluster.Agent) {
	for t := range g.Tasks.All() {
		if w := t.Strict; w != nil && w.Notice.Agent != nil && w.Notice.Agent != except && w.Notice.Agent != t.Agent {
			a.state.LookAgain(w.Notice.Agent)
			return
		}
	}
}
