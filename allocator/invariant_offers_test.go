package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// checkOffer holds an offer of the round just ended to every rule on offers.
func (m *machine) checkOffer(e *Offer) {
	o := m.a.offers.find(e.ID.id)
	must(o != nil, "a round announces an offer that it took back")
	ag, c, spec := o.agent, o.client, o.client.framework.spec
	must(!m.a.recovering && ag.active && !ag.Overcommitted(), "an offer of an agent that is out of service")
	must(c.subscribed && !c.suppressed && c.framework.active, "an offer to a framework that wants none")
	must(spec.Constraints[c.role].Match(ag.Attributes), "an offer breaks the framework's constraint")
	must(ag.filters.Blocks(&c.filters, e.Resources) == nil, "an offer of what was refused")
	must(spec.MaxOffers == 0 || c.framework.offers <= max(spec.MaxOffers, e.GangSize), "an offer passes the cap")
	for item := range e.Resources.All() {
		must(item.Role() == "" || item.Role().Contains(c.role), "an offer of another role's reservation")
	}
	m.checkNotOnOffer(ag)
	m.checkWithinLimits(o)
	m.checkUpkeepAllows(o)
	if o.request != nil {
		m.checkSizedOffer(o)
		return
	}
	must(!spec.Sized, "a whole offer to a framework that wants sized ones")
	must((spec.Revocable || !o.bundle.Revocable) && (spec.Shared || o.bundle.Shared.IsEmpty()), "an offer of what needs opting in")
}

// checkNotOnOffer looks at the agent as the master sees it at this point in the
// queue, so a rescind that comes after the re-offer is too late.
func (m *machine) checkNotOnOffer(ag *agent) {
	var parts []resources.Resources
	for _, o := range ofKind[*Offer](m.live) {
		if o.Agent == ag.ID {
			parts = append(parts, o.Resources)
		}
	}
	for t := range ag.tasks.All() {
		parts = append(parts, t.bundle.Resources)
	}
	must(ag.Total.Resources.Contains(sumOf(parts...)), "resources of %s are offered before they are free", ag.ID)
}

func (m *machine) checkWithinLimits(o *offer) {
	for role := o.client.role; role != ""; role = role.Parent() {
		info, err := m.a.Role(role)
		must(err == nil, "Role: %v", err)
		limits := []resources.Limits{info.Config.Limit}
		for _, h := range m.config.Hooks {
			if h.Quota != nil && !m.has(withPurePanics) {
				limits = append(limits, h.Quota.Limit(role))
			}
		}
		for name, amount := range m.a.quantities(o.bundle.Unreserved).All() {
			for _, limit := range limits {
				most, limited := limit.Get(name)
				must(!limited || info.OfferedOrConsumed.Get(name) <= most, "an offer of %s:%v passes a limit of role %s", name, amount, role)
			}
		}
	}
}

func (m *machine) checkUpkeepAllows(o *offer) {
	u := o.agent.upkeep
	if u == nil {
		return
	}
	must(o.due <= u.drainBy, "an offer would outlast a drain")
	for _, t := range u.taints {
		length, tolerated := placement.Tolerance(t.Taint, o.tolerations())
		must(tolerated || t.Effect == placement.PreferNoSchedule, "an offer does not tolerate %v", t.Taint)
		must(length == forever || t.Effect != placement.NoExecute, "an offer would be evicted by %v", t.Taint)
	}
}

func (m *machine) checkSizedOffer(o *offer) {
	r := o.request
	must(r.spec.Constraint.Match(o.agent.Attributes), "an offer breaks the request's constraint")
	_, rest, err := o.bundle.Resources.Take(r.spec.Resources)
	must(err == nil, "an offer is too small for its request")
	_, _, err = rest.TakePorts(r.spec.Ports)
	must(err == nil, "an offer has too few ports for its request")
	for _, h := range m.config.Hooks {
		must(h.Filter == nil || h.Filter.Filter(candidate(o.agent, r)), "an offer that a hook rules out")
	}
	var siblings []*agent // of the tasks and offers that it found there
	for t := range r.tasks.All() {
		siblings = append(siblings, t.agent)
	}
	var former []*agent // a claim keeps the place that it chose while they were there
	for _, e := range ofKind[*Launch](m.heard) {
		if ag := m.a.agents[e.Agent]; ag != nil && o.won.claim != 0 && e.Request == r.spec.ID && e.Framework == r.framework.spec.ID {
			former = append(former, ag)
		}
	}
	for other := range r.offers.All() {
		if other.id.seq < o.id.seq {
			siblings = append(siblings, other.agent)
		}
	}
	for _, rule := range r.spec.Neighbors {
		own, placed := o.agent.Domain(rule.Attribute)
		beside := func(ag *agent) bool { other, ok := ag.Domain(rule.Attribute); return ok && other == own }
		near := slices.ContainsFunc(siblings, beside)
		anchored := slices.ContainsFunc(siblings, func(ag *agent) bool { _, ok := ag.Domain(rule.Attribute); return ok })
		must(rule.Rule != placement.Distinct || placed && !near, "an offer breaks the rule %v", rule)
		must(rule.Rule != placement.Same || placed && (near || !anchored || slices.ContainsFunc(former, beside)), "an offer breaks the rule %v", rule)
	}
}
