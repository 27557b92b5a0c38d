package allocator

import (
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/resources"
)

// A judge holds a plan to the rules of reclaim, with the naive allocator's arithmetic.
type judge struct {
	a        *Allocator
	job      *job
	claimant member
	views    *naive
}

func (m *machine) judge(a *Allocator, p *plan) {
	c := p.who.client
	j := judge{a, p.who.job, member{c.framework.spec.ID, c.role}, &naive{config: m.config}}
	j.views.read(a, nil)
	m.trace = append(m.trace, []any{"(a plan for)", j.job.subject(), describePlan(p)})
	uses := amounts{}
	for _, s := range p.spots {
		uses.add(s.request.spec.Resources, unshared)
	}
	mustEqual(len(p.spots), j.job.size, "the spots of a plan")
	must(j.fits(p.victims, p.spots), "the claimant would not fit")
	j.checkCap(p.victims)
	for i, v := range p.victims {
		if v.judged() {
			j.checkBrakes(v)
			j.checkUncovered(v, p.victims[:i], p.spots)
			j.checkReason(v, j.later(p.victims, p.spots), uses)
		}
		if rest := slices.Delete(slices.Clone(p.victims), i, i+1); !v.sunk() {
			must(!j.fitsSomehow(rest, p.spots), "a victim could be spared")
		}
	}
	m.trace = m.trace[:len(m.trace)-1]
}

func describePlan(p *plan) (parts []string) {
	for _, s := range p.spots {
		parts = append(parts, fmt.Sprint(s.request.spec.ID, " on ", s.agent.ID))
	}
	for _, v := range p.victims {
		for _, h := range holdingsIn(v) {
			parts = append(parts, fmt.Sprintf("takes %v of %s on %s (%s)", h.bundle.Resources, h.client.role, h.agent.ID, v.cause))
		}
	}
	return parts
}

func holdingsIn(victims ...*victim) (held []*holding) {
	for _, v := range victims {
		for t := range v.live() {
			held = append(held, &t.holding)
		}
		for _, o := range v.offers {
			held = append(held, &o.holding)
		}
	}
	return held
}

// later returns the cluster once older claims are done, some victims have gone,
// and the claimant has some spots.
func (j judge) later(victims []*victim, spots []*spot) *naiveRound {
	r, gone := &naiveRound{naive: j.views, free: map[resources.AgentID]resources.Resources{}}, holdingsIn(victims...)
	for ag := range j.a.fleet.All() {
		r.free[ag.ID] = sumOf(ag.Total.Resources)
	}
	hold := func(c *client, ag *agent, b *bundle) {
		r.held = append(r.held, naiveHolding{member{c.framework.spec.ID, c.role}.nodes(), b.Resources})
		r.free[ag.ID] = r.free[ag.ID].Without(b.Resources)
	}
	for o := range j.a.offers.newestFirst() {
		if !slices.Contains(gone, &o.holding) {
			hold(o.client, o.agent, o.bundle)
		}
	}
	for _, t := range j.a.tasks {
		if t.victim == nil && !slices.Contains(gone, &t.holding) {
			hold(t.client, t.agent, t.bundle)
		}
	}
	for c := range j.a.claims.all.All() {
		for _, b := range c.berths {
			hold(c.job.client, b.agent, b.need)
		}
	}
	for _, s := range spots {
		hold(j.job.client, s.agent, s.need)
	}
	return r
}

func (j judge) fits(victims []*victim, spots []*spot) bool {
	r := j.later(victims, nil)
	for _, s := range spots {
		rest, err := r.free[s.agent.ID].Sub(s.need.Resources.Filter(unshared))
		if err != nil {
			return false
		}
		r.free[s.agent.ID] = rest
	}
	return j.affords(j.later(victims, nil), quotaOf(spots))
}

func quotaOf(spots []*spot) amounts {
	extra := amounts{}
	for _, s := range spots {
		extra.add(s.need.Resources, unreserved)
	}
	return extra
}

