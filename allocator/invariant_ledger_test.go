package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// audit recomputes all that the allocator keeps up to date.
func (m *machine) audit() {
	a := m.a
	must(len(a.state.Demand.Touched)+len(a.state.Unpublished) == 0 && !a.queue.OfferLine.Open, "a call left work unfinished")
	m.checkOutstanding()
	auditAgents(a)
	auditDevices(a)
	auditBooks(a, a.state.Ledger.Now, func(c *cluster.Client) ledger.Entry[*cluster.Client] { return c.Now })
	auditBooks(a, a.state.Ledger.Later, func(c *cluster.Client) ledger.Entry[*cluster.Client] { return c.Later })
	auditLanes(a)
	auditIndex(a, m.config.Packing)
	auditFrameworks(a)
	auditTasks(a)
	auditDemand(a)
	auditOfferLine(a)
	auditHolds(a)
	auditTimelines(a)
	auditClaims(a)
	auditNotices(a)
	auditLife(a)
}

func mustEqualAmounts(got, want vec.V, what string) {
	if !got.Equal(want) {
		must(false, "%s: got %v, want %v", what, got, want)
	}
}

func (a *Allocator) scalarsOf(r resources.Resources, keep func(resources.Item) bool) (sum vec.V) {
	for item := range r.All() {
		if item.Kind() == resources.KindScalar && keep(item) {
			a.state.Ledger.Names.Put(&sum, item.Name(), int64(item.Amount()))
		}
	}
	return sum
}

func unreserved(item resources.Item) bool { return item.Role() == "" && !item.Revocable() }

func (a *Allocator) allClients() (clients []*cluster.Client) {
	for _, f := range cluster.SortedValues(a.state.Frameworks) {
		clients = append(clients, f.SortedClients()...)
	}
	return clients
}

// heldOn returns what is offered or used on an agent.
func heldOn(ag *cluster.Agent) resources.Resources {
	var parts []resources.Resources
	for o := range ag.Offers.All() {
		parts = append(parts, o.Bundle.Resources)
	}
	for t := range ag.Tasks.All() {
		parts = append(parts, t.Bundle.Resources)
	}
	return sumOf(parts...)
}

// asideOn returns what is kept on an agent for claims, and for accepts that may be undone.
func (a *Allocator) asideOn(ag *cluster.Agent) resources.Resources {
	var parts []resources.Resources
	for c := range a.state.Claims.All.All() {
		for _, b := range c.Spots {
			if b.Agent == ag && b.Secured != nil {
				parts = append(parts, b.Secured.Resources)
			}
		}
	}
	for b := range a.state.Bindings.All() {
		for _, c := range b.Conversions {
			if c.Agent == ag {
				parts = append(parts, c.Kept.Resources)
			}
		}
	}
	return sumOf(parts...)
}

func auditAgents(a *Allocator) {
	var total, overdrawn vec.V
	mustEqual(a.state.AgentList.Len(), len(a.state.Agents), "agents in the fleet")
	for ag := range a.state.AgentList.All() {
		held, free, all := heldOn(ag), a.state.Ledger.Resources(&ag.Free), ag.Total.Resources.Filter(cluster.Unshared)
		total.Add(a.scalarsOf(ag.Total.Resources, func(resources.Item) bool { return true }), 1)
		mustEqual(ag.Overcommitted(), !all.Contains(held) || overloadsDevices(a, ag), "whether an agent is overcommitted")
		mustEqualAmounts(ag.FreeScalars, a.scalarsOf(free, cluster.Unshared), "an agent's free scalars")
		must(ag.Offers.Len() == 0 || ag.Active && !ag.Overcommitted(), "an agent that is out of service has offers")
		if ag.Overcommitted() {
			overdrawn.Add(a.scalarsOf(held, cluster.Unshared), 1)
			must(free.IsEmpty() && a.asideOn(ag).IsEmpty(), "an overcommitted agent has room")
			continue
		}
		mustMatch(sumOf(free, held, a.asideOn(ag)), all, "free + offered + used + kept")
		mustMatch(a.state.Ledger.Available(&ag.Agent).Resources, free, "an agent's free bundle")
		info, err := a.Agent(ag.ID)
		must(err == nil, "Agent: %v", err)
		mustMatch(sumOf(info.Free, info.Offered, info.Used), all, "free + offered + used")
		for o := range ag.Offers.All() {
			must(ag.Total.Resources.Contains(o.Bundle.Shared), "a shared volume that is gone is on offer")
		}
	}
	mustEqualAmounts(a.state.Ledger.Total, total, "the cluster's total")
	mustEqualAmounts(a.state.Ledger.Overdrawn, overdrawn, "what is used on overcommitted agents")
}

// holdingsOf returns what a client holds now or, once all claims are done, later.
func holdingsOf(a *Allocator, c *cluster.Client, later bool) (held []resources.Resources) {
	for o := range c.Offers.All() {
		held = append(held, o.Bundle.Resources)
	}
	for t := range c.Tasks.All() {
		if !later || t.Victim == nil {
			held = append(held, t.Bundle.Resources)
		}
	}
	for claim := range a.state.Claims.All.All() {
		for _, b := range claim.Spots {
			if later && claim.Job.Client == c {
				held = append(held, b.Need.Resources)
			}
		}
	}
	return held
}

