package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// A tally counts the agents that each barrier rules out.
type tally map[barrier]Reason

// count adds an agent. The first time at which any of them opens is kept.
func (x *explainer) count(t tally, bar barrier, ag *agent, who *seeker, refused resources.Resources) {
	r, end := t[bar], never
	switch bar.kind {
	case ReasonFiltered:
		end = ag.filters.Blocks(&who.client.filters, refused).Until()
	case ReasonHold:
		held := ag.held[slices.IndexFunc(ag.held, func(s *heldSpace) bool { return x.bars(s.hold, who) })]
		r.By, end = held.hold.job.subject(), min(held.hold.until, x.expiry(held.hold))
	}
	if at := x.timeOf(end); r.Agents == 0 || compareDeadlines(at, r.Until) < 0 {
		r.Until = at
	}
	r.Kind, r.Name, r.Agents = bar.kind, bar.name, r.Agents+1
	t[bar] = r
}

func (x *explainer) sayTally(t tally) {
	var reasons []Reason
	for _, r := range t {
		reasons = append(reasons, r)
	}
	slices.SortFunc(reasons, func(r, o Reason) int {
		return cmp.Or(cmp.Compare(o.Agents, r.Agents), cmp.Compare(r.Kind, o.Kind), cmp.Compare(r.Name, o.Name))
	})
	for _, r := range reasons {
		x.sayAgents(r)
	}
}

func (x *explainer) sayAgents(r Reason) {
	switch agents := counted(r.Agents, "agent"); r.Kind {
	case ReasonInactive:
		x.say(r, "cannot use %s that the operator has deactivated", agents)
	case ReasonGPU:
		x.say(r, "cannot use %s with GPUs, since it asks for none and has not opted in", agents)
	case ReasonConstraint:
		x.say(r, "cannot use %s because of its constraint: %s", agents, r.Name)
	case ReasonNeighbor:
		x.say(r, "cannot use %s because of its rule on neighbours: %s", agents, r.Name)
	case ReasonTaint:
		x.say(r, "cannot use %s with the taint %q, which it does not tolerate for ever", agents, r.Name)
	case ReasonDrain:
		x.say(r, "cannot use %s being drained, since it is not known to end in time", agents)
	case ReasonHook:
		x.say(r, "cannot use %s that hook %q rules out", agents, r.Name)
	case ReasonFiltered:
		x.say(r, "is not offered %s%s, because the framework refused what is free there", agents, until(r.Until))
	case ReasonHold:
		x.say(r, "cannot use %s where space is held for request %q of framework %q%s", agents, r.By.Request, r.By.Framework, until(r.Until))
	case ReasonMinimum:
		x.say(r, "is not offered %s where what is free is below the minimum", agents)
	case ReasonLimit, ReasonHeadroom:
		x.say(r, "cannot use %s, because quota leaves it too little unreserved %s", agents, r.Name)
	default:
		x.say(r, "finds too little free on %s", agents)
	}
}

func (x *explainer) sayBound(b bound) {
	name := x.ledger.Names.Name(b.resource)
	r, left := Reason{Kind: b.kind(), Name: name, By: Subject{Role: b.by.Path}}, resources.Amount(b.room)
	switch r.Kind {
	case ReasonHook:
		r.Name = b.hook
		x.say(r, "may have only %v more %s, because hook %q limits role %q", left, name, b.hook, b.by.Path)
	case ReasonLimit:
		x.say(r, "may have only %v more %s under the limit of role %q", left, name, b.by.Path)
	default:
		x.say(r, "may have only %v more %s, because the rest is held back for the guarantees of other roles", left, name)
	}
}

func (x *explainer) explainWhole(c *client) {
	if c.framework.atCap(1) {
		x.sayCap(c.framework)
		return
	}
	t, who := tally{}, &seeker{client: c}
	var bounds []bound
	for ag := range x.fleet.All() {
		b, why := x.wholeVerdict(ag, c)
		if b != nil {
			x.say(Reason{Kind: ReasonReady}, "can be offered agent %q in the next round, if no other takes it first", ag.ID)
			return
		}
		free, aside := x.wholeFree(ag, c, false)
		switch limit, over := x.exceeds(c, free.Unreserved, aside); {
		case why.kind == ReasonMinimum && over && meets(free, x.minimums(c)):
			if !slices.Contains(bounds, limit) {
				bounds = append(bounds, limit)
			}
			continue
		case why.kind == ReasonMinimum && x.usable(ag, who) != &ag.Free:
			why.kind = ReasonHold
		case why.kind == ReasonMinimum && free.IsEmpty():
			why.kind = ReasonCapacity
		}
		x.count(t, why.barrier, ag, who, x.cut(c, free, aside).Resources)
	}
	for _, b := range bounds {
		x.sayBound(b)
	}
	if x.sayTally(t); x.fleet.Len() == 0 {
		x.say(Reason{Kind: ReasonCapacity}, "gets no offers, because there are no agents")
	}
}

