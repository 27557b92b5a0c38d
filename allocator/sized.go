package allocator

import (
	"github.com/tender/tender/internal/sharetree"
)

func (a *Allocator) hierarchical() bool { return a.settings.ledger.Policy == sharetree.HierarchicalDRF }

// firstSized returns the ticket that is to be served next in the pass, or nil.
func (a *Allocator) firstSized() *ticket {
	if a.hierarchical() {
		a.findSaturated()
	}
	if !a.lineup.open {
		return nil
	}
	return a.firstIn(forOffers)
}

// firstRival is firstSized without the classes that are in line only because no
// round has had cause to look at them. They must not sway whole offers.
func (a *Allocator) firstRival() *ticket {
	for {
		t := a.firstSized()
		if t == nil {
			return nil
		}
		j := t.job
		if j.client.eligible && a.firstFor(t.class.shape) != nil && a.affordable(&seeker{client: j.client, job: j, coverage: t.coverage, duration: j.duration}) {
			return t
		}
		a.passOver(t.class)
	}
}

// findSaturated tells hierarchical DRF which resources no waiting demand can
// have more of. It parks the classes that fit nowhere, which makes them blocked.
func (a *Allocator) findSaturated() {
	var wanted, saturated sharetree.Set
	for s := range a.lineup.active.All() {
		if a.firstFor(s) == nil {
			for k := range s.classes.All() {
				a.park(k)
			}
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
	t := a.firstSized()
	if t == nil {
		return false
	}
	j := t.job
	var spots []spot
	if j.client.eligible {
		spots = a.place(seeker{client: j.client, job: j, request: j.wanted[0], coverage: t.coverage, duration: j.duration})
	}
	if len(spots) == 0 {
		a.passOver(t.class)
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
