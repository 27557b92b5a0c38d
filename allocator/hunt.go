package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/capacity"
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
		m = p.memos[r]
		if m == nil {
			m = new(memo)
			if p.memos == nil {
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
