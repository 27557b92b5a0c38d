package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// audit recomputes all that the allocator keeps up to date.
func (m *machine) audit() {
	a := m.a
	must(len(a.demand.touched)+len(a.unpublished) == 0 && !a.lineup.open, "a call left work unfinished")
	m.checkOutstanding()
	auditAgents(a)
	auditBooks(a, a.ledger.Now, func(c *client) ledger.Entry[*client] { return c.Now })
	auditBooks(a, a.ledger.Later, func(c *client) ledger.Entry[*client] { return c.Later })
	auditLanes(a)
	auditIndex(a, m.config.Packing)
	auditFrameworks(a)
	auditTasks(a)
	auditDemand(a)
	auditLineup(a)
	auditHolds(a)
	auditClaims(a)
	auditNotices(a)
}

func mustEqualAmounts(got, want vec.V, what string) {
	if !got.Equal(want) {
		must(false, "%s: got %v, want %v", what, got, want)
	}
}

func (a *Allocator) scalarsOf(r resources.Resources, keep func(resources.Item) bool) (sum vec.V) {
	for item := range r.All() {
		if item.Kind() == resources.KindScalar && keep(item) {
			a.ledger.Names.Put(&sum, item.Name(), int64(item.Amount()))
		}
	}
	return sum
}

func unreserved(item resources.Item) bool { return item.Role() == "" && !item.Revocable() }

func (a *Allocator) allClients() (clients []*client) {
	for _, f := range sortedValues(a.frameworks) {
		clients = append(clients, f.sortedClients()...)
	}
	return clients
}

// heldOn returns what is offered or used on an agent.
func heldOn(ag *agent) resources.Resources {
	var parts []resources.Resources
	for o := range ag.offers.All() {
		parts = append(parts, o.bundle.Resources)
	}
	for t := range ag.tasks.All() {
		parts = append(parts, t.bundle.Resources)
	}
	return sumOf(parts...)
}

// asideOn returns what is kept on an agent for claims, and for accepts that may be undone.
func (a *Allocator) asideOn(ag *agent) resources.Resources {
	var parts []resources.Resources
	for c := range a.claims.all.All() {
		for _, b := range c.berths {
			if b.agent == ag && b.secured != nil {
				parts = append(parts, b.secured.Resources)
			}
		}
	}
	for b := range a.bindings.All() {
		for _, c := range b.conversions {
			if c.agent == ag {
				parts = append(parts, c.kept.Resources)
			}
		}
	}
	return sumOf(parts...)
}

func auditAgents(a *Allocator) {
	var total, overdrawn vec.V
	mustEqual(a.fleet.Len(), len(a.agents), "agents in the fleet")
	for ag := range a.fleet.All() {
		held, free, all := heldOn(ag), a.ledger.Resources(&ag.Free), ag.Total.Resources.Filter(unshared)
		total.Add(a.scalarsOf(ag.Total.Resources, func(resources.Item) bool { return true }), 1)
		mustEqual(ag.Overcommitted(), !all.Contains(held), "whether an agent is overcommitted")
		mustEqualAmounts(ag.FreeScalars, a.scalarsOf(free, unshared), "an agent's free scalars")
		must(ag.offers.Len() == 0 || ag.active && !ag.Overcommitted(), "an agent that is out of service has offers")
		if ag.Overcommitted() {
			overdrawn.Add(a.scalarsOf(held, unshared), 1)
			must(free.IsEmpty() && a.asideOn(ag).IsEmpty(), "an overcommitted agent has room")
			continue
		}
		mustMatch(sumOf(free, held, a.asideOn(ag)), all, "free + offered + used + kept")
		mustMatch(a.ledger.Available(&ag.Agent).Resources, free, "an agent's free bundle")
		info, err := a.Agent(ag.ID)
		must(err == nil, "Agent: %v", err)
		mustMatch(sumOf(info.Free, info.Offered, info.Used), all, "free + offered + used")
		for o := range ag.offers.All() {
			must(ag.Total.Resources.Contains(o.bundle.Shared), "a shared volume that is gone is on offer")
		}
	}
	mustEqualAmounts(a.ledger.Total, total, "the cluster's total")
	mustEqualAmounts(a.ledger.Overdrawn, overdrawn, "what is used on overcommitted agents")
}

// holdingsOf returns what a client holds now or, once all claims are done, later.
func holdingsOf(a *Allocator, c *client, later bool) (held []resources.Resources) {
	for o := range c.offers.All() {
		held = append(held, o.bundle.Resources)
	}
	for t := range c.tasks.All() {
		if !later || t.victim == nil {
			held = append(held, t.bundle.Resources)
		}
	}
	for claim := range a.claims.all.All() {
		for _, b := range claim.berths {
			if later && claim.job.client == c {
				held = append(held, b.need.Resources)
			}
		}
	}
	return held
}

