package allocator

import (
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// Agents returns the IDs of all agents, sorted.
func (a *Allocator) Agents() []resources.AgentID { return sortedKeys(a.agents) }

// Frameworks returns the IDs of the frameworks that have been added, sorted.
func (a *Allocator) Frameworks() []FrameworkID {
	return slices.DeleteFunc(sortedKeys(a.frameworks), func(id FrameworkID) bool { return !a.frameworks[id].present })
}

// Roles returns the roles that are configured or in use, and their ancestors, sorted.
func (a *Allocator) Roles() []roles.Path { return a.ledger.Now.Roles.Paths() }

// Agent returns the state of an agent.
func (a *Allocator) Agent(id resources.AgentID) (AgentInfo, error) {
	ag, err := a.agent(id)
	if err != nil {
		return AgentInfo{}, err
	}
	info := AgentInfo{
		Agent:  Agent{ID: id, Resources: ag.Total.Resources, Attributes: ag.Attributes},
		Active: ag.active, Overcommitted: ag.Overcommitted(), Offered: ag.offered(),
	}
	var used space
	for t := range ag.tasks.All() {
		used.Add(&t.bundle.Space)
		info.Tasks = append(info.Tasks, t.id)
	}
	slices.Sort(info.Tasks)
	if info.Used = a.ledger.Resources(&used); !info.Overcommitted {
		info.Free = ag.Total.Resources.Without(info.Used).Without(info.Offered)
	}
	if u := ag.upkeep; u != nil {
		info.DrainBy, info.Maintenance, info.Answers = a.timeOf(u.drainBy), u.window.clone(), u.answers()
		for _, t := range u.taints {
			info.Taints = append(info.Taints, t.Taint)
		}
	}
	return info, nil
}

// offered returns what is on offer on an agent, but for shared volumes.
func (ag *agent) offered() (sum resources.Resources) {
	for o := range ag.offers.All() {
		sum = ledger.Union(sum, o.bundle.Resources.Filter(unshared))
	}
	return sum
}

// freeOn returns what is free on an agent, or kept there for claims.
func (a *Allocator) freeOn(ag *agent) resources.Resources {
	free := a.ledger.Resources(&ag.Free)
	if ag.outlook != nil {
		for _, b := range ag.outlook.berths {
			if b.secured != nil {
				free = ledger.Union(free, b.secured.Resources.Filter(unshared))
			}
		}
	}
	return free
}

func (u *upkeep) answers() (answers map[FrameworkID]bool) {
	for id, q := range u.inquiries {
		if q.answered {
			if answers == nil {
				answers = map[FrameworkID]bool{}
			}
			answers[id] = q.accepted
		}
	}
	return answers
}

// Framework returns the state of a framework.
func (a *Allocator) Framework(id FrameworkID) (FrameworkInfo, error) {
	f, err := a.framework(id)
	if err != nil {
		return FrameworkInfo{}, err
	}
	info := FrameworkInfo{Framework: f.describe(), Active: f.active}
	clients := f.sortedClients()
	info.Offered, info.Used, _ = a.holdings(clients)
	for _, c := range clients {
		for t := range c.tasks.All() {
			info.Tasks = append(info.Tasks, t.id)
		}
	}
	slices.Sort(info.Tasks)
	for _, r := range f.declared() {
		info.Requests = append(info.Requests, r.info())
	}
	return info, nil
}

func (f *framework) describe() Framework {
	spec := f.spec.clone()
	for _, role := range spec.Roles {
		if f.clients[role].suppressed {
			spec.Suppressed = append(spec.Suppressed, role)
		}
	}
	return spec
}

// holdings sums what some clients are offered and use, and the unreserved part of the offers.
func (a *Allocator) holdings(clients []*client) (offered, used resources.Quantities, unreserved vec.V) {
	var onOffer, held vec.V
	for _, c := range clients {
		held.Add(c.Now.Share.Held, 1)
		for o := range c.offers.All() {
			onOffer.Add(o.bundle.Scalars, 1)
			unreserved.Add(o.bundle.Unreserved, 1)
		}
	}
	held.Add(onOffer, -1)
	return a.quantities(onOffer), a.quantities(held), unreserved
}

// Role returns the state of a role that is in [Allocator.Roles].
func (a *Allocator) Role(path roles.Path) (RoleInfo, error) {
	n, err := a.role(path)
	if err != nil {
		return RoleInfo{}, err
	}
	info := RoleInfo{Config: roles.Config{Path: path}, Reserved: a.quantities(n.Reserved)}
	if c := n.Config; c != nil {
		info.Config = roles.Config{Path: path, Weight: c.Weight, Guarantee: c.Guarantee, Limit: c.Limit, Keep: c.Keep, LendAlways: c.LendAlways}
	}
	clients := a.clientsUnder(path)
	var offered vec.V
	info.Offered, info.Used, offered = a.holdings(clients)
	consumed := slices.Clone(n.Held)
	consumed.Add(n.Reserved, 1)
	info.OfferedOrConsumed = a.quantities(consumed)
	consumed.Add(offered, -1)
	info.Consumed = a.quantities(consumed)
	if share := a.ledger.Now.Shares.Find(path); share != nil {
		info.Share = share.Held.Dominant(a.ledger.Counted())
	}
	for _, c := range clients {
		if c.role == path && c.subscribed {
			info.Frameworks = append(info.Frameworks, c.framework.spec.ID)
		}
	}
	slices.Sort(info.Frameworks)
	return info, nil
}

// RoleByAgent returns the scalars that a role's subtree is offered or uses on
// each agent. It costs time in proportion to those offers and tasks.
func (a *Allocator) RoleByAgent(path roles.Path) (map[resources.AgentID]resources.Quantities, error) {
	if _, err := a.role(path); err != nil {
		return nil, err
	}
	sums := map[*agent]vec.V{}
	add := func(h *holding) {
		sum := sums[h.agent]
		sum.Add(h.bundle.Scalars, 1)
		sums[h.agent] = sum
	}
	for _, c := range a.clientsUnder(path) {
		for o := range c.offers.All() {
			add(&o.holding)
		}
		for t := range c.tasks.All() {
			add(&t.holding)
		}
	}
	byAgent := make(map[resources.AgentID]resources.Quantities, len(sums))
	for ag, sum := range sums {
		byAgent[ag.ID] = a.quantities(sum)
	}
	return byAgent, nil
}

func (a *Allocator) role(path roles.Path) (*roletree.Node, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	if n := a.ledger.Now.Roles.Find(path); n != nil {
		return n, nil
	}
	return nil, notFound("role", path)
}

// clientsUnder returns the clients in a role's subtree, in no order.
func (a *Allocator) clientsUnder(path roles.Path) []*client {
	if n := a.ledger.Now.Shares.Find(path); n != nil {
		return n.Clients()
	}
	return nil
}

// RoleConfigs returns what [Allocator.SetRoles] last set, to edit and set again.
func (a *Allocator) RoleConfigs() []roles.Config { return slices.Clone(a.roles) }

// Offer returns a fresh copy of a live offer, or [ErrStale].
func (a *Allocator) Offer(id OfferID) (*Offer, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	if o := a.offers.find(id.id); o != nil {
		return a.describeOffer(o), nil
	}
	return nil, staleOffer(id)
}

func (a *Allocator) describeOffer(o *offer) *Offer {
	e := &Offer{Expires: a.timeOf(o.expires)}
	o.describe(e)
	return e
}

// Task returns the state of a task that has not been released.
func (a *Allocator) Task(id TaskID) (TaskInfo, error) {
	t, err := a.task(id)
	if err != nil {
		return TaskInfo{}, err
	}
	return a.describeTask(t), nil
}

func (a *Allocator) describeTask(t *task) TaskInfo {
	info := TaskInfo{
		ID: t.id, Framework: t.frameworkID(), Role: t.client.role, Agent: t.agent.ID, Resources: t.bundle.Resources,
		Request: t.request.id(), Priority: t.priority, Protected: t.protected, Labels: t.labels,
		State: t.state(), Started: a.timeOf(t.started),
	}
	if t.request != nil {
		info.Hints = maps.Clone(t.request.spec.Hints)
	}
	if t.group != nil {
		info.Group = t.group.name
	}
	return info
}

func (t *task) state() TaskState {
	switch {
	case t.binding != nil:
		return TaskStarting
	case t.killed != "":
		return TaskKilled
	case t.leaving:
		return TaskUnderNotice
	}
	return TaskRunning
}

// Stats returns the gauges and counters. It costs time in proportion to the
// frameworks and their requests.
func (a *Allocator) Stats() Stats {
	s := a.counters
	s.Now, s.Epoch, s.Recovering = a.timeOf(a.now), a.epoch, a.recovering
	s.Agents, s.Frameworks, s.Offers, s.Tasks = len(a.agents), len(a.frameworks)-a.absent, a.offers.live, len(a.tasks)
	s.Holds, s.Claims, s.Notices, s.Waits = len(a.holds), a.claims.all.Len(), len(a.notices), len(a.waits)
	var held vec.V
	for _, f := range a.frameworks {
		for _, r := range f.requests {
			s.WaitingTasks += r.waiting
		}
		for _, c := range f.clients {
			held.Add(c.Now.Share.Held, 1)
		}
	}
	s.Total, s.Held = a.quantities(a.ledger.Total), a.quantities(held)
	return s
}