// freshRoles returns a role tree that knows of the configuration and the agents.
func freshRoles(a *Allocator) *roletree.Tree {
	tree := roletree.New(a.state.Settings.Ledger.Lending)
	tree.Configure(&a.state.Ledger.Names, engineConfigs(a.roles))
	for ag := range a.state.AgentList.All() {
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

func auditBooks(a *Allocator, books *ledger.Books[*cluster.Client], entry func(*cluster.Client) ledger.Entry[*cluster.Client]) {
	tree, shares := freshRoles(a), map[*sharetree.Node[*cluster.Client]]vec.V{}
	for _, c := range a.allClients() {
		own := tree.Acquire(c.Role).Own
		if c.Subscribed {
			tree.Subscribe(own, 1, !c.Framework.Spec.Sized)
		}
		var scalars vec.V
		for _, held := range holdingsOf(a, c, books != a.state.Ledger.Now) {
			tree.Hold(own, a.scalarsOf(held, unreserved), 1)
			scalars.Add(a.scalarsOf(held, cluster.Unshared), 1)
		}
		for n := entry(c).Share; n.Parent != nil; n = n.Parent {
			sum := shares[n]
			sum.Add(scalars, 1)
			shares[n] = sum
			must(n.Role == "" || n.Weight == tree.Weight(n.Role), "the weight of %s is stale", n.Role)
		}
	}
	if books == a.state.Ledger.Now && !a.state.Settings.Ledger.UncountedShared {
		addSharedVolumes(a, shares)
	}
	for n, want := range shares {
		mustEqualAmounts(n.Held, want, "what a node of the share tree holds")
	}
	mustMatch(books.Roles.Paths(), tree.Paths(), "the roles")
	for _, path := range tree.Paths() {
		got, want := books.Roles.Find(path), tree.Find(path)
		mustEqualAmounts(got.Held, want.Held, "what a role holds")
		mustEqualAmounts(got.Reserved, want.Reserved, "what a role has reserved")
		for i := range a.state.Ledger.Total {
			room, _ := books.Roles.Room(got.Own, i, 0)
			wantRoom, _ := tree.Room(want.Own, i, 0)
			mustEqual(room, wantRoom, "a role's room")
			mustEqual(books.Roles.Spare(i), tree.Spare(i), "what is spare")
		}
	}
}

// addSharedVolumes counts each once in every node of the present tree that holds it.
func addSharedVolumes(a *Allocator, shares map[*sharetree.Node[*cluster.Client]]vec.V) {
	for ag := range a.state.AgentList.All() {
		held := map[*sharetree.Node[*cluster.Client]]resources.Resources{}
		hold := func(h *cluster.Holding) {
			for n := h.Client.Now.Share; n.Parent != nil; n = n.Parent {
				held[n] = ledger.Union(held[n], h.Bundle.Shared)
			}
		}
		for o := range ag.Offers.All() {
			hold(&o.Holding)
		}
		for t := range ag.Tasks.All() {
			hold(&t.Holding)
		}
		for n, volumes := range held {
			sum := shares[n]
			sum.Add(a.scalarsOf(volumes, resources.Item.Shared), 1)
			shares[n] = sum
		}
	}
}

func auditLanes(a *Allocator) {
	check := func(shares *sharetree.Tree[*cluster.Client], lane sharetree.Lane, belongs func(*cluster.Client) bool) {
		in := map[*cluster.Client]bool{}
		shares.Ascend(lane, func(c *cluster.Client) bool { in[c] = true; return true })
		for _, c := range a.allClients() {
			must(in[c] == belongs(c), "%s in role %s is wrongly in or out of lane %d", c.Framework.Spec.ID, c.Role, lane)
			delete(in, c)
		}
		mustEqual(len(in), 0, "clients that are gone, but in a lane")
	}
	whole := func(c *cluster.Client) bool { return c.Eligible && !c.Framework.Spec.Sized && !c.Confined }
	check(a.state.Ledger.Now.Shares, cluster.LaneWhole, whole)
	check(a.state.Ledger.Now.Shares, cluster.LaneOwed, func(c *cluster.Client) bool { return whole(c) && c.Now.Quota.Guaranteed() })
	check(a.state.Ledger.Now.Shares, cluster.LaneSized, func(c *cluster.Client) bool { return c.Ready[cluster.ForOffers].Len() > 0 })
	if a.state.Settings.Reclaim.Enabled {
		check(a.state.Ledger.Later.Shares, cluster.LaneHolding, func(*cluster.Client) bool { return true })
		check(a.state.Ledger.Later.Shares, cluster.LaneClaiming, func(*cluster.Client) bool { return false })
	}
}

func auditIndex(a *Allocator, packing Packing) {
	want := cluster.Collect(&a.state.AgentList)
	slices.SortStableFunc(want, func(x, y *cluster.Agent) int {
		if packing == Spread {
			x, y = y, x
		}
		return cmp.Compare(a.state.Index.Size(x.FreeScalars), a.state.Index.Size(y.FreeScalars))
	})
	var got []*cluster.Agent
	a.state.Index.Each(capacity.Query{Special: true}, func(ag *cluster.Agent) { got = append(got, ag) })
	slices.SortFunc(got, func(x, y *cluster.Agent) int { return a.state.Index.Compare(&x.Entry, &y.Entry) })
	must(slices.Equal(got, want), "the index is out of order")
	for _, s := range a.state.Demand.Shapes {
		var cursor capacity.Cursor[cluster.Agent]
		cursor.CopyFrom(&s.Cursor)
		first := append(slices.DeleteFunc(slices.Clone(want), func(ag *cluster.Agent) bool { return !s.MayFit(ag) }), nil)[0]
		must(a.state.Index.First(&cursor, s.Query(), s.MayFit) == first, "a shape's cursor has passed an agent that fits")
		must(!a.fit.Pinned(s) || a.fit.FirstFor(s) == first, "a shape's labels lead to the wrong agent")
	}
}
