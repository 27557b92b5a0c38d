package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/whole"
)

// issue turns resources that are already charged into an offer.
func (a *Allocator) issue(h cluster.Holding, gangSize int) {
	o := a.state.Offers.Add(a.state.Epoch)
	o.Holding, o.GangSize = h, gangSize
	a.state.LinkOffer(o)
	if o.Agent.Restrictions != nil {
		a.state.AskAboutWindow(o.Agent, o.Client.Framework)
	}
	if a.mayUnblock(o) {
		a.state.Note(cluster.ObstacleLifted)
	}
	a.state.Ledger.Now.Shares.Grant(h.Client.Now.Share)
	a.counters.OffersMade++
	a.state.Note(cluster.SpaceTaken)
	e := a.offerEvents.Next()
	fillOffer(o, e)
	e.Expires = a.state.Offers.Expiry
	a.emit(e)
}

// mayUnblock reports whether making an offer may have let other work in. A hold may keep less idle, what
// is left may not be what others refused, or a closed agent may meet a guarantee that open ones were kept for.
func (a *Allocator) mayUnblock(o *cluster.Offer) bool {
	ag := o.Agent
	return len(ag.Held) > 0 || !ag.Filters.IsEmpty() && len(a.state.Demand.Classes) > 0 ||
		a.state.Ledger.Now.Roles.MayHoldBack() && a.state.Closed(ag) && o.Client.Now.Quota.Guaranteed()
}

// fillOffer fills in an event, but for its Expires.
func fillOffer(o *cluster.Offer, e *Offer) {
	e.ID, e.Framework, e.Role = OfferID{o.ID}, FrameworkID(o.Client.Framework.Spec.ID), o.Client.Role
	e.Agent, e.Attributes, e.Resources = o.Agent.ID, o.Agent.Attributes, o.Bundle.Resources
	if len(o.Bundle.Devices) > 0 {
		e.Devices = devicesOut(o.Bundle.Devices)
	}
	if o.Request != nil {
		e.Request, e.GangSize = RequestID(o.Request.Spec.ID), o.GangSize
	}
	if u := o.Agent.Restrictions; u != nil {
		e.Maintenance = windowOut(u.Window)
	}
}

// takeBack rescinds one offer, whatever becomes of its gang.
func (a *Allocator) takeBack(o *cluster.Offer, cause Cause) {
	if a.state.Offers.IsNew(o) {
		a.state.Offers.Retracted++
		a.counters.OffersMade--
	} else {
		a.emit(&Rescind{Offer: OfferID{o.ID}, Framework: FrameworkID(o.Client.Framework.Spec.ID), Cause: cause})
		a.counters.OffersRescinded++
	}
	ag := o.Agent
	a.state.DischargeOffer(o)
	a.state.Freed(ag)
}

// rescind takes back an offer, and the rest of its gang.
func (a *Allocator) rescind(o *cluster.Offer, cause Cause) {
	j := o.Gang()
	a.takeBack(o, cause)
	if j != nil && cause != CauseLeaseExpired {
		cause = CauseGangBroken
	}
	a.rescindGang(j, cause)
}

func (a *Allocator) rescindGang(j *cluster.Job, cause Cause) {
	if j == nil || j.Offered == 0 {
		return
	}
	for _, o := range j.AllOffers() {
		a.takeBack(o, cause)
	}
}

func (a *Allocator) rescindAll(offers cluster.Sequence[cluster.Offer], cause Cause) {
	for offers.Len() > 0 {
		a.rescind(offers.First(), cause)
	}
}

// rescindIf rescinds those of an agent's offers that a change has made unusable.
func (a *Allocator) rescindIf(ag *cluster.Agent, cause Cause, unusable func(*cluster.Offer) bool) {
	for _, o := range cluster.Collect(&ag.Offers) {
		if o.Agent != nil && unusable(o) {
			a.rescind(o, cause)
		}
	}
}

// unused notes that a framework let an offer go without a task.
func (a *Allocator) unused(o *cluster.Offer) {
	if o.Request == nil {
		o.Agent.Declines = min(o.Agent.Declines+1, whole.EnoughDeclines)
	} else if j := o.Request.Job; o.Won.Claim != 0 && j.ClaimBackoff.Until <= a.state.Now {
		a.state.BackOff(&j.ClaimBackoff)
		a.state.TouchJob(j)
	}
}

func (a *Allocator) expireLeases() {
	for a.state.Offers.NextExpiry() <= a.state.Now {
		o := a.state.Offers.Oldest()
		a.pause(o.Client.Framework)
		a.unused(o)
		a.rescind(o, CauseLeaseExpired)
	}
}

// dropRetracted removes from the queue the offers that this round made and then
// took back for a claim, so that no framework hears of them.
func (a *Allocator) dropRetracted(from int) {
	if a.state.Offers.Retracted == 0 {
		return
	}
	kept := slices.DeleteFunc(a.events[from:], func(e Event) bool {
		o, ok := e.(*Offer)
		return ok && a.state.Offers.Find(o.ID.id) == nil
	})
	a.events = a.events[:from+len(kept)]
}
