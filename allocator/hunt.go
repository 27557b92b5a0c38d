package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/internal/sharetree"
)

// A memo is how far the search for one kind of task has got in a round. Each
// claim makes the next harder, so what has failed once is not tried again.
type memo struct {
	surplus int
	free    *capacity.Cursor[agent]
	// roomy is an index into the roomy list of the plan that last used the memo.
	roomy int
	plan  *plan

	painful, painless hunt
}

// A hunt is the part of a memo that concerns victims.
type hunt struct {
	skip   map[*queue]int
	failed map[*agent]bool
}

func (p *plan) memoFor(r *request) *memo {
	m := p.memo
	if m == nil {
		if m = p.memos[r]; m == nil {
			if m = new(memo); p.memos == nil {
				p.memos = map[*request]*memo{}
			}
			p.memos[r] = m
		}
	}
	if m.plan != p {
		m.plan, m.roomy = p, 0
	}
	return m
}

// admits reports whether the present request may go to an agent, space aside.
func (p *plan) admits(ag *agent) bool {
	if ag.Overcommitted() || p.excludes(ag, &p.who).stands() {
		return false
	}
	return len(p.barred) == 0 || p.who.request.tie() == nil || !slices.ContainsFunc(p.barred, func(d domain) bool {
		value, _ := ag.Domain(d.attribute)
		return value == d.value
	})
}

// fitIn returns what a task of the present request would take of some room, or nil.
func (p *plan) fitIn(room *space, ag *agent) *bundle {
	b := p.carve(room, ag, p.who.request)
	if b == nil || ag.filters.Blocks(&p.who.client.filters, b.Resources) != nil {
		return nil
	}
	return b
}

// placeFree books a spot that needs no further victim.
func (p *plan) placeFree(r *request) bool {
	p.who.request = r
	m := p.memoFor(r)
	var found *spot
	fits := func(ag *agent) bool {
		if b := p.fitIn(p.future(ag), ag); b != nil && p.admits(ag) {
			found = &spot{r, ag, b}
		}
		return found != nil
	}
	for m.roomy < len(p.roomy) && !fits(p.roomy[m.roomy]) {
		m.roomy++
	}
	if found == nil && p.firstFor(r.shape) != nil {
		if m.free == nil {
			m.free = new(capacity.Cursor[agent])
			m.free.CopyFrom(&r.shape.cursor)
		}
		// The cursor may ask about several agents, but asks last about the one that it returns.
		ag := p.index.First(m.free, r.shape.bundle.Scalars, func(ag *agent) bool { found = nil; return r.shape.mayFit(ag) && fits(ag) })
		if ag == nil {
			found = nil
		}
	}
	for surplus := p.surplus(); found == nil && m.surplus < len(surplus) && !fits(surplus[m.surplus]); {
		m.surplus++
	}
	if found != nil {
		p.book(found)
	}
	return found != nil
}

func (a *Allocator) surplus() []*agent {
	if pl := &a.planning; !pl.surveyed {
		pl.surveyed, pl.surplus = true, collect(&a.claims.outlooks)
		slices.SortFunc(pl.surplus, func(x, y *agent) int { return cmp.Compare(x.seq, y.seq) })
	}
	return a.planning.surplus
}

// noteSurplus lets later plans know of the room that a plan may leave over.
func (a *Allocator) noteSurplus(p *plan) {
	for _, ag := range p.roomy {
		if c := p.changes[ag]; !c.noted && !c.spent.Contains(&c.gained) {
			c.noted, a.planning.surplus = true, append(a.planning.surplus, ag)
		}
	}
}

// candidates visits the victims that the plan could take next: in the reverse
// of DRF order, and each client's cheapest first. If visit calls a victim
// useless, and all before it were too, the hunt passes it over from then on.
func (p *plan) candidates(h *hunt, visit func(*victim) (useless, more bool)) {
	through := func(q *queue) bool {
		for q.head < len(q.victims) && q.victims[q.head].claim != nil {
			q.head++
		}
		start := max(q.head, h.skip[q])
		skip, more := start, true
		for i := start; i < len(q.victims) && more; i++ {
			useless := true
			if v := q.victims[i]; v.claim == nil && !v.chosen {
				useless, more = visit(v)
				p.planning.effort++
			}
			if useless && skip == i {
				skip++
			}
		}
		if skip > start {
			if h.skip == nil {
				h.skip = map[*queue]int{}
			}
			h.skip[q] = skip
		}
		return more
	}
	if p.painless {
		through(p.painlessQueue())
		return
	}
	own := p.who.client
	p.ledger.Later.Shares.DescendAround(own.Later.Share, laneHolding, p.worth, func(c *client) bool {
		return c.role == own.role && !p.settings.reclaim.ByPriority || through(p.queueOf(c))
	})
}

