package cluster

import (
	"cmp"

	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/refusals"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// The lanes of the present share tree.
const (
	LaneWhole sharetree.Lane = iota // wants whole offers
	LaneOwed                        // and may be short of a guarantee
	LaneSized                       // has a class in the line for offers
)

// The lanes of the later share tree, which reclaim walks.
const (
	LaneHolding sharetree.Lane = iota
	LaneClaiming
)

// A Client is one framework in one role. It exists while the framework
// subscribes to the role or has tasks under it.
type Client struct {
	// The fields that every offer touches come first, to share cache lines.
	Framework *Framework
	Role      roles.Path
	Offers    ClientOffers
	// LastOffer is when it last had a whole offer, or began to want them.
	LastOffer timers.Time
	// Constraint, Minimums and Eligible are worked out from the framework's settings.
	Constraint             placement.Constraint
	Minimums               []resources.Quantities // nil for the allocator's
	Eligible               bool                   // it may be made offers
	Subscribed, Suppressed bool
	ledger.Account[*Client]

	// Turn orders the clients whose LastOffer is the same.
	Turn    uint64
	Tasks   ClientTasks
	Waiting list.List[Request] // that have tasks waiting or pausing
	Filters refusals.Client[Agent]
	Gangs   map[string]*Job
	groups  map[string]*Group

	// The rest is worked out from the above.
	QueueLink list.Link[Client]
	Backlog   Backlog
	Ready     [Lines]heap.Heap[*Ticket, ByPrecedence]
	Parking   Parking

	// Paused and Unowed keep it out of LaneWhole and LaneOwed for the rest of a round.
	Paused, Unowed bool
	Confined       bool
	Anchors        []Label
	Examined       uint64 // the round in which it was last considered for being confined
}

// WantsWhole reports whether the client is to be made whole offers.
func (c *Client) WantsWhole() bool { return c.QueueLink.Linked() }

// HasReservations reports whether any scalar is reserved to its role or an ancestor.
func (c *Client) HasReservations() bool {
	for n := c.Now.Quota.Parent; !n.IsRoot(); n = n.Parent {
		if !n.Own.Reserved.IsZero() {
			return true
		}
	}
	return false
}

// ByClientName orders clients by role, and then by framework.
func ByClientName(x, y *Client) int {
	return cmp.Or(cmp.Compare(x.Role, y.Role), cmp.Compare(x.Framework.Spec.ID, y.Framework.Spec.ID))
}
