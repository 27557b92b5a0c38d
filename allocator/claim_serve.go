package allocator

import (
	"slices"
)

// serveClaims makes the offers that claims are ready for, or have no need to wait for.
func (a *Allocator) serveClaims() {
	if a.claims.all.Len() == 0 {
		return
	}
	stuck := map[*job]bool{}
	for _, c := range collect(&a.claims.all) {
		j := c.job
		if !c.link.Linked() || !j.client.eligible || j.backoff.until > a.now || j.client.framework.atCap(j.size) {
			continue
		}
		ready := !slices.ContainsFunc(c.berths, func(b *berth) bool { return !b.complete() })
		if ready || !stuck[j] && a.firstFor(j.wanted[0].shape) != nil {
			if served := a.serveClaim(c, ready); !ready && !served {
				stuck[j] = true
			}
			a.refileJobs()
		}
	}
}

func (a *Allocator) serveClaim(c *claim, ready bool) bool {
	a.lift(c)
	a.lineup.count++ // lifting it has made room under quota
	var spots []spot
	var spoiled bool
	if who := a.seeker(c.job); ready {
		spots, spoiled = a.placeInBerths(who, c.berths)
	} else {
		spots = a.place(who)
	}
	if len(spots) == 0 {
		if a.restore(c); spoiled {
			a.fail(c)
		}
		return false
	}
	var won winnings
	if c.cause != "" {
		won = winnings{c.seq, c.coverage}
	}
	a.discard(c)
	a.offerSpots(c.job, spots, won)
	return true
}

// placeInBerths is place for spots that are known to be free. They are spoiled if
// something is in the way that waiting for victims will not remove.
func (a *Allocator) placeInBerths(who seeker, berths []*berth) (spots []spot, spoiled bool) {
	p := placer{a, who, a.scratch.spots[:0]}
	for _, b := range berths {
		p.who.request = b.request
		spoiled = a.excludes(b.agent, &p.who).stands()
		if _, over := a.exceeds(who.client, b.need.Unreserved, nil); over || spoiled {
			p.backTo(0)
			break
		}
		p.put(b.agent, b.need)
	}
	a.scratch.spots = p.spots
	return p.spots, spoiled
}
