package allocator

import (
	"github.com/tender/tender/internal/sharetree"
)

// openSized starts a pass over the classes that have a chance of an offer.
func (a *Allocator) openSized() {
	a.refileJobs()
	a.pass.open(a.ledger.Now.Shares, laneSized, false)
	a.wakeShapes()
	for s := range a.demand.awake.All() {
		if a.retire(s) {
			continue
		}
		for k := range s.classes.All() {
			if !k.client.eligible {
				continue
			}
			if who := a.seeker(k.ranked.Top()); a.affordable(&who) {
				k.coverage = who.coverage
				a.pass.add(k)
			}
		}
	}
}

// firstSized returns the class that is to be served next, or nil.
func (a *Allocator) firstSized() *class {
	if a.settings.ledger.Policy == sharetree.HierarchicalDRF {
		a.findSaturated()
	}
	return a.firstClass()
}

// findSaturated tells hierarchical DRF which resources no waiting demand can
// have more of, and takes the classes that fit nowhere out of the pass.
func (a *Allocator) findSaturated() {
	var wanted, saturated sharetree.Set
	for s := range a.demand.awake.All() {
		if s.inPass == 0 || a.retire(s) {
			continue
		}
		for i, amount := range s.bundle.Scalars {
			if amount > 0 {
				wanted.Add(i)
			}
		}
	}
	for i := range a.ledger.Total {
		if !wanted.Has(i) && (a.whole.queue.Len() == 0 || a.ledger.Now.Roles.Spare(i) <= 0) {
			saturated.Add(i)
		}
	}
	a.ledger.Now.Shares.SetSaturated(saturated)
}

// serveSized tries the first job of the pass, and reports whether there was one.
func (a *Allocator) serveSized() bool {
	k := a.firstSized()
	if k == nil {
		return false
	}
	j := k.ranked.Top()
	spots := a.place(seeker{client: j.client, job: j, request: j.wanted[0], coverage: k.coverage, duration: j.duration})
	if len(spots) == 0 {
		a.pass.drop(k)
		a.retire(k.shape)
		return true
	}
	held := j.hold != nil
	a.offerSpots(j, spots, winnings{})
	if held {
		// The next in line gets its hold before others can take what it needs.
		a.grantHolds(unlessItFits)
		a.openSized()
	}
	return true
}

// offerSpots turns spots that have been charged into offers.
func (a *Allocator) offerSpots(j *job, spots []spot, won winnings) {
	gangSize := 0
	if j.gang != "" {
		gangSize = len(spots)
	}
	for _, s := range spots {
		due := never
		if d := s.request.hints.duration; d > 0 {
			due, a.news.replan = a.now.Add(d), true
		}
		a.issue(holding{agent: s.agent, client: j.client, bundle: s.need, request: s.request, won: won, due: due}, gangSize)
	}
	if a.demand.attractions > 0 {
		a.ease()
	}
	if j.hold != nil {
		j.expiredHolds = 0
		a.endHold(j.hold)
	}
	a.refileJobs()
}
