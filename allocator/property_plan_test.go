package allocator

import (
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/reclaim"
	"github.com/tender/tender/resources"
)

// A judge holds a plan to the rules of reclaim, with the naive allocator's arithmetic.
type judge struct {
	a        *Allocator
	job      *cluster.Job
	claimant member
	views    *naive
}

func (m *machine) judge(a *Allocator, p *reclaim.Plan) {
	c := p.Who.Client
	j := judge{a, p.Who.Job, member{FrameworkID(c.Framework.Spec.ID), c.Role}, &naive{config: m.config}}
	var offers []*Offer
	for o := range a.state.Offers.NewestFirst() {
		offers = append(offers, &Offer{Framework: FrameworkID(o.Client.Framework.Spec.ID), Role: o.Client.Role, Resources: o.Bundle.Resources})
	}
	j.views.read(a, offers)
	m.trace = append(m.trace, []any{"(a plan for)", subjectOf(j.job), describePlan(p)})
	uses := amounts{}
	for _, s := range p.Spots {
		uses.add(s.Request.Spec.Resources, cluster.Unshared)
	}
	mustEqual(len(p.Spots), j.job.Size, "the spots of a plan")
	must(j.fits(p.Victims, p.Spots), "the claimant would not fit")
	j.checkDevices(p)
	j.checkCap(p.Victims)
	for i, v := range p.Victims {
		if v.Judged() {
			j.checkBrakes(v)
			j.checkUncovered(v, p.Victims[:i], p.Spots)
			j.checkReason(v, j.later(p.Victims, p.Spots), uses)
		}
		if rest := slices.Delete(slices.Clone(p.Victims), i, i+1); !v.Sunk() {
			must(!j.fitsSomehow(rest, p.Spots), "a victim could be spared")
		}
	}
	m.trace = m.trace[:len(m.trace)-1]
}

func describePlan(p *reclaim.Plan) (parts []string) {
	for _, s := range p.Spots {
		parts = append(parts, fmt.Sprint(s.Request.Spec.ID, " on ", s.Agent.ID))
	}
	for _, v := range p.Victims {
		for _, h := range holdingsIn(v) {
			parts = append(parts, fmt.Sprintf("takes %v of %s on %s (%s)", h.Bundle.Resources, h.Client.Role, h.Agent.ID, v.Cause))
		}
	}
	return parts
}

func holdingsIn(victims ...*cluster.Victim) (held []*cluster.Holding) {
	for _, v := range victims {
		for t := range v.Live() {
			held = append(held, &t.Holding)
		}
		for _, o := range v.Offers {
			held = append(held, &o.Holding)
		}
	}
	return held
}

// later returns the cluster once older claims are done, some victims have gone,
// and the claimant has some spots.
func (j judge) later(victims []*cluster.Victim, spots []cluster.Spot) *naiveRound {
	r, gone := &naiveRound{naive: j.views, free: map[resources.AgentID]resources.Resources{}}, holdingsIn(victims...)
	r.present = j.views.newRound(time.Time{})
	for ag := range j.a.state.AgentList.All() {
		r.free[ag.ID] = sumOf(ag.Total.Resources)
	}
	hold := func(c *cluster.Client, ag *cluster.Agent, b *ledger.Bundle) {
		r.held = append(r.held, naiveHolding{member{FrameworkID(c.Framework.Spec.ID), c.Role}.nodes(), b.Resources})
		r.free[ag.ID] = r.free[ag.ID].Without(b.Resources)
	}
	for o := range j.a.state.Offers.NewestFirst() {
		if !slices.Contains(gone, &o.Holding) {
			hold(o.Client, o.Agent, o.Bundle)
		}
	}
	for _, t := range j.a.state.Tasks {
		if t.Victim == nil && !slices.Contains(gone, &t.Holding) {
			hold(t.Client, t.Agent, t.Bundle)
		}
	}
	for c := range j.a.state.Claims.All.All() {
		for _, b := range c.Spots {
			hold(c.Job.Client, b.Agent, b.Need)
		}
	}
	for _, s := range spots {
		hold(j.job.Client, s.Agent, s.Need)
	}
	return r
}

func (j judge) fits(victims []*cluster.Victim, spots []cluster.Spot) bool {
	r := j.later(victims, nil)
	for _, s := range spots {
		rest, err := r.free[s.Agent.ID].Sub(s.Need.Resources.Filter(cluster.Unshared))
		if err != nil {
			return false
		}
		r.free[s.Agent.ID] = rest
	}
	return j.affords(j.later(victims, nil), quotaOf(spots))
}

func quotaOf(spots []cluster.Spot) amounts {
	extra := amounts{}
	for _, s := range spots {
		extra.add(s.Need.Resources, unreserved)
	}
	return extra
}

