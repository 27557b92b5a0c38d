package reclaim

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
)

// A searchProgress is how far the search for one kind of task has got in a round. Each
// claim makes the next harder, so what has failed once is not tried again.
type searchProgress struct {
	surplus int
	free    *capacity.Cursor[cluster.Agent]
	// roomy is an index into the roomy list of the plan that last used the memo.
	roomy int
	plan  *Plan

	painful, painless victimProgress
}

// A victimProgress is the part of a memo that concerns victims.
type victimProgress struct {
	skip   map[*victimList]int
	failed map[*cluster.Agent]bool
}

func (p *Plan) memoFor(r *cluster.Request) *searchProgress {
	m := p.memo
	if m == nil {
		m = p.memos[r]
		if m == nil {
			m = new(searchProgress)
			if p.memos == nil {
				p.memos = map[*cluster.Request]*searchProgress{}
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
func (p *Plan) admits(ag *cluster.Agent) bool {
	if ag.Overcommitted() || p.fit.Excludes(ag, &p.Who).Blocks() {
		return false
	}
	return len(p.barred) == 0 || p.Who.Request.Tie() == nil || !slices.ContainsFunc(p.barred, func(d domain) bool {
		value, _ := ag.Domain(d.attribute)
		return value == d.value
	})
}

// fitIn returns what a task of the present request would take of some room, or nil.
func (p *Plan) fitIn(room *ledger.Space, ag *cluster.Agent) *ledger.Bundle {
	b := p.fit.Carve(room, ag, p.Who.Request)
	if b == nil || ag.Filters.Blocks(&p.Who.Client.Filters, b.Resources) != nil {
		return nil
	}
	return b
}

// placeFree books a spot that needs no further victim.
func (p *Plan) placeFree(r *cluster.Request) bool {
	p.Who.Request = r
	m := p.memoFor(r)
	var found *cluster.Spot
	fits := func(ag *cluster.Agent) bool {
		if b := p.fitIn(p.future(ag), ag); b != nil && p.admits(ag) {
			found = &cluster.Spot{Request: r, Agent: ag, Need: b}
		}
		return found != nil
	}
	for m.roomy < len(p.roomy) && !fits(p.roomy[m.roomy]) {
		m.roomy++
	}
	if found == nil && p.fit.FirstFor(r.Shape) != nil {
		if m.free == nil {
			m.free = new(capacity.Cursor[cluster.Agent])
			m.free.CopyFrom(&r.Shape.Cursor)
		}
		// The cursor may ask about several agents, but asks last about the one that it returns.
		ag := p.Index.First(m.free, r.Shape.Bundle.Scalars, func(ag *cluster.Agent) bool { found = nil; return r.Shape.MayFit(ag) && fits(ag) })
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

func (pr *Planner) surplus() []*cluster.Agent {
	if pl := &pr.Planning; !pl.surveyed {
		pl.surveyed, pl.surplus = true, cluster.Collect(&pr.Claims.Agents)
		slices.SortFunc(pl.surplus, func(x, y *cluster.Agent) int { return cmp.Compare(x.Seq, y.Seq) })
	}
	return pr.Planning.surplus
}

// NoteSurplus lets later plans know of the room that a plan may leave over.
func (pr *Planner) NoteSurplus(p *Plan) {
	for _, ag := range p.roomy {
		if c := p.changes[ag]; !c.noted && !c.spent.Contains(&c.gained) {
			c.noted, pr.Planning.surplus = true, append(pr.Planning.surplus, ag)
		}
	}
}

// candidates visits the victims that the plan could take next: in the reverse
// of DRF order, and each client's cheapest first. If visit calls a victim
// useless, and all before it were too, the hunt passes it over from then on.
func (p *Plan) candidates(h *victimProgress, visit func(*cluster.Victim) (useless, more bool)) {
	through := func(q *victimList) bool {
		for q.head < len(q.victims) && q.victims[q.head].Claim != nil {
			q.head++
		}
		start := max(q.head, h.skip[q])
		skip, more := start, true
		for i := start; i < len(q.victims) && more; i++ {
			useless := true
			if v := q.victims[i]; v.Claim == nil && !v.Chosen {
				useless, more = visit(v)
				p.Planning.Effort++
			}
			if useless && skip == i {
				skip++
			}
		}
		if skip > start {
			if h.skip == nil {
				h.skip = map[*victimList]int{}
			}
			h.skip[q] = skip
		}
		return more
	}
	if p.painless {
		through(p.painlessQueue())
		return
	}
	own := p.Who.Client
	p.Ledger.Later.Shares.DescendAround(own.Later.Share, cluster.LaneHolding, p.worth, func(c *cluster.Client) bool {
		return c.Role == own.Role && !p.Settings.Reclaim.ByPriority || through(p.queueOf(c))
	})
}

// opens reports whether a victim may be the first of a plan's on an agent.
// In a painless plan the claimant has shown its right already.
func (p *Plan) opens(v *cluster.Victim) bool {
	if p.painless {
		return p.take(v)
	}
	return p.takeLawfully(v)
}
