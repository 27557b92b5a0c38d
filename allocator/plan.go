package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/vec"
)

// A plan is spots for a claimant, and the victims that clear them. While it is
// being made it is counted in the later books; when it is handed over it is not,
// so that planning changes nothing.
type plan struct {
	*Allocator
	who     seeker
	spots   []*spot
	victims []*victim

	// painless confines it to victims that lose no work.
	painless bool
	// before, unless 0, hides the claims from that seq on.
	before uint64
	// barred are domains in which its tied tasks have already failed to fit.
	barred []domain

	pledged      ledger.Bundle // the claimant's part in the later books
	noticed      vec.V
	newlyNoticed map[*framework]int
	changes      map[*agent]*change
	// roomy lists the agents that it has made room on. It only grows.
	roomy []*agent
	memos map[*request]*memo
	memo  *memo // of the class, for a single task

	objections objection
	oldestWin  uint64 // of the victims that were safe for having won their place
}

type domain struct{ attribute, value string }

// maxDomains bounds the domains that a claim for tied tasks tries.
const maxDomains = 32

// planFor returns a plan for a job, or nil and the oldest win that was in its way.
// The class, which may be nil, remembers what has been tried for jobs like it.
func (a *Allocator) planFor(j *job, k *class) (p *plan, oldestWin uint64) {
	if a.beyondReach(j.wanted[0].shape.bundle.Scalars) {
		return nil, 0
	}
	p = a.bestPlan(j, k)
	if len(p.spots) == 0 {
		return nil, p.oldestWin
	}
	return p, 0
}

// bestPlan returns a plan without spots if there is none.
func (a *Allocator) bestPlan(j *job, k *class) *plan {
	p := a.searchPlan(j, k, false)
	if !slices.ContainsFunc(p.victims, func(v *victim) bool { return !v.painless() }) {
		return p
	}
	// Having the right to evict, it may as well wait for what ends by itself.
	if q := a.painlessQueue(); q.head < len(q.victims) {
		if gentle := a.searchPlan(j, k, true); len(gentle.spots) > 0 {
			return gentle
		}
	}
	return p
}

func (a *Allocator) searchPlan(j *job, k *class, painless bool) *plan {
	var barred []domain
	for {
		p := a.newPlan(j)
		p.painless, p.barred = painless, barred
		if k != nil && j.size == 1 {
			if k.memo == nil {
				k.memo = new(memo)
			}
			p.memo = k.memo
		}
		ties := j.ties()
		found := p.search()
		failed, tied := p.firstDomain(ties)
		if p.finish(found); found || !tied || len(barred) == maxDomains {
			return p
		}
		barred = append(barred, failed)
	}
}

// ties returns the attribute by which each tied member picks a domain.
func (j *job) ties() (ties map[*request]string) {
	for _, r := range j.wanted {
		if tie := r.tie(); tie != nil && j.size > 1 {
			if ties == nil {
				ties = map[*request]string{}
			}
			ties[r] = tie.Attribute
		}
	}
	return ties
}

func (p *plan) firstDomain(ties map[*request]string) (domain, bool) {
	for _, s := range p.spots {
		if attribute, tied := ties[s.request]; tied {
			value, _ := s.agent.Domain(attribute)
			return domain{attribute, value}, true
		}
	}
	return domain{}, false
}

func (a *Allocator) newPlan(j *job) *plan {
	p := &plan{Allocator: a, who: a.seeker(j)}
	if len(a.hooks.reclaim) > 0 {
		p.newlyNoticed = map[*framework]int{}
	}
	p.pledge(&bundle{Scalars: j.uses, Unreserved: j.extra}, 1)
	return p
}

func (p *plan) pledge(b *bundle, sign int64) {
	p.ledger.Pledge(&p.who.client.Account, b, sign)
	p.pledged.Scalars.Add(b.Scalars, sign)
	p.pledged.Unreserved.Add(b.Unreserved, sign)
}

// finish takes the plan out of the books, and empties it unless it was found.
func (p *plan) finish(found bool) {
	for _, v := range p.victims {
		if found && v.judged() {
			v.cause = cmp.Or(p.reason(v), v.cause)
		} else if found && !v.awaited {
			v.cause = cmp.Or(v.cause, p.reason(v), CauseGangBroken) // it is going anyway
		}
	}
	for _, v := range p.victims {
		p.count(v, -1)
	}
	for _, s := range p.spots {
		p.dwell(s.agent, s.request, s.request.spec.Labels, -1)
	}
	if p.ledger.Pledge(&p.who.client.Account, &p.pledged, -1); !found {
		p.spots, p.victims = nil, nil
	}
}

func (p *plan) search() bool {
	j := p.who.job
	// Room under limits comes first, since its victims may free agents too. With
	// reservations, how much is needed is known only once the spots are.
	if p.index.Exceeds(j.wanted[0].shape.bundle.Scalars) || !p.ledger.Total.Covers(j.uses) ||
		!p.who.client.hasReservations() && !p.makeRoom() {
		return false
	}
	for _, r := range p.hardestFirst(j) {
		for range j.count(r) {
			if !p.placeFree(r) && !p.placeByTaking(r) {
				return false
			}
		}
	}
	if !p.makeRoom() {
		return false
	}
	p.prune()
	// With no victim and no other claim to wait for, it is for the pass to serve.
	return p.lawful(p.victims) && len(p.victims)+p.claims.all.Len() > 0
}
