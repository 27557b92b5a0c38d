package allocator

import (
	"fmt"
	"time"

	"github.com/tender/tender/resources"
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
	d := &a.scratch.deal
	defer d.reset()
	if err := d.gather(a, f, call.Offers); err != nil {
		return err
	}
	if err := d.check(a, f, &call); err != nil {
		return err
	}
	a.counters.OffersAccepted += uint64(len(d.offers))
	tasks := a.strike(d, &call)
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
	d := &a.scratch.deal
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
		ag := o.agent
		a.unused(o)
		a.discharge(o)
		a.freed(ag)
	}
	for _, j := range d.gangs {
		a.rescindGang(j, CauseGangBroken)
	}
	a.settle()
	return nil
}

// answered forgives a framework its expired leases and rejected accepts.
func (a *Allocator) answered(f *framework) { f.backoff.failures = 0 }

// refuse makes filters of what is left in the deal's pools.
func (a *Allocator) refuse(d *deal, period Period) {
	length := period.Or(defaultRefusal)
	if length == 0 {
		return
	}
	until := a.now.Add(max(length, time.Second))
	for _, p := range d.pools {
		if left := p.left.Filter(unshared); !left.IsEmpty() {
			a.refusals.Add(p.agent, &p.agent.filters, &p.client.filters, left, until)
			a.news.rejudge = a.news.rejudge || p.agent.outlook != nil // a berth there may be refused too
		}
	}
}

func unshared(item resources.Item) bool { return !item.Shared() }

// strike carries out a deal that has been checked, and returns its tasks.
func (a *Allocator) strike(d *deal, call *Accept) []*task {
	a.expectTasks(a.offers.live)
	a.refuse(d, call.Refuse)
	a.news.changed = true // reclaim no longer has these offers to count on
	for i := range d.parts {
		p := &d.parts[i]
		p.task = a.newTask(&call.Tasks[i])
		o := p.offer
		p.task.holding = holding{agent: o.agent, client: o.client, bundle: p.bundle, request: p.request, won: o.won, due: never}
		p.task.inherit()
		d.tasks = append(d.tasks, p.task)
		// The task is listed before its offer goes, so that its neighbours never seem to leave.
		a.enlist(p.task)
		a.joinGroupOf(d, p, call.Group)
		o.agent.spurned, o.used = 0, true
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
	return d.tasks
}

// consume ends an accepted offer. If exact, a task takes over its charge.
func (a *Allocator) consume(o *offer, exact bool) {
	if !o.used {
		a.unused(o)
	}
	if !exact {
		a.discharge(o)
		return
	}
	if r := o.request; r != nil {
		a.inhabit(o.agent, r, r.spec.Labels, -1)
	}
	a.unlink(o)
}

// recharge converts the resources of discharged offers, and charges the tasks.
func (a *Allocator) recharge(d *deal) {
	for i := range d.conversions {
		a.convert(&d.conversions[i])
	}
	for _, t := range d.tasks {
		a.ledger.Charge(&t.agent.Agent, &t.client.Account, t.bundle)
	}
	if a.hooks.binding() && len(d.tasks) > 0 {
		for i := range d.conversions {
			a.escrow(&d.conversions[i])
		}
	}
	for _, p := range d.pools {
		a.freed(p.agent)
	}
	for _, c := range d.conversions {
		a.rescindDestroyed(c)
	}
}

func (a *Allocator) joinGroupOf(d *deal, p *part, all bool) {
	key := p.offer.gang()
	if all {
		key = nil
	} else if key == nil {
		return
	}
	if d.groups == nil {
		d.groups = map[*job]*group{}
	}
	if d.groups[key] == nil {
		d.groups[key] = a.newGroup(p.offer.client)
	}
	a.joinGroup(p.task, d.groups[key])
}

func staleOffer(id OfferID) error {
	return fmt.Errorf("offer %v: %w: it has been answered, has expired or was rescinded", id, ErrStale)
}