// freshRoles returns a role tree that knows of the configuration and the agents.
func freshRoles(a *Allocator) *roletree.Tree {
	tree := roletree.New(a.settings.ledger.Lending)
	tree.Configure(&a.ledger.Names, engineConfigs(a.roles))
	for ag := range a.fleet.All() {
		supplied := ag.Total.Resources
		if ag.Overcommitted() {
			supplied = heldOn(ag)
		}
		tree.Supply(a.scalarsOf(supplied, unreserved), 1)
		for item := range ag.Total.Resources.All() {
			if one, err := resources.New(item); item.Role() != "" && err == nil {
				tree.Reserve(item.Role(), a.scalarsOf(one, func(item resources.Item) bool { return !item.Revocable() }), 1)
			}
		}
	}
	return tree
}

func auditBooks(a *Allocator, books *ledger.Books[*client], entry func(*client) ledger.Entry[*client]) {
	tree, shares := freshRoles(a), map[*sharetree.Node[*client]]vec.V{}
	for _, c := range a.allClients() {
		own := tree.Acquire(c.role).Own
		if c.subscribed {
			tree.Subscribe(own, 1, !c.framework.spec.Sized)
		}
		var scalars vec.V
		for _, held := range holdingsOf(a, c, books != a.ledger.Now) {
			tree.Hold(own, a.scalarsOf(held, unreserved), 1)
			scalars.Add(a.scalarsOf(held, unshared), 1)
		}
		for n := entry(c).Share; n.Parent != nil; n = n.Parent {
			sum := shares[n]
			sum.Add(scalars, 1)
			shares[n] = sum
			must(n.Role == "" || n.Weight == tree.Weight(n.Role), "the weight of %s is stale", n.Role)
		}
	}
	for n, want := range shares {
		mustEqualAmounts(n.Held, want, "what a node of the share tree holds")
	}
	mustMatch(books.Roles.Paths(), tree.Paths(), "the roles")
	for _, path := range tree.Paths() {
		got, want := books.Roles.Find(path), tree.Find(path)
		mustEqualAmounts(got.Held, want.Held, "what a role holds")
		mustEqualAmounts(got.Reserved, want.Reserved, "what a role has reserved")
		for i := range a.ledger.Total {
			room, _ := books.Roles.Room(got.Own, i, 0)
			wantRoom, _ := tree.Room(want.Own, i, 0)
			mustEqual(room, wantRoom, "a role's room")
			mustEqual(books.Roles.Spare(i), tree.Spare(i), "what is spare")
		}
	}
}

func auditLanes(a *Allocator) {
	check := func(shares *sharetree.Tree[*client], lane sharetree.Lane, belongs func(*client) bool) {
		in := map[*client]bool{}
		shares.Ascend(lane, func(c *client) bool { in[c] = true; return true })
		for _, c := range a.allClients() {
			must(in[c] == belongs(c), "%s in role %s is wrongly in or out of lane %d", c.framework.spec.ID, c.role, lane)
			delete(in, c)
		}
		mustEqual(len(in), 0, "clients that are gone, but in a lane")
	}
	whole := func(c *client) bool { return c.eligible && !c.framework.spec.Sized && !c.narrow }
	check(a.ledger.Now.Shares, laneWhole, whole)
	check(a.ledger.Now.Shares, laneOwed, func(c *client) bool { return whole(c) && c.Now.Quota.Guaranteed() })
	check(a.ledger.Now.Shares, laneSized, func(c *client) bool { return c.ready[forOffers].Len() > 0 })
	if a.settings.reclaim.Enabled {
		check(a.ledger.Later.Shares, laneHolding, func(*client) bool { return true })
		check(a.ledger.Later.Shares, laneClaiming, func(*client) bool { return false })
	}
}

func auditIndex(a *Allocator, packing Packing) {
	want := collect(&a.fleet)
	slices.SortStableFunc(want, func(x, y *agent) int {
		if packing == Spread {
			x, y = y, x
		}
		return cmp.Compare(a.index.Size(x.FreeScalars), a.index.Size(y.FreeScalars))
	})
	var got []*agent
	a.index.Ascend(nil, func(ag *agent) bool { got = append(got, ag); return true })
	must(slices.Equal(got, want), "the index is out of order")
	for _, s := range a.demand.shapes {
		var cursor capacity.Cursor[agent]
		cursor.CopyFrom(&s.cursor)
		first := append(slices.DeleteFunc(slices.Clone(want), func(ag *agent) bool { return !s.mayFit(ag) }), nil)[0]
		must(a.index.First(&cursor, s.bundle.Scalars, s.mayFit) == first, "a shape's cursor has passed an agent that fits")
		must(!a.pinned(s) || a.firstFor(s) == first, "a shape's labels lead to the wrong agent")
	}
}
