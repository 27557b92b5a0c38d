package allocator

import (
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/hold"
)

// Allocate advances the clock and runs one round, which queues offers, notices
// and kills. Call it after any change, and at [Allocator.NextDeadline].
func (a *Allocator) Allocate(now time.Time) error {
	if err := a.Advance(now); err != nil || a.recovering {
		return err
	}
	first := a.beginRound()
	a.state.OutliveHints()
	a.noticeEvictions()
	a.advanceClaims()
	a.makeOffers()
	a.makeClaims()
	a.state.WithdrawUnneeded()
	a.settle()
	a.killOverdue()
	a.makeInverseOffers()
	a.endRound(first)
	return nil
}

// beginRound returns how many events were queued before the round.
func (a *Allocator) beginRound() int {
	a.counters.Rounds++
	a.state.Round = a.counters.Rounds
	a.state.Take(cluster.StaleRest)
	a.state.Ledger.Now.Shares.SetRound(a.counters.Rounds)
	a.hooks.forget()
	a.state.Offers.Begin(a.state.Now.Add(a.state.Settings.Lease), a.state.TimeOf)
	return len(a.events) - a.delivered
}

func (a *Allocator) endRound(first int) {
	a.settle()
	a.dropRetracted(a.delivered + first)
	a.state.Offers.End()
	if a.state.IsStale(cluster.StaleOffers|cluster.StalePlans) || a.state.IsStale(cluster.StaleClaims) && a.state.Claims.All.Len() > 0 {
		a.state.Note(cluster.WorkLeft)
	}
}

// makeOffers serves whole and sized clients. Serving moves holds, and a hold
// that moves may leave room, so it goes on until nothing has eased.
func (a *Allocator) makeOffers() {
	a.holds.Update()
	regrant := a.state.IsStale(cluster.StaleGrants)
	// Others get their chance at the space of a hold that has just expired.
	if expired := a.holds.Expire(); regrant && !expired {
		a.holds.Grant(hold.UnlessItFits)
	}
	for {
		a.queue.RefileJobs()
		eased, made := a.state.Take(cluster.StaleOffers), a.counters.OffersMade
		if eased {
			a.queue.Open()
		}
		a.whole.OfferAgents(eased)
		for a.serveSized() {
		}
		a.queue.Close()
		if a.counters.OffersMade != made {
			a.holds.Update()
		}
		if !a.state.IsStale(cluster.StaleOffers) {
			break
		}
	}
	if regrant || a.state.IsStale(cluster.StaleGrants) {
		a.holds.Grant(hold.EvenIfItFits)
		a.holds.Update() // a new hold may move others, and the next round must know of the room that they leave
	}
}

// settle finishes the bookkeeping that a call has put off, so that between
// calls there is none.
func (a *Allocator) settle() {
	if len(a.state.Demand.Touched) > 0 {
		a.queue.RefileJobs()
	}
	if len(a.state.Unpublished) > 0 {
		a.publishNotices()
	}
}