func (j judge) affords(r *naiveRound, extra amounts) bool {
	return !slices.ContainsFunc(cluster.SortedKeys(extra), func(name string) bool { return !r.allows(j.claimant, name, extra[name]) })
}

// fitsSomehow looks for spots, on agents where no space is held. For a gang it
// tries only if all its tasks are alike and have no rule on neighbours.
// The planner does not move a task onto a reservation to need less quota, so
// the new spots must be affordable even if they cost as much as those planned.
func (j judge) fitsSomehow(victims []*cluster.Victim, planned []cluster.Spot) bool {
	request, who := j.job.Wanted[0], j.a.fit.Applicant(j.job)
	if len(j.job.Wanted) > 1 || j.job.Size > 1 && len(request.Neighbors) > 0 {
		return false
	}
	r, extra, missing := j.later(victims, nil), amounts{}, j.job.Size
	for ag := range j.a.state.AgentList.All() {
		free := r.free[ag.ID].Filter(func(item resources.Item) bool { return ledger.Usable(item, j.claimant.role) })
		seats := j.devicesLater(ag, victims).copies(j.a.describeAgent(ag), request.Spec.Resources)
		for ; seats > 0 && len(ag.Held) == 0 && !j.a.fit.Check(ag, &who, nil).Blocks() && missing > 0; seats-- {
			task, rest, short := free.Take(request.Spec.Resources)
			ports, rest, shortOfPorts := rest.TakePorts(request.Spec.Ports)
			if short != nil || shortOfPorts != nil || ag.Filters.Blocks(&who.Client.Filters, sumOf(task, ports)) != nil {
				break
			}
			free, missing = rest, missing-1
			extra.add(task, unreserved)
		}
	}
	return missing == 0 && j.affords(r, extra) && j.affords(r, quotaOf(planned))
}

// rivals returns the claimant's and a victim's nodes where their paths part.
func (j judge) rivals(v *cluster.Victim) (mine, theirs string) {
	other := member{FrameworkID(v.Client.Framework.Spec.ID), v.Client.Role}
	depth := parting(j.claimant, other)
	return j.claimant.nodes()[depth], other.nodes()[depth]
}

func (j judge) checkUncovered(v *cluster.Victim, earlier []*cluster.Victim, spots []cluster.Spot) {
	if v.Client.Role == j.claimant.role {
		return
	}
	uses := amounts{}
	for _, h := range holdingsIn(v) {
		uses.add(h.Bundle.Resources, cluster.Unshared)
	}
	_, theirs := j.rivals(v)
	must(!j.later(earlier, spots).covers(theirs, uses, nil), "a covered task is taken by another role")
}

func (j judge) checkBrakes(v *cluster.Victim) {
	for t := range v.Live() {
		must(time.Duration(j.a.state.Now-t.Started) >= j.views.config.Reclaim.MinRuntime, "a task is taken before the minimum run time")
		must(t.Request == nil || t.Request.Job != j.job, "a request takes its own task")
	}
}

func (j judge) checkCap(victims []*cluster.Victim) {
	before, more := j.a.state.Quantities(j.a.state.Claims.Noticed), amounts{}
	for _, h := range holdingsIn(slices.DeleteFunc(slices.Clone(victims), (*cluster.Victim).Painless)...) {
		more.add(h.Bundle.Resources, cluster.Unshared)
	}
	for name, most := range j.views.config.Reclaim.MaxUnderNotice.All() {
		must(more[name] == 0 || before.Get(name)+more[name] <= most, "too much is under notice")
	}
}

func (j judge) checkReason(v *cluster.Victim, after *naiveRound, uses amounts) {
	config := j.views.config.Reclaim
	if v.Client.Role == j.claimant.role {
		outranked := !slices.ContainsFunc(v.Tasks, func(t *cluster.Task) bool { return t.Priority >= j.job.Priority })
		must(config.ByPriority && outranked, "a task is taken by its own role without a higher priority")
		return
	}
	mine, theirs := j.rivals(v)
	if after.covers(mine, uses, nil) {
		return
	}
	unused := slices.DeleteFunc([]string{"cpus", "mem", "gpus", "fpgas", "disk"}, func(name string) bool { return uses[name] > 0 })
	for _, excluded := range [][]string{nil, unused} {
		narrowed := *after.naive
		narrowed.config.FairnessExclude = slices.Concat(narrowed.config.FairnessExclude, excluded)
		r := naiveRound{naive: &narrowed, held: after.held}
		must(!config.NoFairShare && r.share(mine)*(1+config.DeadZone) <= r.share(theirs)+1e-9, "a task is taken for no reason")
	}
}
