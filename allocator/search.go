package allocator

import (
	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/internal/roletree"
)

// cursors continue a search past agents that suit a shape but not the seeker.
type cursors struct {
	// liked leaves out the agents that the seeker would rather avoid.
	liked, all capacity.Cursor[agent]
	valid      outset
	// pass, unless 0, is the only pass that they hold in, since quota had a say.
	pass uint64
}

// An outset is all that a search assumed, but for the agents themselves.
type outset struct {
	loosened uint64
	coverage roletree.Coverage
	duration int64
}

// find returns the agent for one task and what it takes there, or nil.
func (a *Allocator) find(who *seeker) (*agent, *bundle) {
	s := who.request.shape
	ag := a.firstFor(s)
	if ag == nil {
		return nil, nil
	}
	if len(a.hooks.score) > 0 || a.pinned(s) {
		return a.bestOf(a.agentsFor(s), who)
	}
	if b, _ := a.fit(ag, who); b != nil && !ag.upkeep.discourages(s.tolerations) {
		return ag, b
	}
	return a.findFurther(who)
}

func (a *Allocator) findFurther(who *seeker) (ag *agent, b *bundle) {
	s, c := who.request.shape, a.cursorsOf(who)
	fits := func(ag *agent) bool {
		b = nil
		if s.mayFit(ag) {
			b, _ = a.fit(ag, who)
		}
		return b != nil
	}
	ag = a.index.First(&c.all, s.bundle.Scalars, fits)
	if first, taken := ag, b; ag != nil && ag.upkeep.discourages(s.tolerations) {
		ag = a.index.First(&c.liked, s.bundle.Scalars, func(ag *agent) bool { return !ag.upkeep.discourages(s.tolerations) && fits(ag) })
		if ag == nil {
			ag, b = first, taken
		}
	}
	if who.ration != nil {
		c.pass = a.lineup.count
	}
	return ag, b
}

// cursorsOf returns the seeker's cursors, started afresh if they no longer hold.
func (a *Allocator) cursorsOf(who *seeker) *cursors {
	r := who.request
	home := &r.cursors
	if k := who.job.class; k != nil && k.own == nil {
		home = &k.cursors
	}
	now := outset{a.demand.loosened + r.loosenings(), who.coverage, int64(who.duration)}
	c := *home
	if c != nil && c.valid == now && (c.pass == 0 || c.pass == a.lineup.count) {
		return c
	}
	if c == nil {
		c = new(cursors)
		*home = c
	}
	c.all.CopyFrom(&r.shape.cursor)
	c.liked.CopyFrom(&r.shape.cursor)
	c.valid, c.pass = now, 0
	return c
}

// bestOf picks among agents that are in packing order: one that the task does
// not mind, then the highest score.
func (a *Allocator) bestOf(agents []*agent, who *seeker) (best *agent, taken *bundle) {
	s := who.request.shape
	var bestScore int64
	var bestShunned bool
	for _, ag := range agents {
		shunned := ag.upkeep.discourages(s.tolerations)
		if best != nil && shunned && !bestShunned || !s.mayFit(ag) {
			continue
		}
		b, _ := a.fit(ag, who)
		if b == nil {
			continue
		}
		score, bar := a.hookScore(ag, who.request)
		if !bar.stands() && (best == nil || bestShunned && !shunned || score > bestScore) {
			best, taken, bestScore, bestShunned = ag, b, score, shunned
		}
		if best != nil && !bestShunned && len(a.hooks.score) == 0 {
			break
		}
	}
	return best, taken
}

// domains splits agents by their value of an attribute, in order of first appearance.
func domains[T any](items []T, agentOf func(T) *agent, attribute string) [][]T {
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

func itself(ag *agent) *agent { return ag }
