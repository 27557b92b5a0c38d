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

// A change is what a plan does to one agent.
type change struct {
	gained, spent space
	spots         []*spot
	// settled says that the claim was there first, so that holds do not bar it.
	settled bool
	noted   bool // as surplus
}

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

// replanClaim returns a plan for a claim that has been lifted, with no other
// victims than some of these, or nil.
func (a *Allocator) replanClaim(c *claim, victims []*victim) *plan {
	return a.newPlan(c.job).resume(c, victims, true)
}

// replanAlone is replanClaim while younger claims are still in the books. It
// asks no reason again.
func (a *Allocator) replanAlone(c *claim, victims []*victim) *plan {
	a.beginPlanning()
	defer a.endPlanning()
	p := a.newPlan(c.job)
	p.before = c.seq
	return p.resume(c, victims, false)
}

func (p *plan) resume(c *claim, victims []*victim, judge bool) *plan {
	p.planning.surveyed = true // what other claims leave over may be a younger one's
	for _, v := range victims {
		if v.measure(); v.first == nil {
			continue
		}
		if !judge || !v.judged() {
			p.count(v, 1)
		} else if !p.takeLawfully(v) {
			continue
		}
		p.add(v)
	}
	found := p.who.client.eligible && p.reberth(c.berths) && !p.short()
	if found {
		p.prune()
		found = !judge || p.lawful(p.victims)
	}
	if p.finish(found); !found {
		return nil
	}
	return p
}

// reberth keeps the berths that will still do, and finds others for the rest.
func (p *plan) reberth(berths []*berth) bool {
	var moved []*request
	for _, b := range berths {
		p.who.request, p.change(b.agent).settled = b.request, true
		refused := b.agent.filters.Blocks(&p.who.client.filters, b.need.Resources) != nil
		if !refused && !p.excludes(b.agent, &p.who).stands() && p.future(b.agent).Contains(&b.need.Space) {
			p.book(&spot{b.request, b.agent, b.need})
		} else {
			moved = append(moved, b.request)
		}
	}
	return !slices.ContainsFunc(moved, func(r *request) bool { return !p.placeFree(r) })
}

func (p *plan) change(ag *agent) *change {
	c := p.changes[ag]
	if c == nil {
		if c = new(change); p.changes == nil {
			p.changes = map[*agent]*change{}
		}
		p.changes[ag] = c
	}
	return c
}

// add makes a victim that has been counted part of the plan.
func (p *plan) add(v *victim) {
	p.victims = append(p.victims, v)
	p.gain(v)
}

func (p *plan) gain(v *victim) {
	for ag, held := range v.portions() {
		p.change(ag).gained.Add(held)
		p.roomy = append(p.roomy, ag)
	}
}

func (p *plan) book(s *spot) {
	p.spots = append(p.spots, s)
	p.occupy(s)
}

func (p *plan) occupy(s *spot) {
	c := p.change(s.agent)
	c.spots = append(c.spots, s)
	c.spent.Add(&s.need.Space)
	p.weigh(s, 1)
}

// vacate undoes occupy for the last spot on an agent.
func (p *plan) vacate(ag *agent) *spot {
	c := p.changes[ag]
	s := c.spots[len(c.spots)-1]
	c.spots = c.spots[:len(c.spots)-1]
	c.spent.Sub(&s.need.Space)
	p.weigh(s, -1)
	p.roomy = append(p.roomy, ag)
	return s
}

// weigh counts a spot among neighbours, and pledges what it really takes in place of its shape.
func (p *plan) weigh(s *spot, sign int) {
	p.dwell(s.agent, s.request, s.request.spec.Labels, sign)
	if shape := s.request.shape.bundle; s.need != shape {
		p.pledge(shape, int64(-sign))
		p.pledge(s.need, int64(sign))
	}
}

