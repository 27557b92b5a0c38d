package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/vec"
)

func countOf[T any](all []T, matches func(T) bool) (n int) {
	for _, x := range all {
		if matches(x) {
			n++
		}
	}
	return n
}

func auditFrameworks(a *Allocator) {
	var offers, tasks int
	for _, f := range a.frameworks {
		var own int
		for _, c := range f.clients {
			mustEqual(c.subscribed, slices.Contains(f.spec.Roles, c.role), "whether a client subscribes")
			must(c.subscribed || c.tasks.Len() > 0 && c.offers.Len()+c.filters.Len() == 0, "a client has outstayed its role")
			mustEqual(c.eligible, c.subscribed && f.active && !c.suppressed && f.backoff.until <= a.now, "whether a client is eligible")
			own, tasks = own+c.offers.Len(), tasks+c.tasks.Len()
		}
		offers += own
		mustEqual(f.offers, own, "a framework's offers")
		must(f.present || len(f.clients) > 0, "an absent framework has outstayed its tasks")
		mustEqual(f.leaving, countOf(sortedValues(a.tasks), func(t *task) bool { return t.leaving && t.client.framework == f }), "tasks leaving")
	}
	mustEqual(a.offers.live, offers, "live offers")
	mustEqual(len(a.tasks), tasks, "tasks of clients")
	mustEqual(a.absent, len(a.frameworks)-len(a.Frameworks()), "absent frameworks")
	mustEqual(a.whole.ownMinimums, countOf(a.allClients(), func(c *client) bool { return c.subscribed && c.minimums != nil }), "clients with minimums")
}

func auditTasks(a *Allocator) {
	all := sortedValues(a.tasks)
	for _, t := range all {
		must(a.agents[t.agent.ID] == t.agent && t.onAgent.Linked(), "task %s is on no agent", t.id)
		must(t.request == nil || t.client.framework.requests[t.request.spec.ID] == t.request, "task %s has lost its request", t.id)
		mustEqual(t.leaving, t.claimed != nil || t.ordered != nil || t.killed != "", "whether a task is leaving")
		must(t.binding == nil || !t.leaving && t.victim == nil && len(t.binding.waits) > 0, "task %s is wrongly starting", t.id)
		must(t.due == never || t.dueTimer.At() == t.due, "task %s is due without a timer", t.id)
		must(!t.doomed() || t.leaving || t.group.link.Linked(), "task %s is left over from its group", t.id)
	}
	for ag := range a.fleet.All() {
		mustEqual(ag.dated, countOf(all, func(t *task) bool { return t.agent == ag && t.due != never }), "an agent's dated tasks")
	}
	mustEqual(a.timers.dated.Len(), countOf(all, func(t *task) bool { return t.due != never }), "timers of dated tasks")
	mustEqual(a.protected.Len(), countOf(all, func(t *task) bool { return t.protected }), "protected tasks")
}

func (a *Allocator) allJobs() (jobs []*job) {
	for _, f := range sortedValues(a.frameworks) {
		for _, r := range f.declared() {
			if !slices.Contains(jobs, r.job) {
				jobs = append(jobs, r.job)
			}
		}
	}
	return jobs
}

func auditDemand(a *Allocator) {
	users, filed, attractions := map[*shape]int{}, map[*class][]*job{}, 0
	for _, j := range a.allJobs() {
		auditJob(a, j)
		for _, r := range j.members {
			auditNeighbors(a, r)
			users[r.shape]++
			attractions += countOf(r.spec.Neighbors, func(n placement.Neighbor) bool { return n.Rule == placement.With })
		}
		if j.class != nil {
			filed[j.class] = append(filed[j.class], j)
		}
	}
	d := &a.demand
	mustEqual(d.attractions, attractions, "With rules")
	mustEqual(len(d.shapes), len(users), "shapes")
	for s, n := range users {
		mustEqual(s.users, n, "a shape's users")
	}
	mustEqual(len(d.classes), len(filed), "classes")
	for k, jobs := range filed {
		mustEqual(k.ranked.Len(), len(jobs), "a class's jobs")
		must(!slices.ContainsFunc(jobs, func(j *job) bool { return j.precedes(k.ranked.Top()) }), "a class is out of order")
		must(!k.aged || !slices.ContainsFunc(jobs, func(j *job) bool { return bySince{}.Less(j, k.longest.Top()) }), "a class's ages are out of order")
		must(k.aged == k.agedLink.Linked() && k.ripe == k.ripeLink.Linked(), "a class is in the wrong lists")
	}
}

