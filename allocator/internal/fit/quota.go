package fit

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// Unbounded reports that quota can cut nothing that the client is given.
func (fd *Finder) Unbounded(c *cluster.Client) bool {
	return fd.Hooks.Limits == nil && fd.Claims.All.Len() == 0 && fd.Ledger.Now.Roles.Unbounded(c.Now.Quota)
}

// Room returns how much more of unreserved resource i a client may be offered.
// It must be allowed both now and later, which keeps room for claimants. Unless
// who is nil, it leaves out what is on closed agents, and what holds keep from who.
func (fd *Finder) Room(c *cluster.Client, i int, who *cluster.Applicant) cluster.Bound {
	roles := fd.Ledger.Now.Roles
	var closed int64
	if who != nil && !who.OnClosed && roles.HoldsBack(i) {
		closed = fd.ClosedFree().At(i)
	}
	b := fd.HookRoom(c, c.Now, i)
	tighten(&b, roles, c.Now.Quota, closed)
	if fd.Claims.All.Len() > 0 {
		if later := fd.LaterRoom(c, i); later.Room < b.Room {
			b = later
		}
	}
	if who == nil || len(fd.Holds) == 0 {
		return b
	}
	unheld := b.Room
	if roles.HoldsBack(i) {
		tighten(&b, roles, c.Now.Quota, closed+fd.HeldAgainst(who, i))
	}
	for n := c.Now.Quota.Parent; !n.IsRoot(); n = n.Parent {
		if !n.Limited(i) {
			continue
		}
		held, _ := fd.HeldUnder(n, who, i)
		if room := max(0, n.Left(i)-held); room < b.Room {
			b.Room, b.By, b.Hook = room, n, ""
		}
	}
	b.Held = b.Room < unheld
	return b
}

// LaterRoom is [Finder.Room] for when every claim has run its course.
func (fd *Finder) LaterRoom(c *cluster.Client, i int) cluster.Bound {
	b := fd.HookRoom(c, c.Later, i)
	tighten(&b, fd.Ledger.Later.Roles, c.Later.Quota, 0)
	return b
}

// tighten lowers a bound to the room in one tree, with some of the cluster set aside.
func tighten(b *cluster.Bound, roles *roletree.Tree, own *roletree.Node, aside int64) {
	if room, by := roles.Room(own, b.Resource, aside); room < b.Room {
		b.Room, b.By, b.Hook = room, by, ""
	}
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
func (fd *Finder) Exceeds(c *cluster.Client, amounts vec.V, who *cluster.Applicant) (cluster.Bound, bool) {
	if fd.Unbounded(c) {
		return cluster.Bound{}, false
	}
	return fd.FirstShort(amounts, func(i int) cluster.Bound { return fd.Room(c, i, who) })
}

// FirstShort returns, of the bounds that leave less room than some amounts, the one
// whose resource has the first name.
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

// Affordable reports whether quota and the cluster's totals leave a job any chance.
func (fd *Finder) Affordable(who *cluster.Applicant) bool {
	c, j := who.Client, who.Job
	if c.Framework.AtCap(j.Size) {
		return false
	}
	if j.Size == 1 && fd.Unbounded(c) || c.HasReservations() {
		return true
	}
	for i, amount := range j.Extra {
		if amount > fd.Ledger.Now.Roles.Spare(i) {
			return false
		}
	}
	who.OnClosed = true // each agent is asked about again, if any is closed
	_, over := fd.Exceeds(c, j.Extra, who)
	who.OnClosed = false
	return !over
}

// ClosedMatters reports whether headroom depends on the agent, for work that wants some amounts.
func (fd *Finder) ClosedMatters(amounts vec.V) bool {
	for i, amount := range amounts {
		if amount > 0 && fd.Ledger.Now.Roles.HoldsBack(i) && fd.ClosedFree().At(i) > 0 {
			return true
		}
	}
	return false
}
