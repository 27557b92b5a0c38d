package allocator

import (
	"cmp"

	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/refusals"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// The lanes of the present share tree.
const (
	laneWhole sharetree.Lane = iota // wants whole offers
	laneOwed                        // and may be short of a guarantee
	laneSized                       // has a class in the line for offers
)

// The lanes of the later share tree, which reclaim walks.
const (
	laneHolding sharetree.Lane = iota
	laneClaiming
)

// A client is one framework in one role. It exists while the framework
// subscribes to the role or has tasks under it.
type client struct {
	ledger.Account[*client]
	framework              *framework
	role                   roles.Path
	subscribed, suppressed bool
	// lastOffer is when it last had a whole offer, or began to want them. turn
	// orders the clients for which that time is the same.
	lastOffer tick
	turn      uint64

	offers  list.List[offer]
	tasks   list.List[task]
	filters refusals.Client[agent]
	gangs   map[string]*job
	groups  map[string]*group

	// The rest is worked out from the above, and from the framework's settings.
	eligible   bool // it may be made offers
	constraint placement.Constraint
	minimums   []resources.Quantities // nil for the allocator's
	queueLink  list.Link[client]
	ready      [lines]heap.Heap[*ticket, byPrecedence]

	// paused and unowed keep it out of laneWhole and laneOwed for the rest of a round.
	paused, unowed bool
	narrow         bool
	anchors        []label
	weighed        uint64 // the round in which it was last considered for being narrow
}

// client returns a framework's client in a role, making it if there is none.
func (a *Allocator) client(f *framework, role roles.Path) *client {
	c := f.clients[role]
	if c == nil {
		c = &client{framework: f, role: role}
		c.Account = a.ledger.Open(role, string(f.spec.ID), c)
		if a.settings.reclaim.Enabled {
			a.ledger.Later.Shares.Enter(c.Later.Share, laneHolding, 0)
		}
		f.clients[role] = c
	}
	return c
}

func (a *Allocator) setSubscribed(c *client, subscribed bool) {
	if c.subscribed == subscribed {
		return
	}
	spec, delta := &c.framework.spec, -1
	c.subscribed = subscribed
	if subscribed {
		delta = 1
		c.constraint, c.minimums = spec.Constraints[c.role], nil
		if minimums, own := spec.Minimums[c.role]; own && len(minimums) == 0 {
			c.minimums = []resources.Quantities{{}}
		} else if own {
			c.minimums = minimums
		}
	}
	if c.minimums != nil {
		a.whole.ownMinimums += delta
	}
	a.ledger.Subscribe(&c.Account, delta, !spec.Sized)
}

// leave finishes the departure of a client that is no longer subscribed.
func (a *Allocator) leave(c *client, cause Cause) {
	c.suppressed = false
	a.refresh(c)
	a.rescindAll(&c.offers, cause)
	a.clearFilters(c)
	a.prune(c)
}

// prune forgets a client that has nothing left, and with it an absent framework.
func (a *Allocator) prune(c *client) {
	f := c.framework
	if c.subscribed || c.tasks.Len() > 0 {
		return
	}
	a.refileJobs() // so that none of its classes stays in line
	a.ledger.Close(&c.Account)
	delete(f.clients, c.role)
	a.demand.forgetTurn(a.ledger.Now.Roles, c.role)
	if !f.present && len(f.clients) == 0 {
		a.forgetFramework(f)
		a.absent--
	}
}

func (a *Allocator) clearFilters(c *client) { a.refusals.ClearClient(&c.filters, a.reopen) }

// refresh works out whether a client may be made offers, and files it accordingly.
func (a *Allocator) refresh(c *client) {
	f := c.framework
	if eligible := c.subscribed && f.active && !c.suppressed && f.backoff.until <= a.now; eligible != c.eligible {
		c.eligible, a.news.rejudge = eligible, true
		a.ease()
	}
	whole := c.eligible && !f.spec.Sized
	if whole && !c.queueLink.Linked() {
		a.whole.requeue(c, a.now)
		a.whole.wakeAll = true
	} else if !whole {
		a.whole.queue.Remove(&c.queueLink)
	}
	a.ledger.Now.Shares.SetDemand(c.Now.Share, whole)
	a.resetLanes(c)
}

// resetLanes puts a client in the lanes for whole offers that its settings call for.
func (a *Allocator) resetLanes(c *client) {
	a.whole.widen(c)
	if c.wantsWhole() {
		a.enterLanes(c)
	} else {
		a.leaveLanes(c)
	}
}

func (a *Allocator) enterLanes(c *client) {
	shares := a.ledger.Now.Shares
	if !c.paused {
		shares.Enter(c.Now.Share, laneWhole, 0)
	}
	if !c.unowed && c.Now.Quota.Guaranteed() {
		shares.Enter(c.Now.Share, laneOwed, 0)
	} else {
		shares.Leave(c.Now.Share, laneOwed)
	}
}

func (a *Allocator) leaveLanes(c *client) {
	a.ledger.Now.Shares.Leave(c.Now.Share, laneWhole)
	a.ledger.Now.Shares.Leave(c.Now.Share, laneOwed)
}

func (c *client) wantsWhole() bool { return c.queueLink.Linked() }

// hasReservations reports whether any scalar is reserved to its role or an ancestor.
func (c *client) hasReservations() bool {
	for n := c.Now.Quota.Parent; !n.IsRoot(); n = n.Parent {
		if !n.Own.Reserved.IsZero() {
			return true
		}
	}
	return false
}

func byClientName(x, y *client) int {
	return cmp.Or(cmp.Compare(x.role, y.role), cmp.Compare(x.framework.spec.ID, y.framework.spec.ID))
}
