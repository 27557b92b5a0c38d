package reclaim

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/vec"
)

// A Plan is spots for a claimant, and the victims that clear them. While it is
// being made it is counted in the later books; when it is handed over it is not,
// so that planning changes nothing.
type Plan struct {
	*Planner
	Who     cluster.Applicant
	Spots   []*cluster.Spot
	Victims []*cluster.Victim

	// painless confines it to victims that lose no work.
	painless bool
	// before, unless 0, hides the claims from that seq on.
	before uint64
	// barred are domains in which its tied tasks have already failed to fit.
	barred []domain

	pledged      ledger.Bundle // the claimant's part in the later books
	noticed      vec.V
	newlyNoticed map[*cluster.Framework]int
	changes      map[*cluster.Agent]*change
	// roomy lists the agents that it has made room on. It only grows.
	roomy []*cluster.Agent
	memos map[*cluster.Request]*searchProgress
	memo  *searchProgress // of the class, for a single task

	Objections cluster.Objection
	oldestWin  uint64 // of the victims that were safe for having won their place
}

type domain struct{ attribute, value string }

// maxDomains bounds the domains that a claim for tied tasks tries.
const maxDomains = 32

// PlanFor returns a plan for a job, or nil and the oldest win that was in its way.
// The class, which may be nil, remembers what has been tried for jobs like it.
func (pr *Planner) PlanFor(j *cluster.Job, k *cluster.Class) (p *Plan, oldestWin uint64) {
	if pr.beyondReach(j.Wanted[0].Shape.Bundle.Scalars) {
		return nil, 0
	}
	p = pr.BestPlan(j, k)
	if len(p.Spots) == 0 {
		return nil, p.oldestWin
	}
	return p, 0
}

// BestPlan returns a plan without spots if there is none.
func (pr *Planner) BestPlan(j *cluster.Job, k *cluster.Class) *Plan {
	p := pr.searchPlan(j, k, false)
	if !slices.ContainsFunc(p.Victims, func(v *cluster.Victim) bool { return !v.Painless() }) {
		return p
	}
	// Having the right to evict, it may as well wait for what ends by itself.
	if q := pr.painlessQueue(); q.head < len(q.victims) {
		if gentle := pr.searchPlan(j, k, true); len(gentle.Spots) > 0 {
			return gentle
		}
	}
	return p
}

func (pr *Planner) searchPlan(j *cluster.Job, k *cluster.Class, painless bool) *Plan {
	var barred []domain
	for {
		p := pr.NewPlan(j)
		p.painless, p.barred = painless, barred
		if k != nil && j.Size == 1 {
			if pr.Planning.Memos[k] == nil {
				pr.Planning.Memos[k] = new(searchProgress)
			}
			p.memo = pr.Planning.Memos[k]
		}
		ties := tiesOf(j)
		found := p.search()
		failed, tied := p.firstDomain(ties)
		if p.finish(found); found || !tied || len(barred) == maxDomains {
			return p
		}
		barred = append(barred, failed)
	}
}

// tiesOf returns the attribute by which each tied member picks a domain.
func tiesOf(j *cluster.Job) (ties map[*cluster.Request]string) {
	for _, r := range j.Wanted {
		if tie := r.Tie(); tie != nil && j.Size > 1 {
			if ties == nil {
				ties = map[*cluster.Request]string{}
			}
			ties[r] = tie.Attribute
		}
	}
	return ties
}

func (p *Plan) firstDomain(ties map[*cluster.Request]string) (domain, bool) {
	for _, s := range p.Spots {
		if attribute, tied := ties[s.Request]; tied {
			value, _ := s.Agent.Domain(attribute)
			return domain{attribute, value}, true
		}
	}
	return domain{}, false
}

func (pr *Planner) NewPlan(j *cluster.Job) *Plan {
	p := &Plan{Planner: pr, Who: pr.fit.Applicant(j)}
	if pr.price != nil {
		p.newlyNoticed = map[*cluster.Framework]int{}
	}
	p.pledge(&ledger.Bundle{Scalars: j.Uses, Unreserved: j.Extra}, 1)
	return p
}

func (p *Plan) pledge(b *ledger.Bundle, sign int64) {
	p.Ledger.Pledge(&p.Who.Client.Account, b, sign)
	p.pledged.Scalars.Add(b.Scalars, sign)
	p.pledged.Unreserved.Add(b.Unreserved, sign)
}

// finish takes the plan out of the books, and empties it unless it was found.
func (p *Plan) finish(found bool) {
	for _, v := range p.Victims {
		if found && v.Judged() {
			v.Cause = cmp.Or(p.reason(v), v.Cause)
		} else if found && !v.Awaited {
			v.Cause = cmp.Or(v.Cause, p.reason(v), cluster.CauseGangBroken) // it is going anyway
		}
	}
	for _, v := range p.Victims {
		p.count(v, -1)
	}
	for _, s := range p.Spots {
		p.TryNeighbor(s.Agent, s.Request, s.Request.Spec.Labels, -1)
	}
	if p.Ledger.Pledge(&p.Who.Client.Account, &p.pledged, -1); !found {
		p.Spots, p.Victims = nil, nil
	}
}

func (p *Plan) search() bool {
	j := p.Who.Job
	// Room under limits comes first, since its victims may free agents too. With
	// reservations, how much is needed is known only once the spots are.
	if p.Index.Exceeds(j.Wanted[0].Shape.Bundle.Scalars) || !p.Ledger.Total.Covers(j.Uses) ||
		!p.Who.Client.HasReservations() && !p.makeRoom() {
		return false
	}
	for _, r := range p.fit.HardestFirst(j) {
		for range j.Count(r) {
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
	return p.lawful(p.Victims) && len(p.Victims)+p.Claims.All.Len() > 0
}
