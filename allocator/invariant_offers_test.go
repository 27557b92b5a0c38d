package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// checkOffer holds an offer of the round just ended to every rule on offers.
func (m *machine) checkOffer(e *Offer) {
	o := m.a.state.Offers.Find(e.ID.id)
	must(o != nil, "a round announces an offer that it took back")
	ag, c, spec := o.Agent, o.Client, o.Client.Framework.Spec
	must(!m.a.recovering && ag.Active && !ag.Overcommitted(), "an offer of an agent that is out of service")
	must(c.Subscribed && !c.Suppressed && c.Framework.Active, "an offer to a framework that wants none")
	must(spec.Constraints[c.Role].Match(ag.Attributes), "an offer breaks the framework's constraint")
	must(ag.Filters.Blocks(&c.Filters, e.Resources) == nil, "an offer of what was refused")
	must(spec.MaxOffers == 0 || c.Framework.OfferCount <= max(spec.MaxOffers, e.GangSize), "an offer passes the cap")
	for item := range e.Resources.All() {
		must(item.Role() == "" || item.Role().Contains(c.Role), "an offer of another role's reservation")
	}
	m.checkNotOnOffer(ag)
	m.checkWithinLimits(o)
	m.checkUpkeepAllows(o)
	if o.Request != nil {
		m.checkSizedOffer(o)
		return
	}
	must(!spec.Sized, "a whole offer to a framework that wants sized ones")
	must((spec.Revocable || !o.Bundle.Revocable) && (spec.Shared || o.Bundle.Shared.IsEmpty()), "an offer of what needs opting in")
}

// checkNotOnOffer looks at the agent as the master sees it at this point in the
// queue, so a rescind that comes after the re-offer is too late.
func (m *machine) checkNotOnOffer(ag *cluster.Agent) {
	var parts []resources.Resources
	for _, o := range ofKind[*Offer](m.live) {
		if o.Agent == ag.ID {
			parts = append(parts, o.Resources)
		}
	}
	for t := range ag.Tasks.All() {
		parts = append(parts, t.Bundle.Resources)
	}
	must(ag.Total.Resources.Contains(sumOf(parts...)), "resources of %s are offered before they are free", ag.ID)
}

func (m *machine) checkWithinLimits(o *cluster.Offer) {
	for role := o.Client.Role; role != ""; role = role.Parent() {
		info, err := m.a.Role(role)
		must(err == nil, "Role: %v", err)
		limits := []resources.Limits{info.Limit}
		for _, h := range m.config.Hooks {
			if h.Quota != nil && !m.has(withPurePanics) {
				limits = append(limits, h.Quota.Limit(role))
			}
		}
		for name, amount := range m.a.state.Quantities(o.Bundle.Unreserved).All() {
			for _, limit := range limits {
				most, limited := limit.Get(name)
				must(!limited || info.OfferedOrConsumed.Get(name) <= most, "an offer of %s:%v passes a limit of role %s", name, amount, role)
			}
		}
	}
}

func (m *machine) checkUpkeepAllows(o *cluster.Offer) {
	u := o.Agent.Restrictions
	if u == nil {
		return
	}
	must(o.Due <= u.DrainBy, "an offer would outlast a drain")
	for _, t := range u.Taints {
		length, tolerated := placement.Tolerance(t.Taint, o.Tolerations())
		must(tolerated || t.Effect == placement.PreferNoSchedule, "an offer does not tolerate %v", t.Taint)
		must(length == cluster.Forever || t.Effect != placement.NoExecute, "an offer would be evicted by %v", t.Taint)
	}
}

func (m *machine) checkSizedOffer(o *cluster.Offer) {
	r := o.Request
	must(r.Spec.Constraint.Match(o.Agent.Attributes), "an offer breaks the request's constraint")
	_, rest, err := o.Bundle.Resources.Take(r.Spec.Resources)
	must(err == nil, "an offer is too small for its request")
	_, _, err = rest.TakePorts(r.Spec.Ports)
	must(err == nil, "an offer has too few ports for its request")
	for _, h := range m.config.Hooks {
		must(h.Filter == nil || h.Filter.Filter(candidate(o.Agent, r)), "an offer that a hook rules out")
	}
	m.checkRulesOnSiblings(o)
}

func (m *machine) checkRulesOnSiblings(o *cluster.Offer) {
	r := o.Request
	var siblings []*cluster.Agent // of the tasks and offers that it found there
	for t := range r.Tasks.All() {
		siblings = append(siblings, t.Agent)
	}
	former := m.formerAgents(o)
	for other := range r.Offers.All() {
		if other.ID.Seq < o.ID.Seq {
			siblings = append(siblings, other.Agent)
		}
	}
	for _, rule := range r.Spec.Neighbors {
		if rule.Prefer && r.Job.Since.Add(rule.Wait.Or(0)) <= m.a.state.Now || rule.Gang && rule.Rule == placement.Same && len(r.Job.Members) > 1 {
			continue // the first is no longer binding, and the second may have been anchored by another member
		}
		own, placed := o.Agent.Domain(rule.Attribute)
		beside := func(ag *cluster.Agent) bool { other, ok := ag.Domain(rule.Attribute); return ok && other == own }
		near := slices.ContainsFunc(siblings, beside)
		anchored := slices.ContainsFunc(siblings, func(ag *cluster.Agent) bool { _, ok := ag.Domain(rule.Attribute); return ok })
		must(rule.Rule != placement.Distinct || placed && !near, "an offer breaks the rule %v", rule)
		must(rule.Rule != placement.Same || placed && (near || !anchored || slices.ContainsFunc(former, beside)), "an offer breaks the rule %v", rule)
	}
}

// formerAgents returns where a request's tasks have run, if an offer for it came through
// a claim. That keeps the place that it chose while they were there.
func (m *machine) formerAgents(o *cluster.Offer) (former []*cluster.Agent) {
	r := o.Request
	for _, e := range ofKind[*Launch](m.heard) {
		if ag := m.a.state.Agents[e.Agent]; ag != nil && o.Won.Claim != 0 && e.Request == RequestID(r.Spec.ID) && e.Framework == FrameworkID(r.Framework.Spec.ID) {
			former = append(former, ag)
		}
	}
	return former
}
