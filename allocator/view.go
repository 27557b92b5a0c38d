package allocator

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Agents returns the IDs of all agents, sorted.
func (a *Allocator) Agents() []resources.AgentID { return sortedKeys(a.agents) }

// Frameworks returns the IDs of the frameworks that have been added, sorted.
func (a *Allocator) Frameworks() []FrameworkID {
	return slices.DeleteFunc(sortedKeys(a.frameworks), func(id FrameworkID) bool { return !a.frameworks[id].present })
}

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
	info.Used = a.ledger.Resources(&used)
	if !info.Overcommitted {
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
		Tolerations: slices.Clone(t.tolerations), Duration: t.duration, State: t.state(), Started: a.timeOf(t.started),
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
	s.Total, s.OfferedOrUsed = a.quantities(a.ledger.Total), a.quantities(held)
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
	var offers []*offer
	var kills []Event
	for _, c := range f.sortedClients() {
		offers = slices.AppendSeq(offers, c.offers.All())
		for t := range c.tasks.All() {
			if t.killed != "" {
				kills = append(kills, t.describeKill())
			}
		}
	}
	slices.SortFunc(offers, func(x, y *offer) int { return cmp.Compare(x.id.seq, y.id.seq) })
	var events []Event
	for _, o := range offers {
		events = append(events, a.describeOffer(o))
	}
	events = append(events, f.inverseOffers()...)
	for n := range f.notices.All() {
		events = append(events, a.describeNotice(n))
	}
	for _, w := range sortedValues(a.waits) {
		if w.binding.framework == f {
			events = append(events, a.describeWait(w))
		}
	}
	return append(events, kills...), nil
}
