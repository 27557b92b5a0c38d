package fit

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
)

// find returns the agent for one task and what it takes there, or nil.
func (fd *Finder) find(who *cluster.Applicant) (*cluster.Agent, *ledger.Bundle) {
	if ag, b, sure := fd.findLeastFragmenting(who); sure {
		return ag, b
	}
	ag, b := fd.firstChoice(who)
	if ag != nil && who.Request.FailedOn(ag) > 0 {
		return fd.elsewhere(who)
	}
	return ag, b
}

func (fd *Finder) firstChoice(who *cluster.Applicant) (*cluster.Agent, *ledger.Bundle) {
	s := who.Request.Shape
	ag := fd.FirstFor(s)
	if ag == nil {
		return nil, nil
	}
	if fd.Hooks.Score != nil || fd.Pinned(s) {
		return fd.bestOf(fd.agentsFor(s), who)
	}
	if b, _ := fd.TakeFree(ag, who); b != nil && !ag.Restrictions.Discourages(s.Tolerations) {
		return ag, b
	}
	return fd.findFurther(who)
}

func (fd *Finder) findFurther(who *cluster.Applicant) (ag *cluster.Agent, b *ledger.Bundle) {
	s, c := who.Request.Shape, fd.cursorsOf(who)
	fits := func(ag *cluster.Agent) bool {
		b = nil
		if s.MayFit(ag) {
			b, _ = fd.TakeFree(ag, who)
		}
		return b != nil
	}
	ag = fd.Index.First(&c.All, s.Bundle.Scalars, fits)
	if first, taken := ag, b; ag != nil && ag.Restrictions.Discourages(s.Tolerations) {
		ag = fd.Index.First(&c.Liked, s.Bundle.Scalars, func(ag *cluster.Agent) bool { return !ag.Restrictions.Discourages(s.Tolerations) && fits(ag) })
		if ag == nil {
			ag, b = first, taken
		}
	}
	if who.QuotaBound != nil {
		c.Pass = fd.Pass
	}
	return ag, b
}

// cursorsOf returns the applicant's cursors, started afresh if they no longer hold.
func (fd *Finder) cursorsOf(who *cluster.Applicant) *cluster.Cursors {
	r := who.Request
	home := &r.Cursors
	if k := who.Job.Class; k != nil && k.Own == nil {
		home = &k.Cursors
	}
	now := cluster.Outset{Loosened: fd.CursorEpoch() + r.Loosenings(), Coverage: who.Coverage, Duration: int64(who.Duration)}
	c := *home
	if c != nil && c.Valid == now && (c.Pass == 0 || c.Pass == fd.Pass) {
		return c
	}
	if c == nil {
		c = new(cluster.Cursors)
		*home = c
	}
	c.All.CopyFrom(&r.Shape.Cursor)
	c.Liked.CopyFrom(&r.Shape.Cursor)
	c.Valid, c.Pass = now, 0
	return c
}

// bestOf picks among agents that are in packing order: one that the task does
// not mind, then the highest score.
func (fd *Finder) bestOf(agents []*cluster.Agent, who *cluster.Applicant) (best *cluster.Agent, taken *ledger.Bundle) {
	s := who.Request.Shape
	var bestScore int64
	var bestAversion int
	for _, ag := range agents {
		aversion := who.Request.Aversion(ag)
		if best != nil && aversion > bestAversion || !s.MayFit(ag) {
			continue
		}
		b, _ := fd.TakeFree(ag, who)
		if b == nil {
			continue
		}
		var score int64
		var bar Obstacle
		if fd.Hooks.Score != nil {
			score, bar = fd.Hooks.Score(ag, who.Request)
		}
		if !bar.Blocks() && (best == nil || aversion < bestAversion || score > bestScore) {
			best, taken, bestScore, bestAversion = ag, b, score, aversion
		}
		if best != nil && bestAversion == 0 && fd.Hooks.Score == nil {
			break
		}
	}
	return best, taken
}

// Domains splits agents by their value of an attribute, in order of first appearance.
func Domains[T any](items []T, agentOf func(T) *cluster.Agent, attribute string) [][]T {
	var split [][]T
	index := map[string]int{}
	for _, item := range items {
		name, ok := agentOf(item).Domain(attribute)
		if !ok {
			continue
		}
		i, seen := index[name]
		if !seen {
			i, index[name], split = len(split), len(split), append(split, nil)
		}
		split[i] = append(split[i], item)
	}
	return split
}

func Itself(ag *cluster.Agent) *cluster.Agent { return ag }

// FirstFor returns the first agent that a shape may fit, for someone, or nil.
func (fd *Finder) FirstFor(s *cluster.Shape) *cluster.Agent {
	if !fd.Pinned(s) {
		return fd.Index.First(&s.Cursor, s.Bundle.Scalars, s.MayFit)
	}
	if agents := fd.agentsFor(s); len(agents) > 0 {
		return agents[0]
	}
	return nil
}

// maxPinned is the most agents that are quicker to look at than to search for.
const maxPinned = 32

// Pinned reports whether a shape's constraints confine it to a few agents.
func (fd *Finder) Pinned(s *cluster.Shape) bool {
	return s.Anchors != nil && fd.AnchoredTo(s.Anchors) <= maxPinned
}

// agentsFor returns, in packing order, the agents that a shape may fit.
func (fd *Finder) agentsFor(s *cluster.Shape) (agents []*cluster.Agent) {
	collect := func(ag *cluster.Agent) bool {
		if s.MayFit(ag) {
			agents = append(agents, ag)
		}
		return true
	}
	if !fd.Pinned(s) {
		fd.Index.Ascend(s.Bundle.Scalars, collect)
		return agents
	}
	for _, l := range s.Anchors {
		for ag := range fd.Labelled(l) {
			collect(ag)
		}
	}
	slices.SortFunc(agents, func(x, y *cluster.Agent) int { return fd.Index.Compare(&x.Entry, &y.Entry) })
	return slices.Compact(agents)
}
