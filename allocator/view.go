package allocator

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Agents returns the IDs of all agents, sorted.
func (a *Allocator) Agents() []resources.AgentID { return cluster.SortedKeys(a.state.Agents) }

// Frameworks returns the IDs of the frameworks that have been added, sorted.
func (a *Allocator) Frameworks() []FrameworkID {
	var ids []FrameworkID
	for _, f := range cluster.SortedValues(a.state.Frameworks) {
		if f.Present {
			ids = append(ids, FrameworkID(f.Spec.ID))
		}
	}
	return ids
}

// Agent returns the state of an agent.
func (a *Allocator) Agent(id resources.AgentID) (AgentInfo, error) {
	ag, err := a.agent(id)
	if err != nil {
		return AgentInfo{}, err
	}
	info := AgentInfo{
		Agent:  a.describeAgent(ag),
		Active: ag.Active || ag.Reports.Active, Unreported: ag.Reports.Awaited, Overcommitted: ag.Overcommitted(), Offered: ag.Offered(),
	}
	var used ledger.Space
	for t := range ag.Tasks.All() {
		used.Add(&t.Bundle.Space)
		info.Tasks = append(info.Tasks, TaskID(t.ID))
	}
	slices.Sort(info.Tasks)
	info.Used = a.state.Ledger.Resources(&used)
	if !info.Overcommitted {
		info.Free = ag.Total.Resources.Without(info.Used).Without(info.Offered)
	}
	if u := ag.Restrictions; u != nil {
		info.DrainBy, info.Maintenance, info.Answers = a.state.TimeOf(u.DrainBy), windowOut(u.Window), answersOf(u)
		for _, t := range u.Taints {
			info.Taints = append(info.Taints, t.Taint)
		}
	}
	return info, nil
}

func (a *Allocator) describeAgent(ag *cluster.Agent) Agent {
	return Agent{ID: ag.ID, Resources: ag.Total.Resources, Attributes: ag.Attributes, Devices: agentDevicesOut(ag.Total)}
}

// freeOn returns what is free on an agent, or kept there for claims.
func (a *Allocator) freeOn(ag *cluster.Agent) resources.Resources {
	free := a.state.Ledger.Resources(&ag.Free)
	if ag.Claims != nil {
		for _, b := range ag.Claims.Spots {
			if b.Secured != nil {
				free = ledger.Union(free, b.Secured.Resources.Filter(cluster.Unshared))
			}
		}
	}
	return free
}

