package fit

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

func KindOf(b cluster.Bound) Kind {
	switch {
	case b.Hook != "":
		return ByHook
	case b.By.IsRoot():
		return ByHeadroom
	}
	return ByLimit
}

// Unbounded reports that quota can cut nothing that the client is given.
func (fd *Finder) Unbounded(c *cluster.Client) bool {
	return fd.Hooks.Limits == nil && fd.Claims.All.Len() == 0 && fd.Ledger.Now.Roles.Unbounded(c.Now.Quota)
}

// Room returns how much more of unreserved resource i a client may be offered.
// It must be allowed both now and later, which keeps room for claimants.
func (fd *Finder) Room(c *cluster.Client, i int, aside vec.V) cluster.Bound {
	b := fd.HookRoom(c, c.Now, i)
	b.Tighten(fd.Ledger.Now, c.Now, aside)
	if fd.Claims.All.Len() > 0 {
		if later := fd.HookRoom(c, c.Later, i); later.Room < b.Room {
			b = later
		}
		b.Tighten(fd.Ledger.Later, c.Later, nil)
	}
	return b
}

// HookRoom returns the room that the quota hooks leave.
func (fd *Finder) HookRoom(c *cluster.Client, e ledger.Entry[*cluster.Client], i int) cluster.Bound {
	b := cluster.Bound{Resource: i, Room: roletree.Unlimited}
	if fd.Hooks.Limits == nil {
		return b
	}
	for n := e.Quota.Parent; !n.IsRoot(); n = n.Parent {
		for h, limit := range fd.Hooks.Limits(c, n.Path) {
			if most := limit.At(i); most != roletree.Unlimited && max(0, most-n.Consumed(i)) < b.Room {
				b.Room, b.By, b.Hook = max(0, most-n.Consumed(i)), n, fd.Hooks.Limiters[h]
			}
		}
	}
	return b
}

// Exceeds returns a bound that keeps a client from some unreserved amounts, if
// there is one. Of several it returns the same whatever the names' indexes.
func (fd *Finder) Exceeds(c *cluster.Client, amounts, aside vec.V) (cluster.Bound, bool) {
	if fd.Unbounded(c) {
		return cluster.Bound{}, false
	}
	return fd.FirstShort(amounts, func(i int) cluster.Bound { return fd.Room(c, i, aside) })
}

func (fd *Finder) FirstShort(amounts vec.V, room func(i int) cluster.Bound) (first cluster.Bound, short bool) {
	names := &fd.Ledger.Names
	for i, amount := range amounts {
		if amount > 0 && (!short || names.Name(i) < names.Name(first.Resource)) {
			if b := room(i); b.Room < amount {
				first, short = b, true
			}
		}
	}
	return first, short
}

// Coverage returns the levels at which a job's next task, or its gang, is covered.
func (fd *Finder) Coverage(j *cluster.Job) roletree.Coverage {
	return j.Client.Later.Quota.Coverage(j.Uses, j.Extra)
}
