package allocator

import (
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// explainStuck says why a job that is free to be placed does not fit.
func (x *explainer) explainStuck(j *job) {
	who, before := x.seeker(j), len(x.reasons)
	x.explainQuota(&who)
	for _, r := range x.hardestFirst(j) {
		who.request = r
		x.explainMember(&who, j.count(r))
	}
	if len(x.reasons) == before {
		x.say(Reason{Kind: ReasonFragmentation}, "is in a gang of %s that do not all fit at once", counted(j.size, "task"))
	}
}

func (x *explainer) explainQuota(who *seeker) {
	j := who.job
	if j.client.hasReservations() {
		x.explainRation(who)
	} else if limit, over := x.exceeds(j.client, j.extra, nil); over {
		if x.binds(limit, j) {
			x.sayBound(limit)
		}
	} else if limit, over := x.exceeds(j.client, j.extra, x.heldAgainst(who)); over {
		x.sayHeld(limit, who)
	}
}

// explainRation is for a job that may use reservations, which cost no quota: only
// placing it shows whether quota is in its way.
func (x *explainer) explainRation(who *seeker) {
	p := placer{Allocator: x.Allocator, who: *who}
	p.placeJob()
	if p.backTo(0); p.who.ration == nil {
		return
	}
	i := p.who.ration.resource
	if limit := x.room(who.client, i, nil); x.room(who.client, i, x.heldAgainst(who)).room < limit.room {
		x.sayHeld(limit, who)
	} else if limit.by != nil {
		x.sayBound(limit)
	}
}

// sayHeld is for a resource of which holds have what guarantees leave.
func (x *explainer) sayHeld(limit bound, who *seeker) {
	h := x.holds[slices.IndexFunc(x.holds, func(h *hold) bool { return x.bars(h, who) })]
	r := Reason{Kind: ReasonHold, Name: x.ledger.Names.Name(limit.resource), By: h.job.subject(), Until: x.timeOf(min(h.until, x.expiry(h)))}
	x.say(r, "must wait%s, because the %s that no guarantee holds back is held for request %q of framework %q", until(r.Until), r.Name, r.By.Request, r.By.Framework)
}

// binds reports whether a bound matters: headroom does not if too little is spare anyway.
func (x *explainer) binds(b bound, j *job) bool {
	return b.kind() != ReasonHeadroom || x.ledger.Now.Roles.Spare(b.resource) >= j.extra[b.resource]
}

// A member's prospects are what the agents that it may use could give it.
type prospects struct {
	tally
	agents, now, ever int // now and ever count tasks
	// free is what its role may have of what it asks for, on all those agents.
	free map[string]resources.Amount
}

func (x *explainer) explainMember(who *seeker, n int) {
	r, p := who.request, prospects{tally: tally{}, free: map[string]resources.Amount{}}
	for ag := range x.fleet.All() {
		if bar := x.ruledOut(ag, who); bar.stands() {
			x.count(p.tally, bar, ag, who, resources.Resources{})
		} else {
			x.weigh(&p, ag, who, n)
		}
	}
	switch {
	case p.now < n:
		x.sayProspects(r, n, p)
		x.sayTally(p.tally)
	case n > 1 && len(r.neighbors) > 0 && !x.fitsAlone(*who):
		rule := r.neighbors[0].name
		x.say(Reason{Kind: ReasonNeighbor, Name: rule}, "has room for its %s, but not by its rule on neighbours: %s", counted(n, "task"), rule)
	}
}

func (x *explainer) ruledOut(ag *agent, who *seeker) barrier {
	if ag.Overcommitted() {
		return barrier{kind: ReasonOvercommitted}
	}
	bar := x.excludes(ag, who)
	if !bar.stands() {
		_, bar = x.hookScore(ag, who.request)
	}
	return bar
}

// weigh adds an agent to the prospects of n tasks.
func (x *explainer) weigh(p *prospects, ag *agent, who *seeker, n int) {
	r := who.request
	p.agents++
	p.ever += x.copies(&ag.Total.Space, ag, r, n, nil)
	for name, amount := range x.matching(ag, r).Quantities().All() {
		p.free[name] = min(p.free[name]+min(amount, vec.MaxTotal), vec.MaxTotal)
	}
	room := x.copies(x.usable(ag, who), ag, r, n, nil)
	_, bar := x.fit(ag, who)
	switch {
	case bar.kind == ReasonFiltered:
		x.count(p.tally, bar, ag, who, x.carve(x.usable(ag, who), ag, r).Resources)
		return
	case room < x.copies(&ag.Free, ag, r, n, nil):
		x.count(p.tally, barrier{kind: ReasonHold}, ag, who, resources.Resources{})
	}
	p.now += room
}

// matching returns the free resources of an agent that could go to a request.
func (x *explainer) matching(ag *agent, r *request) resources.Resources {
	free := ledger.Union(x.ledger.Resources(&ag.Free), ag.Total.Shared)
	open := free.Filter(func(item resources.Item) bool {
		_, volume := item.Volume()
		anyWillDo := item.Kind() == resources.KindScalar || item.Name() == "ports" && r.spec.Ports > 0
		return anyWillDo && ledger.Usable(item, r.client.role) && !volume && !item.Revocable()
	})
	return ledger.Union(open, free.Without(open).Intersect(r.spec.Resources))
}

// lacking returns the first resource of which n tasks need more than is free.
func (p prospects) lacking(r *request, n int) (name string, short bool) {
	needs := maps.Collect(r.spec.Resources.Quantities().All())
	needs["ports"] += resources.Amount(r.spec.Ports) * resources.Unit
	for _, name := range sortedKeys(needs) {
		if p.free[name]/resources.Amount(n) < needs[name] {
			return name, true
		}
	}
	return "", false
}

// fitsAlone reports whether one member of a gang could be placed without the others.
func (x *explainer) fitsAlone(who seeker) bool {
	p := placer{Allocator: x.Allocator, who: who}
	defer p.backTo(0)
	return p.placeMember(who.request, nil)
}

func (x *explainer) sayProspects(r *request, n int, p prospects) {
	what, agents, reason := r.needs(n), counted(p.agents, "agent"), Reason{Agents: p.agents}
	switch name, short := p.lacking(r, n); {
	case p.agents == 0:
	case p.ever < n:
		reason.Kind = ReasonTooLarge
		x.say(reason, "needs %s, which would not fit the %s that it may use even if nothing else ran", what, agents)
	case short:
		reason.Kind, reason.Name = ReasonCapacity, name
		x.say(reason, "needs %s, but only %v %s is free for it on the %s that it may use", what, p.free[name], name, agents)
	case p.tally[barrier{kind: ReasonHold}].Agents+p.tally[barrier{kind: ReasonFiltered}].Agents == 0:
		reason.Kind = ReasonFragmentation
		x.say(reason, "needs %s; enough is free on the %s that it may use, but in pieces that are too small", what, agents)
	}
}

// needs returns a phrase such as `2 tasks of "gpus:4"`.
func (r *request) needs(n int) string {
	each := `"` + r.spec.Resources.String() + `"`
	if r.spec.Ports > 0 {
		each += " and " + counted(r.spec.Ports, "port")
	}
	if n == 1 {
		return each
	}
	return counted(n, "task") + " of " + each
}
