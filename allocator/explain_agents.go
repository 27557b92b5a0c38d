package allocator

import (
	"cmp"
	"fmt"
	"slices"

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
	case ReasonOvercommitted:
		x.say(r, "cannot use %s: overcommitted, with more in use there than there is", agents)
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
		var rest string
		if kept := b.by.Left(b.resource) - b.room; kept > 0 {
			rest = fmt.Sprintf(", since %v more is held back or claimed for other roles under it", resources.Amount(kept))
		}
		x.say(r, "may have only %v more %s under the limit of role %q%s", left, name, b.by.Path, rest)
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
		case why.kind == ReasonMinimum && over && x.meets(free, x.minimums(c)):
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
	x.sayTally(t)
}

func (x *explainer) wholeVerdict(ag *agent, c *client) (*bundle, verdict) {
	switch {
	case !ag.active:
		return nil, verdict{barrier: barrier{kind: ReasonInactive}}
	case ag.Overcommitted():
		return nil, verdict{barrier: barrier{kind: ReasonOvercommitted}}
	case ag.upkeep.draining():
		return nil, verdict{barrier: barrier{kind: ReasonDrain}}
	}
	return x.wholeOffer(ag, c, false)
}
