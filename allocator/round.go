package allocator

import "time"

// Allocate advances the clock and runs one round, which queues offers, notices
// and kills. Call it after any change, and at [Allocator.NextDeadline].
func (a *Allocator) Allocate(now time.Time) error {
	if err := a.Advance(now); err != nil || a.recovering {
		return err
	}
	first := a.beginRound()
	a.outliveHints()
	a.noticeEvictions()
	a.advanceClaims()
	a.makeOffers()
	a.makeClaims()
	a.withdrawOrphans()
	a.settle()
	a.killOverdue()
	a.makeInverseOffers()
	a.endRound(first)
	return nil
}

// beginRound returns how many events were queued before the round.
func (a *Allocator) beginRound() int {
	a.counters.Rounds++
	a.news.again = false
	a.ledger.Now.Shares.SetRound(a.counters.Rounds)
	a.hooks.forget()
	a.offers.begin(a.now.Add(a.settings.lease), a.timeOf)
	return len(a.events) - a.delivered
}

func (a *Allocator) endRound(first int) {
	a.settle()
	a.dropRetracted(a.delivered + first)
	a.offers.end()
	a.news.again = a.news.again || a.news.changed || a.news.eased
}

// makeOffers serves whole and sized clients. Serving moves holds, and a hold
// that moves may leave room, so it goes on until nothing has eased.
func (a *Allocator) makeOffers() {
	a.planHolds()
	// Others get their chance at the space of a hold that has just expired.
	if expired := a.expireHolds(); a.news.changed && !expired {
		a.grantHolds(unlessItFits)
	}
	for {
		a.refileJobs()
		eased, made := a.news.eased, a.counters.OffersMade
		a.news.eased = false
		if eased {
			a.openSized()
		}
		a.offerAgents(eased)
		for a.serveSized() {
		}
		a.closeSized()
		if a.counters.OffersMade != made {
			a.news.changed = true
			a.planHolds()
		}
		if !a.news.eased {
			break
		}
	}
	if a.news.changed {
		a.grantHolds(evenIfItFits)
	}
}

// settle finishes the bookkeeping that a call has put off, so that between
// calls there is none.
func (a *Allocator) settle() {
	if len(a.demand.touched) > 0 {
		a.refileJobs()
	}
	if len(a.unpublished) > 0 {
		a.publishNotices()
	}
}
