package allocator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/internal/whole"
	"github.com/tender/tender/resources"
)

// A tally counts the agents that each obstacle rules out.
type tally map[fit.Obstacle]Reason

// count adds an agent. The first time at which any of them opens is kept.
func (x *explainer) count(t tally, bar fit.Obstacle, ag *cluster.Agent, who *cluster.Applicant, refused resources.Resources) {
	if bar.Kind == fit.ByInactive && ag.Reports.Awaited {
		bar.Kind = fit.Kind(ReasonRecovering)
	}
	r, end := t[bar], timers.Never
	switch bar.Kind {
	case fit.ByFiltered:
		end = ag.Filters.Blocks(&who.Client.Filters, refused).Until()
	case fit.ByHold:
		held := ag.Held[slices.IndexFunc(ag.Held, func(s *cluster.HeldSpace) bool { return x.state.Bars(s.Hold, who) })]
		r.By, end = subjectOf(held.Hold.Job), min(held.Hold.Until, x.holds.Expiry(held.Hold))
	}
	if at := x.state.TimeOf(end); r.Agents == 0 || cluster.CompareDeadlines(at, r.Until) < 0 {
		r.Until = at
	}
	r.Kind, r.Name, r.Agents = ReasonKind(bar.Kind), bar.Name, r.Agents+1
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
	case ReasonRecovering:
		x.say(r, "cannot use %s yet to report after a restart", agents)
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

// sayHeld is for room under quota that holds keep from an applicant.
func (x *explainer) sayHeld(b cluster.Bound, who *cluster.Applicant) {
	where := fmt.Sprintf("is left under the limit of role %q", b.By.Path)
	_, h := x.state.HeldUnder(b.By, who, b.Resource)
	if b.By.IsRoot() {
		where = "no guarantee holds back"
		h = x.state.Holds[slices.IndexFunc(x.state.Holds, func(h *cluster.Hold) bool { return h.Idle.At(b.Resource) > 0 && x.state.Bars(h, who) })]
	}
	r := Reason{Kind: ReasonHold, Name: x.state.Ledger.Names.Name(b.Resource), By: subjectOf(h.Job), Until: x.state.TimeOf(min(h.Until, x.holds.Expiry(h)))}
	x.say(r, "must wait%s, because the %s that %s is held for request %q of framework %q", until(r.Until), r.Name, where, r.By.Request, r.By.Framework)
}

func (x *explainer) sayBound(b cluster.Bound, who *cluster.Applicant) {
	name := x.state.Ledger.Names.Name(b.Resource)
	r, left := Reason{Kind: ReasonKind(fit.KindOf(b)), Name: name, By: Subject{Role: b.By.Path}}, resources.Amount(b.Room)
	switch r.Kind {
	case ReasonHold:
		x.sayHeld(b, who)
	case ReasonHook:
		r.Name = b.Hook
		x.say(r, "may have only %v more %s, because hook %q limits role %q", left, name, b.Hook, b.By.Path)
	case ReasonLimit:
		var rest string
		if kept := b.By.Left(b.Resource) - b.Room; kept > 0 {
			rest = fmt.Sprintf(", since %v more is held back or claimed for other roles under it", resources.Amount(kept))
		}
		x.say(r, "may have only %v more %s under the limit of role %q%s", left, name, b.By.Path, rest)
	default:
		x.say(r, "may have only %v more %s, because the rest is held back for the guarantees of other roles", left, name)
	}
}

func (x *explainer) explainWhole(c *cluster.Client) {
	if c.Framework.AtOwnCap(1) {
		x.sayCap(c.Framework, 1)
		return
	}
	t, who := tally{}, &cluster.Applicant{Client: c}
	var bounds []cluster.Bound
	for ag := range x.state.AgentList.All() {
		b, why := x.wholeVerdict(ag, c)
		if b != nil {
			x.say(Reason{Kind: ReasonReady}, "can be offered agent %q in the next round, if no other takes it first", ag.ID)
			return
		}
		free, aside := x.whole.WholeFree(ag, c, false)
		switch limit, over := x.fit.Exceeds(c, free.Unreserved, aside); {
		case why.Kind == fit.ByMinimum && over && x.whole.Meets(free, x.whole.Minimums(c)):
			if !slices.Contains(bounds, limit) {
				bounds = append(bounds, limit)
			}
			continue
		case why.Kind == fit.ByMinimum && x.state.Usable(ag, who) != &ag.Free:
			why.Kind = fit.ByHold
		case why.Kind == fit.ByMinimum && free.IsEmpty():
			why.Kind = fit.ByCapacity
		}
		x.count(t, why.Obstacle, ag, who, x.whole.Cut(c, free, aside).Resources)
	}
	for _, b := range bounds {
		x.sayBound(b, who)
	}
	x.sayTally(t)
}

func (x *explainer) wholeVerdict(ag *cluster.Agent, c *cluster.Client) (*ledger.Bundle, whole.Verdict) {
	switch {
	case !ag.Active:
		return nil, whole.Verdict{Obstacle: fit.Obstacle{Kind: fit.ByInactive}}
	case ag.Overcommitted():
		return nil, whole.Verdict{Obstacle: fit.Obstacle{Kind: fit.ByOvercommitted}}
	case ag.Restrictions.Draining():
		return nil, whole.Verdict{Obstacle: fit.Obstacle{Kind: fit.ByDrain}}
	}
	return x.whole.WholeOffer(ag, c, false)
}