func answersOf(u *cluster.Restrictions) (answers map[FrameworkID]bool) {
	for id, q := range u.InverseOffers {
		if q.Answered {
			if answers == nil {
				answers = map[FrameworkID]bool{}
			}
			answers[FrameworkID(id)] = q.Accepted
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
	info := FrameworkInfo{Framework: describeFramework(f), Active: f.Active}
	clients := f.SortedClients()
	info.Offered, info.Used, _ = a.holdings(clients)
	for _, c := range clients {
		for t := range c.Tasks.All() {
			info.Tasks = append(info.Tasks, TaskID(t.ID))
		}
	}
	slices.Sort(info.Tasks)
	for _, r := range f.Declared() {
		info.Requests = append(info.Requests, a.describeRequest(r))
	}
	return info, nil
}

func describeFramework(f *cluster.Framework) Framework {
	spec := frameworkOut(&f.Spec).clone()
	for _, role := range spec.Roles {
		if f.Clients[role].Suppressed {
			spec.Suppressed = append(spec.Suppressed, role)
		}
	}
	return spec
}

// holdings sums what some clients are offered and use, and the unreserved part of the offers.
func (a *Allocator) holdings(clients []*cluster.Client) (offered, used resources.Quantities, unreserved vec.V) {
	var onOffer, held vec.V
	for _, c := range clients {
		c.AddHeld(&held)
		for o := range c.Offers.All() {
			onOffer.Add(o.Bundle.Scalars, 1)
			unreserved.Add(o.Bundle.Unreserved, 1)
		}
	}
	held.Add(onOffer, -1)
	return a.state.Quantities(onOffer), a.state.Quantities(held), unreserved
}

// Offer returns a fresh copy of a live offer, or [ErrStale].
func (a *Allocator) Offer(id OfferID) (*Offer, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	if o := a.state.Offers.Find(id.id); o != nil {
		return a.describeOffer(o), nil
	}
	return nil, staleOffer(id)
}

func (a *Allocator) describeOffer(o *cluster.Offer) *Offer {
	e := &Offer{Expires: a.state.TimeOf(o.Expires)}
	fillOffer(o, e)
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

func (a *Allocator) describeTask(t *cluster.Task) TaskInfo {
	info := TaskInfo{
		ID: TaskID(t.ID), Framework: FrameworkID(t.FrameworkID()), Role: t.Client.Role, Agent: t.Agent.ID, Resources: t.Bundle.Resources,
		Request: RequestID(t.Request.ID()), Priority: t.Priority, Protected: t.Protected, Labels: t.Labels,
		Tolerations: slices.Clone(t.Tolerations), Duration: t.Duration, State: stateOf(t), Started: a.state.TimeOf(t.Started),
		Devices: devicesOut(t.Bundle.Devices),
	}
	if t.Request != nil {
		info.Hints = maps.Clone(t.Request.Spec.Hints)
	}
	if t.Group != nil {
		info.Group = t.Group.Name
	}
	a.describeSaves(t, &info)
	return info
}

func stateOf(t *cluster.Task) TaskState {
	switch {
	case t.Binding != nil:
		return TaskStarting
	case t.Killed != "":
		return TaskKilled
	case t.Leaving:
		return TaskUnderNotice
	}
	return TaskRunning
}

// Stats returns the gauges and counters. It costs time in proportion to the
// frameworks and their requests.
func (a *Allocator) Stats() Stats {
	s := a.counters
	s.Now, s.Epoch, s.Recovering = a.state.TimeOf(a.state.Now), a.state.Epoch, a.recovering
	s.Agents, s.Frameworks, s.Offers, s.Tasks = len(a.state.Agents), len(a.state.Frameworks)-a.state.AbsentFrameworks, a.state.Offers.Live, len(a.state.Tasks)
	s.Holds, s.Claims, s.Notices, s.Waits = len(a.state.Holds), a.state.Claims.All.Len(), len(a.state.Notices), len(a.state.Waits)
	var held vec.V
	for _, f := range a.state.Frameworks {
		for _, r := range f.Requests {
			s.WaitingTasks += r.Waiting + r.Pausing()
		}
		for _, c := range f.Clients {
			c.AddHeld(&held)
		}
	}
	s.Total, s.OfferedOrUsed = a.state.Quantities(a.state.Ledger.Total), a.state.Quantities(held)
	return s
}

// Outstanding returns fresh copies of a framework's live offers, inverse offers,
// notices and waits, and of the kills that it has not released, in that order.
// A framework that has missed events catches up from them; the waits are for the
// master alone.
func (a *Allocator) Outstanding(id FrameworkID) ([]Event, error) {
	f, err := a.framework(id)
	if err != nil {
		return nil, err
	}
	var offers []*cluster.Offer
	var kills []Event
	for _, c := range f.SortedClients() {
		offers = slices.AppendSeq(offers, c.Offers.All())
		for t := range c.Tasks.All() {
			if t.Killed != "" {
				kills = append(kills, describeKill(t))
			}
		}
	}
	slices.SortFunc(offers, func(x, y *cluster.Offer) int { return cmp.Compare(x.ID.Seq, y.ID.Seq) })
	var events []Event
	for _, o := range offers {
		events = append(events, a.describeOffer(o))
	}
	events = append(events, inverseOffersTo(f)...)
	for n := range f.Notices.All() {
		events = append(events, a.describeNotice(n))
	}
	for _, w := range cluster.SortedValues(a.state.Waits) {
		if w.Binding.Framework == f {
			events = append(events, a.describeWait(w))
		}
	}
	return append(events, kills...), nil
}
