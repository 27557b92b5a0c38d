package reclaim

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/vec"
)

// A windfall is what can be had on one agent without losing work.
type windfall struct {
	agent *cluster.Agent
	// candidates has the offers there, and the tasks that are nearly done.
	candidates []*candidate
	sum        vec.V
}

// findPainless lists the candidates that lose no work, once a session.
func (pr *Planner) findPainless() {
	if pr.windfallOn != nil {
		return
	}
	pr.windfallOn = map[*cluster.Agent]*windfall{}
	for o := range pr.Offers.NewestFirst() {
		if c := pr.offerCandidate(o); c.first == &o.Holding {
			pr.painless = append(pr.painless, c)
		}
	}
	due := pr.Timers.Dated.Until(pr.Now.Add(max(pr.Settings.ReclaimGrace, pr.Settings.KillTimeout)))
	for _, n := range pr.Notices {
		for w := range n.Warnings.All() {
			if n.Claim == nil {
				due = append(due, w.Task)
			}
		}
	}
	met := map[*candidate]bool{}
	for _, t := range due {
		if t.Victim != nil || !pr.NearlyDone(t) {
			continue
		}
		if c := pr.taskCandidate(t); c.awaited && !met[c] {
			met[c] = true
			pr.painless = append(pr.painless, c)
		}
	}
	slices.SortFunc(pr.painless, compareCandidates)
	for _, c := range pr.painless {
		for ag, held := range c.portions() {
			w := pr.windfallOn[ag]
			if w == nil {
				w = &windfall{agent: ag}
				pr.windfallOn[ag], pr.windfalls = w, append(pr.windfalls, w)
			}
			w.candidates = append(w.candidates, c)
			w.sum.Add(held.Loose, 1)
		}
	}
}

// gatherPainless opens the agents that might be cleared without losing work. On most, too little is about to end.
func (s *search) gatherPainless() {
	bound := &s.scratch.room.Loose
	for _, w := range s.windfalls {
		s.steps++
		boundFuture(bound, w.agent)
		bound.Add(w.sum, 1)
		fits := func(r *cluster.Request) bool { return bound.Covers(r.Shape.Bundle.Scalars) }
		if w.agent.Total.Mixed || slices.ContainsFunc(s.who.Job.Wanted, fits) {
			s.open(w.agent)
		}
	}
}

// meetPainless lists the candidates on an agent that lose no work, and may be taken.
func (s *search) meetPainless(ag *cluster.Agent) {
	w := s.windfallOn[ag]
	if w == nil {
		return
	}
	for _, c := range w.candidates {
		if c.listed != s.stamp && !c.chosen && !c.taken && s.mayUse(c) && s.take(c) {
			s.count(c, -1)
			c.rank = 0
			s.list(c)
		}
	}
}
