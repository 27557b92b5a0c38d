package allocator

import (
	"slices"
)

// advanceClaims ends, corrects and serves the claims that are under way.
func (a *Allocator) advanceClaims() {
	a.refileJobs()
	for c := range a.timers.claims.Due(a.now) {
		a.timeOut(c)
	}
	for more := a.news.eased || a.news.rejudge; more; more = a.news.rejudge {
		if a.news.rejudge {
			a.reviewClaims()
		}
		a.serveClaims()
	}
}

// timeOut ends a claim whose victims have not left, unless a late round has
// yet to kill them.
func (a *Allocator) timeOut(c *claim) {
	if len(c.notices) > 0 {
		a.extendClaim(c, a.now)
		return
	}
	a.fail(c)
}

// fail ends a claim, and has its claimant back off.
func (a *Allocator) fail(c *claim) {
	a.endClaim(c)
	if j := c.job; j.claimBackoff.until <= a.now {
		a.backOff(&j.claimBackoff)
	}
}

// reviewClaims judges every claim again, oldest first, counting only the older ones.
func (a *Allocator) reviewClaims() {
	if a.claims.all.Len() > 0 {
		a.refileJobs()
		claims := collect(&a.claims.all)
		for _, c := range claims {
			a.promise(c, -1)
		}
		a.beginPlanning()
		for _, c := range claims {
			a.unsecure(c)
			if p := a.newPlan(c.job).resume(c, c.victims, true); p != nil {
				a.commit(c, p)
			} else {
				a.discard(c)
			}
		}
		a.endPlanning()
		a.refileJobs()
	}
	a.news.rejudge = false
}

// resume makes a plan for a claim that has been lifted, with no other victims than
// some of these, or returns nil. If judge, each needs its reason again.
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