func (x *explainer) wholeVerdict(ag *agent, c *client) (*bundle, verdict) {
	switch {
	case !ag.active:
		return nil, verdict{barrier: barrier{kind: ReasonInactive}}
	case ag.upkeep.draining():
		return nil, verdict{barrier: barrier{kind: ReasonDrain}}
	}
	return x.wholeOffer(ag, c, false)
}

// explainStuck says why a job that is free to be placed does not fit.
func (x *explainer) explainStuck(j *job) {
	who, before := x.seeker(j), len(x.reasons)
	if limit, over := x.exceeds(j.client, j.extra, x.heldAgainst(&who)); over && !j.client.hasReservations() && x.binds(limit, j) {
		x.sayBound(limit)
	}
	for _, r := range x.hardestFirst(j) {
		who.request = r
		x.explainMember(&who, j.count(r))
	}
	if len(x.reasons) == before {
		x.say(Reason{Kind: ReasonFragmentation}, "is in a gang of %s that do not all fit at once", counted(j.size, "task"))
	}
}

// binds reports whether a bound matters: headroom does not if too little is spare anyway.
func (x *explainer) binds(b bound, j *job) bool {
	return b.kind() != ReasonHeadroom || x.ledger.Now.Roles.Spare(b.resource) >= j.extra[b.resource]
}

// A member's prospects are what the agents that it may use could give it.
type prospects struct {
	agents, now, ever int // now and ever count tasks
	free              vec.V
}

func (x *explainer) explainMember(who *seeker, n int) {
	t, r := tally{}, who.request
	var p prospects
	for ag := range x.fleet.All() {
		if bar := x.excludes(ag, who); bar.stands() {
			x.count(t, bar, ag, who, resources.Resources{})
			continue
		}
		p.agents++
		p.free.Add(ag.FreeScalars, 1)
		p.ever += x.copies(&ag.Total.Space, ag, r, n, nil)
		usable := x.carve(x.usable(ag, who), ag, r)
		switch b, bar := x.fit(ag, who); {
		case b != nil || bar.kind == ReasonLimit || bar.kind == ReasonHeadroom || bar.kind == ReasonHook:
			if p.now += x.copies(x.usable(ag, who), ag, r, n, nil); b == nil && who.client.hasReservations() {
				x.count(t, barrier{ReasonLimit, bar.name}, ag, who, resources.Resources{})
			}
		case bar.kind == ReasonFiltered:
			x.count(t, bar, ag, who, usable.Resources)
		case bar.kind == ReasonHold:
			x.count(t, bar, ag, who, resources.Resources{})
		}
	}
	if p.now >= n && n > 1 && len(r.neighbors) > 0 && !x.fitsAlone(*who) {
		x.say(Reason{Kind: ReasonNeighbor, Name: r.neighbors[0].name}, "has room for its %s, but not by its rule on neighbours: %s", counted(n, "task"), r.neighbors[0].name)
	}
	if p.now < n || who.rationed && who.client.hasReservations() {
		x.sayProspects(r, n, p, t)
		x.sayTally(t)
	}
}

// fitsAlone reports whether one member of a gang could be placed without the others.
func (x *explainer) fitsAlone(who seeker) bool {
	p := placer{Allocator: x.Allocator, who: who}
	defer p.backTo(0)
	return p.placeMember(who.request, nil)
}

func (x *explainer) sayProspects(r *request, n int, p prospects, t tally) {
	var need vec.V
	need.Add(r.shape.bundle.Scalars, int64(n))
	what, reason := r.needs(n), Reason{Agents: p.agents}
	lacking, short := x.firstShort(need, func(i int) bound { return bound{resource: i, room: p.free.At(i)} })
	switch {
	case p.now >= n, p.agents == 0 && x.fleet.Len() > 0:
	case p.ever < n:
		reason.Kind = ReasonTooLarge
		x.say(reason, "needs %s, which would not fit the %s that it may use even if nothing else ran", what, counted(p.agents, "agent"))
	case short:
		reason.Kind, reason.Name = ReasonCapacity, x.ledger.Names.Name(lacking.resource)
		x.say(reason, "needs %s, but only %v %s is free on the %s that it may use", what, resources.Amount(lacking.room), reason.Name, counted(p.agents, "agent"))
	case t[barrier{kind: ReasonHold}].Agents+t[barrier{kind: ReasonFiltered}].Agents > 0:
	case r.shape.plain && !x.reservedAnywhere():
		reason.Kind = ReasonFragmentation
		x.say(reason, "needs %s; %q is free on the %s that it may use, but in pieces that are too small", what, x.quantities(p.free), counted(p.agents, "agent"))
	default:
		reason.Kind = ReasonFragmentation
		x.say(reason, "needs %s, and none of the %s that it may use has all of that free for role %q", what, counted(p.agents, "agent"), r.client.role)
	}
}

func (a *Allocator) reservedAnywhere() bool { return !a.ledger.Now.Roles.Root().Reserved.IsZero() }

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