// gross returns, in scratch memory, what the plan has to spend on an agent once
// its own victims and those of older claims have left.
func (p *plan) gross(ag *agent) *space {
	room, c := &p.scratch.future, p.changes[ag]
	if room.Set(&ag.Free); ag.Overcommitted() {
		return room
	}
	if p.unheld(room, ag, &p.who); c != nil {
		room.Add(&c.gained)
	}
	if o := ag.outlook; o != nil && p.before == 0 {
		room.Add(&o.leaving)
		room.Sub(&o.unmet)
	} else if o != nil {
		p.addOlder(room, ag)
	}
	for _, held := range ag.held {
		if (c == nil || !c.settled) && p.bars(held.hold, &p.who) {
			// It must leave the hold a place on the agent.
			beside := &p.scratch.usable
			beside.Set(&ag.Total.Space)
			beside.Sub(&held.need)
			room.Limit(beside)
		}
	}
	return room
}

// addOlder adds what the claims before the plan's own will leave over on an agent.
func (p *plan) addOlder(room *space, ag *agent) {
	for t := range ag.tasks.All() {
		if t.victim != nil && t.victim.claim.seq < p.before {
			room.Add(&t.bundle.Space)
		}
	}
	for _, b := range ag.outlook.berths[:ag.outlook.from(p.before)] {
		room.Sub(p.missing(b))
	}
}

// future returns what is left of gross after the plan's spots.
func (p *plan) future(ag *agent) *space {
	room := p.gross(ag)
	if c := p.changes[ag]; c != nil {
		room.Sub(&c.spent)
	}
	return room
}

// short reports whether quota would keep the claimant from what it has pledged.
func (p *plan) short() bool { return p.shortfall() > 0 }

// shortfall returns the size of the room that the claimant lacks under quota.
func (p *plan) shortfall() (size uint64) {
	c := p.who.client
	if len(p.hooks.quota) == 0 && p.ledger.Later.Roles.Unbounded(c.Later.Quota) {
		return 0
	}
	p.ledger.Pledge(&c.Account, &p.pledged, -1)
	for i, amount := range p.pledged.Unreserved {
		if amount > 0 {
			b := p.hookRoom(c, c.Later, i)
			b.tighten(p.ledger.Later, c.Later, nil)
			size += uint64(max(0, amount-b.room))
		}
	}
	p.ledger.Pledge(&c.Account, &p.pledged, 1)
	return size
}

// prune spares every victim that the claimant fits without, the last taken first.
func (p *plan) prune() {
	kept := len(p.victims)
	for _, v := range slices.Backward(p.victims) {
		if v.sunk() || !p.spare(v) {
			kept--
			p.victims[kept] = v
		}
	}
	p.victims = p.victims[kept:]
}

// spare drops a victim if the spots that it cleared can go elsewhere.
func (p *plan) spare(v *victim) bool {
	var moved []*spot
	p.count(v, -1)
	for ag, held := range v.portions() {
		c := p.changes[ag]
		c.gained.Sub(held)
		for len(c.spots) > 0 && !p.gross(ag).Contains(&c.spent) {
			moved = append(moved, p.vacate(ag))
		}
	}
	before := len(p.spots)
	fits := !slices.ContainsFunc(moved, func(s *spot) bool { return !p.placeFree(s.request) }) && !p.short()
	fresh := p.spots[before:]
	if p.spots = p.spots[:before]; fits {
		for i, s := range moved {
			p.changes[fresh[i].agent].replace(fresh[i], s)
		}
		return true
	}
	for _, s := range slices.Backward(fresh) {
		p.vacate(s.agent)
	}
	p.count(v, 1)
	p.gain(v)
	for _, s := range slices.Backward(moved) {
		p.occupy(s)
	}
	return false
}

// replace has an old spot, which the plan lists, take the place of a fresh one.
func (c *change) replace(fresh, old *spot) {
	*old = *fresh
	for i := len(c.spots) - 1; ; i-- {
		if c.spots[i] == fresh {
			c.spots[i] = old
			return
		}
	}
}
