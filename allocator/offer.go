package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/internal/roletree"
)

// A holding is what an offer and a task have in common: resources of an agent,
// charged to a client.
type holding struct {
	agent   *agent
	client  *client
	bundle  *bundle
	request *request // nil for a whole offer, and for a task that names none
	won     winnings
	// due is when it is expected to be free again, or never.
	due tick
	// victim is set while a claim relies on it. candidate is how a plan last saw it.
	victim, candidate *victim
}

// winnings say how a holding was got through a claim. They are zero if it was not.
type winnings struct {
	claim    uint64
	coverage roletree.Coverage
}

type offer struct {
	holding
	id       serial
	expires  tick
	gangSize int

	slot int
	// These are set by the answer being checked.
	chosen, used bool
	pool         *pool

	onAgent, ofClient, forRequest list.Link[offer]
}

// issue turns resources that are already charged into an offer.
func (a *Allocator) issue(h holding, gangSize int) {
	o := a.offers.add(a.epoch)
	o.holding, o.gangSize = h, gangSize
	a.link(o)
	if o.agent.upkeep != nil {
		a.inquire(o.agent, o.client.framework)
	}
	// Taking can unblock others: a hold keeps less idle, or what is left is not what they refused.
	if ag := h.agent; len(ag.held) > 0 || !ag.filters.IsEmpty() && len(a.demand.classes) > 0 {
		a.ease()
	}
	a.ledger.Now.Shares.Grant(h.client.Now.Share)
	a.counters.OffersMade++
	e := a.offerEvents.next()
	o.describe(e)
	e.Expires = a.offers.expiry
	a.emit(e)
}

func (a *Allocator) link(o *offer) {
	o.agent.offers.Push(&o.onAgent, o)
	o.client.offers.Push(&o.ofClient, o)
	o.client.framework.offers++
	if r := o.request; r != nil {
		r.offers.Push(&o.forRequest, o)
		a.recount(r)
	}
}

// describe fills in an event, but for its Expires.
func (o *offer) describe(e *Offer) {
	e.ID, e.Framework, e.Role = OfferID{o.id}, o.client.framework.spec.ID, o.client.role
	e.Agent, e.Attributes, e.Resources = o.agent.ID, o.agent.Attributes, o.bundle.Resources
	if o.request != nil {
		e.Request, e.GangSize = o.request.spec.ID, o.gangSize
	}
	if u := o.agent.upkeep; u != nil {
		e.Maintenance = u.window.clone()
	}
}

// unlink ends an offer, and leaves its resources charged. Its memory is reused.
func (a *Allocator) unlink(o *offer) {
	o.agent.offers.Remove(&o.onAgent)
	o.client.offers.Remove(&o.ofClient)
	f := o.client.framework
	f.offers--
	if f.spec.MaxOffers > 0 {
		a.ease()
	}
	if r := o.request; r != nil {
		r.offers.Remove(&o.forRequest)
		a.recount(r)
	}
	a.offers.remove(o)
}

// discharge ends an offer and frees its resources. The caller calls freed.
func (a *Allocator) discharge(o *offer) {
	a.ledger.Discharge(&o.agent.Agent, &o.client.Account, o.bundle)
	if r := o.request; r != nil {
		a.inhabit(o.agent, r, r.spec.Labels, -1)
	}
	a.unlink(o)
}

// takeBack rescinds one offer, whatever becomes of its gang.
func (a *Allocator) takeBack(o *offer, cause Cause) {
	if a.offers.isNew(o) {
		a.offers.retracted++
		a.counters.OffersMade--
	} else {
		a.emit(&Rescind{Offer: OfferID{o.id}, Framework: o.client.framework.spec.ID, Cause: cause})
		a.counters.OffersRescinded++
	}
	ag := o.agent
	a.discharge(o)
	a.freed(ag)
}

// rescind takes back an offer, and the rest of its gang.
func (a *Allocator) rescind(o *offer, cause Cause) {
	j := o.gang()
	a.takeBack(o, cause)
	if j != nil && cause != CauseLeaseExpired {
		cause = CauseGangBroken
	}
	a.rescindGang(j, cause)
}

func (a *Allocator) rescindGang(j *job, cause Cause) {
	if j == nil || j.offered == 0 {
		return
	}
	for _, o := range j.offers() {
		a.takeBack(o, cause)
	}
}

func (a *Allocator) rescindAll(offers *list.List[offer], cause Cause) {
	for offers.Len() > 0 {
		a.rescind(offers.First(), cause)
	}
}

// rescindIf rescinds those of an agent's offers that a change has made unusable.
func (a *Allocator) rescindIf(ag *agent, cause Cause, unusable func(*offer) bool) {
	for _, o := range collect(&ag.offers) {
		if o.agent != nil && unusable(o) {
			a.rescind(o, cause)
		}
	}
}

// gang returns the job of an offer that is part of a gang, or nil.
func (o *offer) gang() *job {
	if o.gangSize == 0 {
		return nil
	}
	return o.request.job
}

func (o *offer) withGang() []*offer {
	if j := o.gang(); j != nil {
		return j.offers()
	}
	return []*offer{o}
}

// unused notes that a framework let an offer go without a task.
func (a *Allocator) unused(o *offer) {
	if o.request == nil {
		o.agent.spurned = min(o.agent.spurned+1, spurnedEnough)
	} else if j := o.request.job; o.won.claim != 0 && j.claimBackoff.until <= a.now {
		a.backOff(&j.claimBackoff)
		a.touchJob(j)
	}
}

func (a *Allocator) expireLeases() {
	for a.offers.nextExpiry() <= a.now {
		o := a.offers.oldest()
		a.pause(o.client.framework)
		a.unused(o)
		a.rescind(o, CauseLeaseExpired)
	}
}

// dropRetracted removes from the queue the offers that this round made and then
// took back for a claim, so that no framework hears of them.
func (a *Allocator) dropRetracted(from int) {
	if a.offers.retracted == 0 {
		return
	}
	kept := slices.DeleteFunc(a.events[from:], func(e Event) bool {
		o, ok := e.(*Offer)
		return ok && a.offers.find(o.ID.id) == nil
	})
	a.events = a.events[:from+len(kept)]
}
