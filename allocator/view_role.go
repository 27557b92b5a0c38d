package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// Roles returns the roles that are configured or in use, and their ancestors, sorted.
func (a *Allocator) Roles() []roles.Path { return a.state.Ledger.Now.Roles.Paths() }

// RoleConfigs returns what [Allocator.SetRoles] last set, to edit and set again.
func (a *Allocator) RoleConfigs() []roles.Config { return slices.Clone(a.roles) }

// Role returns the state of a role that is in [Allocator.Roles].
func (a *Allocator) Role(path roles.Path) (RoleInfo, error) {
	n, err := a.role(path)
	if err != nil {
		return RoleInfo{}, err
	}
	info := RoleInfo{Config: roles.Config{Path: path}, Limit: n.Limits(), Reserved: a.state.Quantities(n.Reserved)}
	info.Usage = a.state.Ledger.Now.Shares.UsageOfRole(path)
	if c := n.Config; c != nil {
		info.Config = roles.Config{Path: path, Weight: c.Weight, Guarantee: c.Guarantee, Limit: c.Limit, ChildLimit: c.ChildLimit, Keep: c.Keep, LendAlways: c.LendAlways}
	}
	clients := a.clientsUnder(path)
	var offered vec.V
	info.Offered, info.Used, offered = a.holdings(clients)
	consumed := slices.Clone(n.Held)
	consumed.Add(n.Reserved, 1)
	info.OfferedOrConsumed = a.state.Quantities(consumed)
	consumed.Add(offered, -1)
	info.Consumed = a.state.Quantities(consumed)
	if share := a.state.Ledger.Now.Shares.Find(path); share != nil {
		info.Share = share.Held.Dominant(a.state.Ledger.Counted())
	}
	for _, c := range clients {
		if c.Role == path && c.Subscribed {
			info.Frameworks = append(info.Frameworks, FrameworkID(c.Framework.Spec.ID))
		}
	}
	slices.Sort(info.Frameworks)
	return info, nil
}

// HeldByAgent returns the scalars that a role's subtree is offered or uses on
// each agent. It costs time in proportion to those offers and tasks.
func (a *Allocator) HeldByAgent(path roles.Path) (map[resources.AgentID]resources.Quantities, error) {
	if _, err := a.role(path); err != nil {
		return nil, err
	}
	sums := map[*cluster.Agent]vec.V{}
	add := func(h *cluster.Holding) {
		sum := sums[h.Agent]
		sum.Add(h.Bundle.Scalars, 1)
		sums[h.Agent] = sum
	}
	for _, c := range a.clientsUnder(path) {
		for o := range c.Offers.All() {
			add(&o.Holding)
		}
		for t := range c.Tasks.All() {
			add(&t.Holding)
		}
	}
	byAgent := make(map[resources.AgentID]resources.Quantities, len(sums))
	for ag, sum := range sums {
		byAgent[ag.ID] = a.state.Quantities(sum)
	}
	return byAgent, nil
}

func (a *Allocator) role(path roles.Path) (*roletree.Node, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	if n := a.state.Ledger.Now.Roles.Find(path); n != nil {
		return n, nil
	}
	return nil, notFound("role", path)
}

// clientsUnder returns the clients in a role's subtree, or with "" all, in no order.
func (a *Allocator) clientsUnder(path roles.Path) []*cluster.Client {
	if path == "" {
		return a.state.Ledger.Now.Shares.Clients()
	}
	if n := a.state.Ledger.Now.Shares.Find(path); n != nil {
		return n.Clients()
	}
	return nil
}
