package allocator

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
)

// Accept uses up offers: it applies the operations, charges the tasks, and frees
// the rest. Each task then gets a [Launch] or a [Rejected] event, at once unless
// a hook waits. The offers of a gang must be accepted together.
//
// If an offer has expired or been rescinded, the error is [ErrStale]. After any
// error the other offers still stand, until they are declined or expire.
func (a *Allocator) Accept(call Accept) error {
	f, err := a.framework(call.Framework)
	if err != nil {
		return err
	}
	d := &a.answer
	defer d.reset()
	if err := d.gather(a, f, call.Offers); err != nil {
		return err
	}
	if err := d.check(a, f, &call); err != nil {
		return err
	}
	a.counters.OffersAccepted += uint64(len(d.offers))
	tasks := a.applyAnswer(d, &call)
	a.bind(f, tasks, d.conversions)
	a.settle()
	return nil
}

// Decline gives offers back. Declining part of a gang rescinds the rest. If one
// is stale it fails with [ErrStale], and declines none; [Allocator.Offer] tells which.
func (a *Allocator) Decline(call Decline) error {
	f, err := a.framework(call.Framework)
	if err != nil {
		return err
	}
	d := &a.answer
	defer d.reset()
	if err := d.gather(a, f, call.Offers); err != nil {
		return err
	}
	a.counters.OffersDeclined += uint64(len(d.offers))
	a.answered(f)
	if call.Refuse != For(0) {
		d.pool()
	}
	a.refuse(d, call.Refuse)
	for _, o := range d.offers {
		ag := o.Agent
		a.unused(o)
		a.state.DischargeOffer(o)
		a.state.Freed(ag)
	}
	for _, j := range d.gangs {
		a.rescindGang(j, CauseGangBroken)
	}
	a.settle()
	return nil
}

// answered forgives a framework its expired leases and rejected accepts.
func (a *Allocator) answered(f *cluster.Framework) { f.Backoff.Failures = 0 }

// refuse makes filters of what is left in the answer's pools.
func (a *Allocator) refuse(d *answer, period Period) {
	length := period.Or(cluster.DefaultRefusal)
	if length == 0 {
		return
	}
	until := a.state.Now.Add(max(length, time.Second))
	for _, p := range d.pools {
		if left := p.spare(a); !left.IsEmpty() {
			a.state.Refusals.Add(p.agent, &p.agent.Filters, &p.client.Filters, left, until)
			a.state.Refused(p.agent)
		}
	}
}

// applyAnswer carries out an answer that has been checked, and returns its tasks.
func (a *Allocator) applyAnswer(d *answer, call *Accept) []*cluster.Task {
	a.state.ExpectTasks(a.state.Offers.Live)
	a.refuse(d, call.Refuse)
	a.state.Note(cluster.VictimsChanged) // reclaim no longer has these offers to count on
	asOffered := d.exact && !a.hooks.binding()
	if !asOffered {
		a.state.Note(cluster.SpaceTaken)
	}
	for i := range d.parts {
		p := &d.parts[i]
		p.task = a.newTask(&call.Tasks[i])
		o := p.offer
		p.task.Holding = cluster.Holding{Agent: o.Agent, Client: o.Client, Bundle: p.bundle, Request: p.request, Won: o.Won, Due: timers.Never}
		p.task.OwnsBundle = !d.exact
		if asOffered { // holds need not look again, unless its start says otherwise
			p.task.Due, p.task.Guessed = o.Due, o.Guessed
		}
		p.task.Inherit()
		d.tasks = append(d.tasks, p.task)
		a.joinGroupOf(d, p, call.Group)
		// The task is listed before its offer goes, so that its neighbours never seem to leave.
		a.state.FileTask(p.task)
		o.Agent.Declines, o.Used = 0, true
	}
	for _, o := range d.offers {
		a.consume(o, d.exact)
	}
	if !d.exact {
		a.recharge(d)
	}
	for _, p := range d.parts {
		if p.request != nil && !p.sized {
			a.trimOffers(p.request)
		}
	}
	for _, j := range d.gangs {
		if j.Short > 0 { // some of its minimum went unused
			a.rescindGang(j, CauseGangBroken)
		}
	}
	return d.tasks
}

// consume ends an accepted offer. If exact, a task takes over its charge.
func (a *Allocator) consume(o *cluster.Offer, exact bool) {
	if !o.Used {
		a.unused(o)
	}
	if !exact {
		a.state.DischargeOffer(o)
		return
	}
	if r := o.Request; r != nil {
		a.state.AddNeighbor(o.Agent, r, r.Spec.Labels, -1)
	}
	a.state.UnlinkOffer(o)
}

// recharge converts the resources of discharged offers, and charges the tasks.
func (a *Allocator) recharge(d *answer) {
	for i := range d.conversions {
		a.convert(&d.conversions[i])
	}
	for _, t := range d.tasks {
		a.state.Ledger.Charge(&t.Agent.Agent, &t.Client.Account, t.Bundle)
	}
	if a.hooks.binding() && len(d.tasks) > 0 {
		for i := range d.conversions {
			a.escrow(&d.conversions[i])
		}
	}
	for _, p := range d.pools {
		a.state.Freed(p.agent)
	}
	for _, c := range d.conversions {
		a.rescindDestroyed(c)
	}
}

// joinGroupOf puts a task in the group of its gang, or with all those of its accept.
// An elastic gang is one group, however many accepts it takes.
func (a *Allocator) joinGroupOf(d *answer, p *part, all bool) {
	var key *cluster.Job
	var standing *cluster.Group
	switch r := p.request; {
	case r != nil && r.Job.Elastic():
		key, standing = r.Job, r.Job.Group()
	case !all && p.offer.Gang() == nil:
		return
	case !all:
		key = r.Job
	}
	if d.groups == nil {
		d.groups = map[*cluster.Job]*cluster.Group{}
	}
	if d.groups[key] = cmp.Or(d.groups[key], standing); d.groups[key] == nil {
		d.groups[key] = a.state.NewGroup(p.offer.Client)
	}
	a.state.JoinGroup(p.task, d.groups[key])
}

func staleOffer(id OfferID) error {
	return fmt.Errorf("offer %v: %w: it has been answered, has expired or was rescinded", id, ErrStale)
}
