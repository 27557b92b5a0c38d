package cluster

import (
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
)

// A Holding is what an offer and a task have in common: resources of an agent,
// charged to a client.
type Holding struct {
	Agent   *Agent
	Client  *Client
	Bundle  *ledger.Bundle
	Request *Request // nil for a whole offer, and for a task that names none
	Won     Win
	// Due is when it is expected to be free again, or never.
	Due timers.Time
	// Guessed is when it is taken to end for want of a hint, or 0.
	Guessed timers.Time
	// Victim is set while a claim relies on it.
	Victim  *Victim
	Reclaim Mark
}

// A Win says how a holding was got through a claim. It is zero if it was not.
type Win struct {
	Claim    uint64
	Coverage roletree.Coverage
}

// An Offer is resources of one agent that are leased to a client.
type Offer struct {
	Holding
	ID       Serial
	Expires  timers.Time
	GangSize int

	slot int32
	// These are set by the answer being checked.
	Chosen, Used bool
	Pool         int32 // its index among the pools of that answer

	toClient, toRequest list.Seat
	onAgent             list.Link[Offer]
}

// LinkOffer enters an offer with its agent, its client and its request.
func (st *State) LinkOffer(o *Offer) {
	o.Agent.Offers.Push(&o.onAgent, o)
	st.ForgetTimeline(o.Agent)
	o.Client.Offers.Push(&o.toClient, o)
	o.Client.Framework.OfferCount++
	if r := o.Request; r != nil {
		r.Framework.SizedOffers++
		r.Offers.Push(&o.toRequest, o)
		st.Recount(r)
	}
}

// UnlinkOffer ends an offer, and leaves its resources charged. Its memory is reused.
func (st *State) UnlinkOffer(o *Offer) {
	o.Agent.Offers.Remove(&o.onAgent)
	st.ForgetTimeline(o.Agent)
	o.Client.Offers.Remove(&o.toClient)
	f := o.Client.Framework
	f.OfferCount--
	if f.Spec.MaxOffers > 0 || f.AtCap(MaxGangTasks) {
		st.Note(ObstacleLifted)
	}
	if r := o.Request; r != nil {
		f.SizedOffers--
		r.Offers.Remove(&o.toRequest)
		st.Recount(r)
	}
	st.Offers.remove(o)
}

// DischargeOffer ends an offer and frees its resources. The caller calls [State.Freed].
func (st *State) DischargeOffer(o *Offer) {
	st.Ledger.Discharge(&o.Agent.Agent, &o.Client.Account, o.Bundle)
	if r := o.Request; r != nil {
		st.AddNeighbor(o.Agent, r, r.Spec.Labels, -1)
	}
	st.UnlinkOffer(o)
}

// Gang returns the job of an offer that is part of a gang, or nil.
func (o *Offer) Gang() *Job {
	if o.GangSize == 0 {
		return nil
	}
	return o.Request.Job
}

// WithGang returns the offers that stand or fall with this one, itself included.
func (o *Offer) WithGang() []*Offer {
	if j := o.Gang(); j != nil {
		return j.AllOffers()
	}
	return []*Offer{o}
}
