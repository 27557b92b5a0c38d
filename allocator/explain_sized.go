package allocator

import (
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// explainStuck says why a job that is free to be placed does not fit.
func (x *explainer) explainStuck(j *cluster.Job) {
	who, before := x.fit.Applicant(j), len(x.reasons)
	x.explainQuota(&who)
	for _, r := range slices.SortedFunc(slices.Values(j.Wanted), cluster.ByRequestID) {
		who.Request = r
		x.explainMember(&who, j.Count(r))
	}
	if x.fit.Try(x.fit.Applicant(j)).Result == fit.GaveUp {
		x.say(Reason{Kind: ReasonFragmentation}, "is in a gang of %s for which the search reached its bound before it found an arrangement", counted(j.Size, "task"))
	} else if len(x.reasons) == before {
		x.say(Reason{Kind: ReasonFragmentation}, "is in a gang of %s that do not all fit at once", counted(j.Size, "task"))
	}
}

func (x *explainer) explainQuota(who *cluster.Applicant) {
	j := who.Job
	if j.Client.HasReservations() {
		x.explainRation(who)
	} else if limit, over := x.fit.Exceeds(j.Client, j.Extra, nil); over {
		if x.binds(limit, j) {
			x.sayBound(limit, who)
		}
	} else if limit, over := x.fit.Exceeds(j.Client, j.Extra, who); over {
		x.sayBound(limit, who)
	}
}

// explainRation is for a job that may use reservations, which cost no quota: only
// placing it shows whether quota is in its way.
func (x *explainer) explainRation(who *cluster.Applicant) {
	if limit := x.fit.Try(*who).QuotaBound; limit != nil && limit.By != nil {
		x.sayBound(*limit, who)
	}
}

// binds reports whether a bound matters: headroom does not if too little is spare anyway.
func (x *explainer) binds(b cluster.Bound, j *cluster.Job) bool {
	return fit.KindOf(b) != fit.ByHeadroom || x.state.Ledger.Now.Roles.Spare(b.Resource) >= j.Extra[b.Resource]
}

// A member's prospects are what the agents that it may use could give it.
type prospects struct {
	tally
	agents, now, ever int // now and ever count tasks
	// free is what its role may have of what it asks for, on all those agents.
	free map[string]resources.Amount
	// backed is a scalar that it asks for, and that devices back on some of them.
	backed *device.Name
}

func (x *explainer) explainMember(who *cluster.Applicant, n int) {
	r, p := who.Request, prospects{tally: tally{}, free: map[string]resources.Amount{}}
	for ag := range x.state.AgentList.All() {
		if bar := x.ruledOut(ag, who); bar.Blocks() {
			x.count(p.tally, bar, ag, who, resources.Resources{})
		} else {
			x.weigh(&p, ag, who, n)
		}
	}
	switch {
	case p.now < n:
		x.sayProspects(r, n, p)
		x.sayTally(p.tally)
	case n > 1 && len(r.Neighbors) > 0 && !x.fit.FitsAlone(*who):
		rule := r.Neighbors[0].Name
		x.say(Reason{Kind: ReasonNeighbor, Name: rule}, "has room for its %s, but not by its rule on neighbours: %s", counted(n, "task"), rule)
	}
}

func (x *explainer) ruledOut(ag *cluster.Agent, who *cluster.Applicant) fit.Obstacle {
	bar := x.fit.Check(ag, who, nil)
	if !bar.Blocks() {
		_, bar = x.hookScore(ag, who.Request)
	}
	return bar
}

// weigh adds an agent to the prospects of n tasks.
func (x *explainer) weigh(p *prospects, ag *cluster.Agent, who *cluster.Applicant, n int) {
	r := who.Request
	p.agents++
	p.noteDevices(ag, r)
	p.ever += x.fit.Copies(&ag.Total.Space, ag, r, n, nil)
	for name, amount := range x.matching(ag, r).Quantities().All() {
		p.free[name] = min(p.free[name]+min(amount, vec.MaxTotal), vec.MaxTotal)
	}
	room := x.fit.Copies(x.state.Usable(ag, who), ag, r, n, nil)
	_, bar := x.fit.TakeFree(ag, who)
	switch {
	case bar.Kind == fit.ByFiltered:
		x.count(p.tally, bar, ag, who, x.fit.Carve(x.state.Usable(ag, who), ag, r).Resources)
		return
	case room < x.fit.Copies(&ag.Free, ag, r, n, nil):
		x.count(p.tally, fit.Obstacle{Kind: fit.ByHold}, ag, who, resources.Resources{})
	}
	p.now += room
}

// matching returns the free resources of an agent that could go to a request.
func (x *explainer) matching(ag *cluster.Agent, r *cluster.Request) resources.Resources {
	free := ledger.Union(x.state.Ledger.Resources(&ag.Free), ag.Total.Shared)
	open := free.Filter(func(item resources.Item) bool {
		_, volume := item.Volume()
		anyWillDo := item.Kind() == resources.KindScalar || item.Name() == "ports" && r.Spec.Ports > 0
		return anyWillDo && ledger.Usable(item, r.Client.Role) && !volume && !item.Revocable()
	})
	return ledger.Union(open, free.Without(open).Intersect(r.Spec.Resources))
}

// lacking returns the first resource of which n tasks need more than is free.
func (p prospects) lacking(r *cluster.Request, n int) (name string, short bool) {
	needs := maps.Collect(r.Spec.Resources.Quantities().All())
	needs["ports"] += resources.Amount(r.Spec.Ports) * resources.Unit
	for _, name := range cluster.SortedKeys(needs) {
		if p.free[name]/resources.Amount(n) < needs[name] {
			return name, true
		}
	}
	return "", false
}

func (x *explainer) sayProspects(r *cluster.Request, n int, p prospects) {
	what, agents, reason := describeNeeds(r, n)+p.describeDevices(r), counted(p.agents, "agent"), Reason{Agents: p.agents}
	switch name, short := p.lacking(r, n); {
	case p.agents == 0:
	case p.ever < n:
		reason.Kind = ReasonTooLarge
		x.say(reason, "needs %s, which would not fit the %s that it may use even if nothing else ran", what, agents)
	case short:
		reason.Kind, reason.Name = ReasonCapacity, name
		x.say(reason, "needs %s, but only %v %s is free for it on the %s that it may use", what, p.free[name], name, agents)
	case p.tally[fit.Obstacle{Kind: fit.ByHold}].Agents+p.tally[fit.Obstacle{Kind: fit.ByFiltered}].Agents == 0:
		reason.Kind = ReasonFragmentation
		x.say(reason, "needs %s; enough is free on the %s that it may use, but in pieces that are too small", what, agents)
	}
}

// describeNeeds returns a phrase such as `2 tasks of "gpus:4"`.
func describeNeeds(r *cluster.Request, n int) string {
	each := `"` + r.Spec.Resources.String() + `"`
	if r.Spec.Ports > 0 {
		each += " and " + counted(r.Spec.Ports, "port")
	}
	if n == 1 {
		return each
	}
	return counted(n, "task") + " of " + each
}
