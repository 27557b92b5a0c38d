package allocator

import (
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// A bound is what keeps a client from more of one resource.
type bound struct {
	resource int
	room     int64
	by       *roletree.Node // a role for its limit, or the root for headroom
	hook     string         // if the limit is a hook's
}

func (b bound) kind() ReasonKind {
	switch {
	case b.hook != "":
		return ReasonHook
	case b.by.IsRoot():
		return ReasonHeadroom
	}
	return ReasonLimit
}

// unbounded reports that quota can cut nothing that the client is given.
func (a *Allocator) unbounded(c *client) bool {
	return len(a.hooks.quota) == 0 && a.claims.all.Len() == 0 && a.ledger.Now.Roles.Unbounded(c.Now.Quota)
}

// room returns how much more of unreserved resource i a client may be offered.
// It must be allowed both now and later, which keeps room for claimants.
func (a *Allocator) room(c *client, i int, aside vec.V) bound {
	b := a.hookRoom(c, c.Now, i)
	b.tighten(a.ledger.Now, c.Now, aside)
	if a.claims.all.Len() > 0 {
		if later := a.hookRoom(c, c.Later, i); later.room < b.room {
			b = later
		}
		b.tighten(a.ledger.Later, c.Later, nil)
	}
	return b
}

func (b *bound) tighten(books *ledger.Books[*client], e ledger.Entry[*client], aside vec.V) {
	if room, by := books.Roles.Room(e.Quota, b.resource, aside.At(b.resource)); room < b.room {
		b.room, b.by, b.hook = room, by, ""
	}
}

// hookRoom returns the room that the quota hooks leave.
func (a *Allocator) hookRoom(c *client, e ledger.Entry[*client], i int) bound {
	b := bound{resource: i, room: roletree.Unlimited}
	if len(a.hooks.quota) == 0 {
		return b
	}
	for n := e.Quota.Parent; !n.IsRoot(); n = n.Parent {
		for h, limit := range a.hookLimits(c, n.Path) {
			if most := limit.At(i); most != roletree.Unlimited && max(0, most-n.Consumed(i)) < b.room {
				b.room, b.by, b.hook = max(0, most-n.Consumed(i)), n, a.hooks.quota[h].Name
			}
		}
	}
	return b
}

// exceeds returns a bound that keeps a client from some unreserved amounts, if
// there is one. Of several it returns the same whatever the names' indexes.
func (a *Allocator) exceeds(c *client, amounts, aside vec.V) (bound, bool) {
	if a.unbounded(c) {
		return bound{}, false
	}
	return a.firstShort(amounts, func(i int) bound { return a.room(c, i, aside) })
}

func (a *Allocator) firstShort(amounts vec.V, room func(i int) bound) (first bound, short bool) {
	names := &a.ledger.Names
	for i, amount := range amounts {
		if amount > 0 && (!short || names.Name(i) < names.Name(first.resource)) {
			if b := room(i); b.room < amount {
				first, short = b, true
			}
		}
	}
	return first, short
}

// coverage returns the levels at which a job's next task, or its gang, is covered.
func (a *Allocator) coverage(j *job) roletree.Coverage {
	return j.client.Later.Quota.Coverage(j.uses, j.extra)
}
