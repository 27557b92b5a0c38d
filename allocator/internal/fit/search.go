package fit

import (
	"cmp"
	"math"

	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
)

// TakeFree returns what a task would get of an agent's free resources, or why it
// gets none. The caller has asked [Finder.Affordable].
func (fd *Finder) TakeFree(ag *cluster.Agent, who *cluster.Applicant) (*ledger.Bundle, Obstacle) {
	r, c := who.Request, who.Client
	room := fd.Usable(ag, who)
	switch obstacle := fd.Check(ag, who, room); {
	case obstacle.Kind == ByCapacity && room != &ag.Free && fd.Fits(&ag.Free, ag, r):
		return nil, Obstacle{Kind: ByHold}
	case obstacle.Blocks():
		return nil, obstacle
	}
	b := fd.Carve(room, ag, r)
	if fd.Unbounded(c) {
		return b, Obstacle{}
	}
	// Reservations, mount disks and closed agents make quota depend on the agent.
	closedMatters := fd.ClosedMatters(b.Unreserved)
	if closedMatters || b != r.Shape.Bundle || who.Job.Size > 1 || c.HasReservations() {
		who.OnClosed = closedMatters && fd.Closed(ag)
		limit, over := fd.Exceeds(c, b.Unreserved, who)
		who.OnClosed = false
		if over {
			who.QuotaBound = new(limit)
			return nil, Obstacle{KindOf(limit), fd.Ledger.Names.Name(limit.Resource)}
		}
	}
	return b, Obstacle{}
}

// find returns the agent for one task and what it takes there, or nil.
func (fd *Finder) find(who *cluster.Applicant) (*cluster.Agent, *ledger.Bundle) {
	if fd.Cornered(who) {
		return nil, nil
	}
	if ag, b, sure := fd.findLeastFragmenting(who); sure {
		return ag, b
	}
	s := who.Request.Shape
	ag := fd.FirstFor(s)
	if ag == nil {
		return nil, nil
	}
	if fd.Hooks.Score != nil || fd.Pinned(s) {
		return fd.bestOf(fd.AgentsFor(s), who)
	}
	if b, _ := fd.TakeFree(ag, who); b != nil && fd.Reluctance(ag, who) == 0 {
		return ag, b
	}
	if who.Request.Failures != nil {
		return fd.bestOf(fd.AgentsFor(s), who) // where it failed is no part of what a cursor assumes
	}
	return fd.findFurther(who)
}

// findFurther is find for a task that the first agent of its shape does not suit.
func (fd *Finder) findFurther(who *cluster.Applicant) (*cluster.Agent, *ledger.Bundle) {
	s, c := who.Request.Shape, fd.cursorsOf(who)
	bound := math.MaxInt
	fits := func(ag *cluster.Agent) bool {
		if !ag.FreeScalars.Covers(s.Bundle.Scalars) || bound != math.MaxInt && fd.Reluctance(ag, who) >= bound {
			return false
		}
		b, _ := fd.TakeFree(ag, who)
		return b != nil
	}
	var best *cluster.Agent
	for cursor := &c.All; ; cursor = liked(c, bound) {
		ag := fd.Index.First(cursor, s.Query(), fits)
		if ag == nil {
			break
		}
		best, bound = ag, fd.Reluctance(ag, who)
		if bound == 0 {
			break
		}
	}
	if who.QuotaBound != nil {
		c.Pass = fd.Pass
	}
	if best == nil {
		return nil, nil
	}
	b, _ := fd.TakeFree(best, who)
	return best, b
}

// liked returns the cursor over the agents that cause less reluctance than a bound.
func liked(c *cluster.Cursors, bound int) *capacity.Cursor[cluster.Agent] {
	if c.Liked == nil {
		c.Liked = map[int]*capacity.Cursor[cluster.Agent]{}
	}
	if c.Liked[bound] == nil {
		c.Liked[bound] = new(capacity.Cursor[cluster.Agent])
	}
	return c.Liked[bound]
}

// cursorsOf returns the applicant's cursors, started afresh if they no longer hold.
func (fd *Finder) cursorsOf(who *cluster.Applicant) *cluster.Cursors {
	home := &who.Request.Fit
	if k := who.Job.Class; k != nil && k.Own == nil {
		home = &k.Fit
	}
	now := cluster.Outset{
		Loosened: fd.CursorEpoch() + fd.loosenings(who), Coverage: who.Coverage,
		Duration: who.Duration, Expected: who.Expected, Priority: who.Job.Priority, Relaxed: fd.relaxed(who),
	}
	c := home.Cursors
	if c != nil && c.Valid == now && (c.Pass == 0 || c.Pass == fd.Pass) {
		return c
	}
	if c == nil {
		c = new(cluster.Cursors)
		home.Cursors = c
	}
	c.All.CopyFrom(&who.Request.Shape.Cursor)
	c.Liked, c.Valid, c.Pass = nil, now, 0
	return c
}

// bestOf picks the agent with the least reluctance, then the highest score, and
// then the first in packing order.
func (fd *Finder) bestOf(agents []*cluster.Agent, who *cluster.Applicant) (best *cluster.Agent, taken *ledger.Bundle) {
	var least Cost
	for _, ag := range agents {
		cost, b := fd.quoteFree(ag, who)
		if b != nil && (best == nil || cmp.Or(cost.Compare(least), fd.Index.Compare(&ag.Entry, &best.Entry)) < 0) {
			best, taken, least = ag, b, cost
		}
	}
	return best, taken
}

// quoteFree is [Finder.TakeFree] that also says how little the task likes the agent.
func (fd *Finder) quoteFree(ag *cluster.Agent, who *cluster.Applicant) (cost Cost, b *ledger.Bundle) {
	if b, _ = fd.TakeFree(ag, who); b == nil {
		return cost, nil
	}
	cost.Worst[0] = int64(fd.Reluctance(ag, who))
	if fd.Hooks.Score == nil {
		return cost, b
	}
	score, obstacle := fd.Hooks.Score(ag, who.Request)
	if obstacle.Blocks() {
		return cost, nil
	}
	const aboveAnyScore = 1 << 40 // a cost is never below zero
	cost.Sum = float64(aboveAnyScore - score)
	return cost, b
}