func (j judge) affords(r *naiveRound, extra amounts) bool {
	return !slices.ContainsFunc(sortedKeys(extra), func(name string) bool { return !r.allows(j.claimant, name, extra[name]) })
}

// fitsSomehow looks for spots, on agents where no space is held. For a gang it
// tries only if all its tasks are alike and have no rule on neighbours.
// The planner does not move a task onto a reservation to need less quota, so
// the new spots must be affordable even if they cost as much as those planned.
func (j judge) fitsSomehow(victims []*victim, planned []*spot) bool {
	request, who := j.job.wanted[0], j.a.seeker(j.job)
	if len(j.job.wanted) > 1 || j.job.size > 1 && len(request.neighbors) > 0 {
		return false
	}
	r, extra, missing := j.later(victims, nil), amounts{}, j.job.size
	for ag := range j.a.fleet.All() {
		free := r.free[ag.ID].Filter(func(item resources.Item) bool { return ledger.Usable(item, j.claimant.role) })
		for len(ag.held) == 0 && !j.a.excludes(ag, &who).stands() && missing > 0 {
			task, rest, short := free.Take(request.spec.Resources)
			ports, rest, shortOfPorts := rest.TakePorts(request.spec.Ports)
			if short != nil || shortOfPorts != nil || ag.filters.Blocks(&who.client.filters, sumOf(task, ports)) != nil {
				break
			}
			free, missing = rest, missing-1
			extra.add(task, unreserved)
		}
	}
	return missing == 0 && j.affords(r, extra) && j.affords(r, quotaOf(planned))
}

// rivals returns the claimant's and a victim's nodes where their paths part.
func (j judge) rivals(v *victim) (mine, theirs string) {
	other := member{v.client.framework.spec.ID, v.client.role}
	depth := parting(j.claimant, other)
	return j.claimant.nodes()[depth], other.nodes()[depth]
}

func (j judge) checkUncovered(v *victim, earlier []*victim, spots []*spot) {
	if v.client.role == j.claimant.role {
		return
	}
	uses := amounts{}
	for _, h := range holdingsIn(v) {
		uses.add(h.bundle.Resources, unshared)
	}
	_, theirs := j.rivals(v)
	must(!j.later(earlier, spots).covers(theirs, uses, nil), "a covered task is taken by another role")
}

func (j judge) checkBrakes(v *victim) {
	for t := range v.live() {
		must(time.Duration(j.a.now-t.started) >= j.views.config.Reclaim.MinRuntime, "a task is taken before the minimum run time")
		must(t.request == nil || t.request.job != j.job, "a request takes its own task")
	}
}

func (j judge) checkCap(victims []*victim) {
	before, more := j.a.quantities(j.a.claims.noticed), amounts{}
	for _, h := range holdingsIn(slices.DeleteFunc(slices.Clone(victims), (*victim).painless)...) {
		more.add(h.bundle.Resources, unshared)
	}
	for name, most := range j.views.config.Reclaim.MaxUnderNotice.All() {
		must(more[name] == 0 || before.Get(name)+more[name] <= most, "too much is under notice")
	}
}

func (j judge) checkReason(v *victim, after *naiveRound, uses amounts) {
	config := j.views.config.Reclaim
	if v.client.role == j.claimant.role {
		must(config.ByPriority && v.priority < j.job.priority, "a task is taken by its own role without a higher priority")
		return
	}
	mine, theirs := j.rivals(v)
	if after.covers(mine, uses, nil) {
		return
	}
	unused := slices.DeleteFunc([]string{"cpus", "mem", "gpus", "disk"}, func(name string) bool { return uses[name] > 0 })
	for _, excluded := range [][]string{nil, unused} {
		narrowed := *after.naive
		narrowed.config.FairnessExclude = slices.Concat(narrowed.config.FairnessExclude, excluded)
		r := naiveRound{naive: &narrowed, held: after.held}
		must(!config.NoFairShare && r.share(mine)*(1+config.DeadZone) <= r.share(theirs)+1e-9, "a task is taken for no reason")
	}
}
