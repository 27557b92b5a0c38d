package allocator

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// client returns a framework's client in a role, making it if there is none.
func (a *Allocator) client(f *cluster.Framework, role roles.Path) *cluster.Client {
	c := f.Clients[role]
	if c == nil {
		c = &cluster.Client{Framework: f, Role: role}
		c.Account = a.state.Ledger.Open(role, string(f.Spec.ID), c)
		if a.state.Settings.Reclaim.Enabled {
			a.state.Ledger.Later.Shares.Enter(c.Later.Share, cluster.LaneHolding, 0)
		}
		f.Clients[role] = c
	}
	return c
}

func (a *Allocator) setSubscribed(c *cluster.Client, subscribed bool) {
	if c.Subscribed == subscribed {
		return
	}
	spec, delta := &c.Framework.Spec, -1
	c.Subscribed = subscribed
	if subscribed {
		delta = 1
		c.Constraint, c.Minimums = spec.Constraints[c.Role], nil
		if minimums, own := spec.Minimums[c.Role]; own && len(minimums) == 0 {
			c.Minimums = []resources.Quantities{{}}
		} else if own {
			c.Minimums = minimums
		}
	}
	if c.Minimums != nil {
		a.whole.Memory.OwnMinimums += delta
	}
	a.state.Ledger.Subscribe(&c.Account, delta, !spec.Sized)
}

// leave finishes the departure of a client that is no longer subscribed.
func (a *Allocator) leave(c *cluster.Client, cause Cause) {
	c.Suppressed = false
	a.refresh(c)
	a.rescindAll(&c.Offers, cause)
	a.clearFilters(c)
	a.prune(c)
}

// prune forgets a client that has nothing left, and with it an absent framework.
func (a *Allocator) prune(c *cluster.Client) {
	f := c.Framework
	if c.Subscribed || c.Tasks.Len() > 0 {
		return
	}
	a.queue.RefileJobs() // so that none of its classes stays in line
	a.state.Ledger.Close(&c.Account)
	delete(f.Clients, c.Role)
	a.state.Demand.ForgetRecord(a.state.Ledger.Now.Roles, c.Role)
	if !f.Present && len(f.Clients) == 0 {
		a.forgetFramework(f)
		a.state.AbsentFrameworks--
	}
}

func (a *Allocator) clearFilters(c *cluster.Client) {
	a.state.Refusals.ClearClient(&c.Filters, a.state.Unfilter)
}

// refresh works out whether a client may be made offers, and files it accordingly.
func (a *Allocator) refresh(c *cluster.Client) {
	f := c.Framework
	if eligible := c.Subscribed && f.Active && !c.Suppressed && f.Backoff.Until <= a.state.Now; eligible != c.Eligible {
		c.Eligible = eligible
		a.state.Note(cluster.DemandChanged)
	}
	whole := c.Eligible && !f.Spec.Sized
	if whole && !c.QueueLink.Linked() {
		a.whole.Requeue(c)
		a.state.Note(cluster.WholeOffersWanted)
	} else if !whole {
		a.state.WholeQueue.Remove(&c.QueueLink)
	}
	a.state.Ledger.Now.Shares.SetDemand(c.Now.Share, whole)
	a.whole.ResetLanes(c)
}
