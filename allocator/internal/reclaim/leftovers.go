package reclaim

import (
	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/vec"
)

// leftovers indexes the agents on which claims will free more than they need.
type leftovers struct {
	index   *capacity.Index[leftover]
	byAgent map[*cluster.Agent]*leftover
	// touched are to be worked out again before the next search.
	touched []*cluster.Agent
}

// A leftover is at least what an agent will have free when its claims are done.
type leftover struct {
	agent *cluster.Agent
	free  vec.V
	entry capacity.Entry[leftover]
}

// touch notes a change in an agent's claims. The receiver may be nil.
func (l *leftovers) touch(ag *cluster.Agent) {
	if l != nil {
		l.touched = append(l.touched, ag)
	}
}

// leftoverIndex returns the index, up to date.
func (pr *Planner) leftoverIndex() *capacity.Index[leftover] {
	if pr.leftovers == nil {
		pr.leftovers = &leftovers{capacity.New[leftover](pr.Settings.Spread), map[*cluster.Agent]*leftover{}, cluster.Collect(&pr.Claims.Agents)}
	}
	l := pr.leftovers
	for _, ag := range l.touched {
		known := l.byAgent[ag]
		if known == nil && (ag.Claims == nil || ag.Claims.Unmet.Contains(&ag.Claims.Leaving)) {
			continue
		}
		if known == nil {
			known = &leftover{agent: ag}
			l.byAgent[ag] = known
			l.index.Count(ag.Total.Scalars, 1)
			l.index.Add(&known.entry, known, &known.free, ag.Seq)
		}
		boundFuture(&known.free, ag)
		l.index.Describe(&known.entry, ag.Total.Scalars, capacity.MatchesAll, ag.HasGPUs && !pr.Settings.ShareGPUAgents)
	}
	l.touched = l.touched[:0]
	return l.index
}

// boundFuture sets amounts that are at least what an agent will have free when its claims are done.
func boundFuture(bound *vec.V, ag *cluster.Agent) {
	bound.Set(ag.FreeScalars)
	switch {
	case ag.Claims == nil:
	case ag.Total.Mixed:
		bound.Set(ag.Total.Scalars)
	default:
		bound.Add(ag.Claims.Leaving.Loose, 1)
		for i := range *bound {
			(*bound)[i] = max(0, (*bound)[i]-ag.Claims.Unmet.Loose.At(i))
		}
	}
}

// anyLeftover reports whether claims may leave room for a shape.
func (pr *Planner) anyLeftover(s *cluster.Shape) bool {
	var cursor capacity.Cursor[leftover]
	return pr.Claims.All.Len() > 0 &&
		pr.leftoverIndex().First(&cursor, s.Query(), func(l *leftover) bool { return l.free.Covers(s.Bundle.Scalars) }) != nil
}