// opens reports whether a victim may be the first of a plan's on an agent.
// In a painless plan the claimant has shown its right already.
func (p *plan) opens(v *victim) bool {
	if p.painless {
		return p.take(v)
	}
	return p.takeLawfully(v)
}

// makeRoom takes victims until quota allows the claimant, and reports whether it does.
func (p *plan) makeRoom() bool {
	lacking := p.shortfall()
	if lacking == 0 {
		return true
	}
	if !p.withinCeiling() {
		return false
	}
	p.candidates(new(hunt), func(v *victim) (useless, more bool) {
		if !v.sum.Unreserved.Overlaps(p.pledged.Unreserved) || !p.opens(v) {
			return true, true
		}
		// A role that is past its limit gains no room from its first victims.
		if now := p.shortfall(); now < lacking || p.relievesLimit(v) {
			p.add(v)
			lacking = now
		} else {
			p.count(v, -1)
		}
		return true, lacking > 0
	})
	return lacking == 0
}

func (p *plan) withinCeiling() bool {
	for i, amount := range p.pledged.Unreserved {
		if amount > p.ledger.Later.Roles.Ceiling(p.who.client.Later.Quota, i) {
			return false
		}
	}
	return true
}

// relievesLimit reports whether a victim counts against a limit that the claimant still passes.
func (p *plan) relievesLimit(v *victim) bool {
	for n := p.who.client.Later.Quota.Parent; !n.IsRoot(); n = n.Parent {
		if v.client.Later.Quota.Within(n) && n.Overrun().Overlaps(v.sum.Unreserved) {
			return true
		}
	}
	return false
}

// A trial is a way to clear a spot on one agent.
type trial struct {
	spot    spot
	victims []*victim
	toll
}

// A toll is how much some victims hurt.
type toll struct {
	// giver is the last in the reverse of DRF order that loses work, or nil.
	giver    *client
	priority int
	cost     float64
}

func tollOf(victims ...*victim) (t toll) {
	for _, v := range victims {
		if v.painless() {
			continue
		}
		if t.giver == nil || v.priority > t.priority {
			t.priority = v.priority
		}
		if t.giver == nil || givesBefore(t.giver, v.client) {
			t.giver = v.client
		}
		t.cost += v.cost
	}
	return t
}

func givesBefore(x, y *client) bool { return x != y && sharetree.Before(y.Later.Share, x.Later.Share) }

func (t toll) below(o toll) bool {
	switch {
	case t.giver == nil || o.giver == nil:
		return o.giver != nil
	case t.giver != o.giver:
		return givesBefore(t.giver, o.giver)
	case t.priority != o.priority:
		return t.priority < o.priority
	}
	return t.cost < o.cost
}

// maxTrials bounds the agents that are tried for a cheaper plan once one is known.
const maxTrials = 64

// placeByTaking books the spot that hurts least to clear. Each agent is tried on
// its own, when the walk first meets a victim on it. No later agent can do
// better once the next victim alone hurts as much as the best plan.
func (p *plan) placeByTaking(r *request) bool {
	p.who.request = r
	h := &p.memoFor(r).painful
	if p.painless {
		h = &p.memoFor(r).painless
	}
	var best *trial
	tried := map[*agent]bool{}
	p.candidates(h, func(v *victim) (useless, more bool) {
		if best != nil && (len(tried) >= maxTrials || !tollOf(v).below(best.toll)) {
			return false, false
		}
		useless = true
		for t := range p.trials(v, h, tried) {
			if useless = false; best == nil || t.below(best.toll) {
				best = t
			}
		}
		return useless && best == nil, best == nil || tollOf(v).below(best.toll)
	})
	if best == nil {
		return false
	}
	for _, v := range best.victims {
		p.count(v, 1)
		p.add(v)
	}
	p.book(&best.spot)
	return true
}