func auditLineup(a *Allocator) {
	u := &a.lineup
	var restless, aside int
	for _, s := range a.demand.shapes {
		classes := collect(&s.classes)
		mustEqual(s.inLine, countOf(classes, func(k *class) bool { return k.in(forOffers) }), "a shape's classes in line")
		mustEqual(s.parked.Len(), countOf(classes, func(k *class) bool { return k.parked }), "a shape's parked classes")
		mustEqual(s.activeLink.Linked(), s.inLine > 0, "whether a shape is active")
		if aside += len(classes) - s.inLine - s.parked.Len(); s.inLine > 0 && !s.quiet {
			restless++
		}
	}
	mustEqual(u.restless, restless, "restless shapes")
	mustEqual(u.aside.Len(), aside, "classes set aside")
	for _, k := range a.demand.classes {
		must(!k.in(forOffers) || k.seat.Linked() == k.client.Now.Quota.Guaranteed(), "a class is wrongly guarded")
		must(!k.in(forClaims) && k.memo == nil, "a class is still claiming")
	}
}

func auditJob(a *Allocator, j *job) {
	var waiting, offered, doomed int
	var uses vec.V
	for _, r := range j.members {
		taken := r.finished + r.tasks.Len() + r.offers.Len()
		must(r.offers.Len() == 0 || taken <= r.spec.Count, "request %s is offered too many tasks", r.spec.ID)
		mustEqual(r.waiting, max(0, r.spec.Count-taken), "a request's waiting tasks")
		waiting, offered = waiting+r.waiting, offered+r.offers.Len()
		doomed += countOf(collect(&r.tasks), (*task).doomed)
		uses.Add(a.scalarsOf(r.spec.Resources, unshared), int64(j.count(r)))
	}
	mustEqual([3]int{j.waiting, j.offered, j.doomed}, [3]int{waiting, offered, doomed}, "a job's waiting, offered and doomed tasks")
	for _, o := range j.offers() {
		must(j.gang == "" && o.gangSize == 0 || o.gangSize == offered && waiting == 0, "a gang is partly on offer")
	}
	must(j.claims.Len() <= waiting, "a job has more claims than waiting tasks")
	mustEqual(j.class != nil, j.unclaimed() && j.backoff.until <= a.now, "whether a job is in line")
	if k := j.class; k != nil {
		mustEqualAmounts(j.uses, uses, "what a job uses")
		must(k.client == j.client && k.shape == j.wanted[0].shape && k.size == j.size, "a job is in another's class")
		mustEqual(k.aged, j.since.Add(a.settings.holdAfter) <= a.now, "whether a job may get a hold")
		mustEqual(k.ripe, a.ripeAt(j) <= a.now, "whether a job may claim")
	}
}

// A dweller is a task, a sized offer or a berth, as the rules on neighbours see it.
type dweller struct {
	agent   *agent
	request *request
	labels  placement.Attributes
}

func (a *Allocator) dwellers() (all []dweller) {
	for _, t := range a.tasks {
		all = append(all, dweller{t.agent, t.request, t.labels})
	}
	for o := range a.offers.newestFirst() {
		if o.request != nil {
			all = append(all, dweller{o.agent, o.request, o.request.spec.Labels})
		}
	}
	for c := range a.claims.all.All() {
		for _, b := range c.berths {
			all = append(all, dweller{b.agent, b.request, b.request.spec.Labels})
		}
	}
	return all
}

func auditNeighbors(a *Allocator, r *request) {
	for _, n := range r.neighbors {
		occupied := map[string]bool{}
		for _, d := range a.dwellers() {
			counts := d.request == r
			if n.Rule == placement.With || n.Rule == placement.Away {
				counts = !d.labels.IsEmpty() && n.Tasks.Match(d.labels)
			}
			if domain, ok := d.agent.Domain(n.Attribute); ok && counts {
				occupied[domain] = true
			}
		}
		mustEqual(n.count.IsEmpty(), len(occupied) == 0, "whether a request has no neighbours")
		for ag := range a.fleet.All() {
			domain, ok := ag.Domain(n.Attribute)
			mustEqual(n.count.Near(&ag.Host), ok && occupied[domain], "whether an agent has a neighbour")
		}
	}
}

func auditHolds(a *Allocator) {
	mustEqual(countOf(a.allJobs(), func(j *job) bool { return j.hold != nil }), len(a.holds), "jobs with holds")
	spaces := 0
	for _, h := range a.holds {
		must(h.job.hold == h && h.job.class != nil, "a hold is for no waiting job")
		var idle vec.V
		for _, s := range h.spaces {
			must(a.agents[s.agent.ID] == s.agent && slices.Contains(s.agent.held, s), "held space is on no agent")
			idle.Grow(len(s.kept.Loose))
			for i, kept := range s.kept.Loose {
				idle[i] += min(kept, s.agent.Free.Loose.At(i))
			}
		}
		spaces += len(h.spaces)
		mustEqualAmounts(h.idle, idle, "what a hold keeps idle")
	}
	for ag := range a.fleet.All() {
		spaces -= len(ag.held)
	}
	mustEqual(spaces, 0, "held spaces that agents do not know of")
}
