package allocator

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

type naiveRound struct {
	*naive
	now  time.Time
	free map[resources.AgentID]resources.Resources
	held []naiveHolding
	made []*Offer
	// onOpen says that an offer is being cut from an agent that backs guarantees.
	onOpen bool
	// present is the cluster as it is, if this is how it will be.
	present *naiveRound
}

type naiveHolding struct {
	nodes     []string
	resources resources.Resources
}

func (n *naive) newRound(now time.Time) *naiveRound {
	r := &naiveRound{naive: n, now: now, free: map[resources.AgentID]resources.Resources{}}
	for _, ag := range n.agents {
		r.free[ag.Agent.ID] = ag.Free
	}
	for _, o := range n.offers {
		r.held = append(r.held, naiveHolding{member{o.Framework, o.Role}.nodes(), o.Resources})
	}
	for _, t := range n.tasks {
		r.held = append(r.held, naiveHolding{member{t.Framework, t.Role}.nodes(), t.Resources})
	}
	return r
}

// members returns those that want offers.
func (r *naiveRound) members() (members []member) {
	for _, f := range r.frameworks {
		for _, role := range f.Framework.Roles {
			if f.Active && !slices.Contains(f.Framework.Suppressed, role) {
				members = append(members, member{f.Framework.ID, role})
			}
		}
	}
	return members
}

func (r *naiveRound) underCap(m member, more int) bool {
	most := r.framework(m.framework).Framework.MaxOffers
	held := countOf(slices.Concat(r.offers, r.made), func(o *Offer) bool { return o.Framework == m.framework })
	return most == 0 || held == 0 || held+more <= most
}

// usable returns what is free on an agent for a member, or nothing if it may not go there.
func (r *naiveRound) usable(m member, ag AgentInfo, asksForGPUs bool) resources.Resources {
	spec := r.framework(m.framework).Framework
	kept := ag.Agent.Resources.Quantities().Get("gpus") > 0 && !r.config.ShareGPUAgents && !spec.GPU && !asksForGPUs
	return r.free[ag.Agent.ID].Filter(func(item resources.Item) bool {
		return ag.Active && !kept && spec.Constraints[m.role].Match(ag.Agent.Attributes) && (item.Role() == "" || item.Role().Contains(m.role))
	})
}

func (r *naiveRound) refused(m member, agent resources.AgentID, offer resources.Resources) bool {
	return slices.ContainsFunc(r.filters, func(f naiveFilter) bool {
		return f.member == m && f.agent == agent && f.until.After(r.now) && f.refused.Contains(offer)
	})
}

func (r *naiveRound) offer(m member, agent resources.AgentID, offer resources.Resources, request RequestID) {
	r.free[agent], r.held = sure(r.free[agent].Sub(offer)), append(r.held, naiveHolding{m.nodes(), offer})
	r.made = append(r.made, &Offer{Framework: m.framework, Role: m.role, Agent: agent, Resources: offer, Request: request})
}

func (r *naiveRound) grant(m member, times int) {
	for _, node := range m.nodes() {
		r.grants[node] += times
	}
}

// offerWhole is Mesos's cycle: one pass for guarantees, and one for all.
func (r *naiveRound) offerWhole() {
	ahead := slices.DeleteFunc(slices.Clone(r.agents), func(ag AgentInfo) bool {
		return ag.Agent.ID < r.lastAgent || ag.Agent.ID == r.lastAgent && !r.again
	})
	behind, turned := r.agents[:len(r.agents)-len(ahead)], r.config.AgentsInIDOrder
	for _, onlyOwed := range []bool{true, false} {
		for _, ag := range slices.Concat(ahead, behind) {
			if r.free[ag.Agent.ID].IsEmpty() {
				continue
			}
			for _, m := range slices.SortedFunc(slices.Values(r.members()), r.compareMembers) {
				offer, owed := r.wholeCandidate(m, ag)
				if (owed || !onlyOwed) && r.underCap(m, 1) && r.worthHaving(m, offer) && !r.refused(m, ag.Agent.ID, offer) {
					r.offer(m, ag.Agent.ID, offer, "")
					r.grant(m, 1)
					if !turned && r.exhausted(m, offer) {
						turned, r.lastAgent = true, ag.Agent.ID
						r.again = len(r.members()) > 1 && rand.NewPCG(r.rounds, 0).Uint64()%8 == 0
					}
				}
			}
		}
	}
}

// exhausted reports whether, after an offer, a member may have no more of what is free.
func (r *naiveRound) exhausted(m member, offer resources.Resources) bool {
	spare, open := amounts{}, amounts{}
	for id, free := range r.free {
		spare.add(free, unreserved)
		if !r.closed(id) {
			open.add(free, unreserved)
		}
	}
	for name := range (amounts{}).add(offer, unreserved) {
		r.onOpen = open[name] > 0
		if spare[name] > 0 && !r.allows(m, name, 1) {
			return true
		}
	}
	return !r.underCap(m, 1)
}

func (r *naiveRound) wholeCandidate(m member, ag AgentInfo) (offer resources.Resources, owed bool) {
	revocable := r.framework(m.framework).Framework.Revocable
	var kept []resources.Item
	r.onOpen = !r.closed(ag.Agent.ID)
	for item := range r.usable(m, ag, false).All() {
		if item.Kind() == resources.KindScalar && unreserved(item) {
			before, after := r.heldBackAround(m, "", item.Name(), item.Amount())
			item, owed = item.WithAmount(r.room(m, item.Name(), item.Amount())), owed || after < before
		}
		if revocable || !item.Revocable() {
			kept = append(kept, item)
		}
	}
	return sure(resources.New(kept...)), owed
}

func (r *naiveRound) worthHaving(m member, offer resources.Resources) bool {
	minimums, own := r.framework(m.framework).Framework.Minimums[m.role]
	if !own {
		if minimums = r.config.Minimums; len(minimums) == 0 {
			minimums = []resources.Quantities{resources.MustParseQuantities("cpus:0.01"), resources.MustParseQuantities("mem:32")}
		}
	}
	return !offer.IsEmpty() && (len(minimums) == 0 || slices.ContainsFunc(minimums, offer.Covers))
}

// A naiveJobKey names a gang, or a request that is in none.
type naiveJobKey struct {
	member
	gang    string
	request RequestID
}

// A naiveJob is the tasks that are to be offered together.
type naiveJob struct {
	naiveJobKey
	requests []Request // each with a Count of the tasks to place
	// covered has a 1 or a 0 for each node of its member.
	covered []int
}

// kind is the same for jobs that stand or fall together.
func (j *naiveJob) kind() string {
	if len(j.requests) > 1 {
		return fmt.Sprint(j.naiveJobKey)
	}
	spec := j.requests[0]
	return fmt.Sprint(j.member, spec.Resources, spec.Ports, spec.Count, spec.Constraint)
}

func (n *naive) hint(spec Request, key string) string {
	if n.config.IgnoreHints {
		return ""
	}
	return spec.Hints[key]
}

// declare dates a request's job, unless that exists already.
func (n *naive) declare(f FrameworkID, spec Request) {
	key := naiveJobKey{member: member{f, cmp.Or(spec.Role, n.framework(f).Framework.Roles[0])}, gang: n.hint(spec, HintGang)}
	if key.gang == "" {
		key.request = spec.ID
	}
	if !slices.Contains(slices.Collect(maps.Values(n.jobs)), key) {
		n.arrive(key)
	}
	n.jobs[[2]string{string(f), string(spec.ID)}] = key
}

// offerSized makes passes until one offers nothing. In a pass it works out the
// order afresh for each job, and tries none that is like one that has failed.
func (r *naiveRound) offerSized() {
	for before := -1; before < len(r.made); {
		before = len(r.made)
		failed := map[string]bool{}
		for jobs := r.waiting(); len(jobs) > 0; {
			if j := r.first(jobs, 0); r.place(j) {
				jobs = r.waiting()
			} else {
				failed[j.kind()] = true
			}
			jobs = slices.DeleteFunc(jobs, func(j *naiveJob) bool { return failed[j.kind()] })
		}
	}
}

func (r *naiveRound) waiting() (jobs []*naiveJob) {
	for _, m := range r.members() {
		for _, info := range r.framework(m.framework).Requests {
			spec := info.Request
			key := r.jobs[[2]string{string(m.framework), string(spec.ID)}]
			spec.Count = info.Waiting - countOf(r.made, func(o *Offer) bool { return o.Framework == m.framework && o.Request == spec.ID })
			if key.member != m || spec.Count == 0 || r.stopping(key) {
				continue
			}
			if key.gang == "" {
				spec.Count = 1
			}
			i := slices.IndexFunc(jobs, func(j *naiveJob) bool { return j.naiveJobKey == key })
			if i < 0 {
				i, jobs = len(jobs), append(jobs, &naiveJob{naiveJobKey: key})
			}
			jobs[i].requests = append(jobs[i].requests, spec)
		}
	}
	for _, j := range jobs {
		j.covered = r.coverage(j)
	}
	return jobs
}

// stopping reports whether a gang must wait for tasks of a broken group to stop.
func (r *naiveRound) stopping(key naiveJobKey) bool {
	return key.gang != "" && slices.ContainsFunc(r.tasks, func(t TaskInfo) bool {
		return r.broken[t.Group] && r.jobs[[2]string{string(t.Framework), string(t.Request)}] == key
	})
}

func (r *naiveRound) coverage(j *naiveJob) []int {
	uses, extra := amounts{}, amounts{}
	for _, spec := range j.requests {
		for range spec.Count {
			uses.add(spec.Resources, cluster.Unshared)
			extra.add(spec.Resources, unreserved)
		}
	}
	nodes := j.nodes()
	covered := make([]int, len(nodes))
	for depth, node := range nodes[:len(nodes)-1] {
		alone := len(r.children(string(roles.Path(node).Parent()))) == 1 && depth == len(nodes)-2
		if !alone && r.covers(node, uses, extra) {
			covered[depth] = 1
		}
	}
	return covered
}

// first goes down the tree: at each level to covered work, then to the lowest share.
func (r *naiveRound) first(jobs []*naiveJob, depth int) *naiveJob {
	if depth == len(jobs[0].nodes()) {
		return slices.MinFunc(jobs, r.compareJobs)
	}
	best := slices.MinFunc(jobs, func(x, y *naiveJob) int {
		return cmp.Or(cmp.Compare(y.covered[depth], x.covered[depth]), r.compareMembers(x.member, y.member))
	})
	return r.first(slices.DeleteFunc(slices.Clone(jobs), func(j *naiveJob) bool {
		return j.nodes()[depth] != best.nodes()[depth] || j.covered[depth] != best.covered[depth]
	}), depth+1)
}

func (r *naiveRound) compareJobs(x, y *naiveJob) int {
	urgency := func(j *naiveJob) (priority int, deadline string) {
		priority, deadline = j.requests[0].Priority, "none" // which sorts after any date
		for _, spec := range j.requests {
			priority, deadline = max(priority, spec.Priority), min(deadline, cmp.Or(r.hint(spec, HintDeadline), "none"))
		}
		return priority, deadline
	}
	xPriority, xDeadline := urgency(x)
	yPriority, yDeadline := urgency(y)
	return cmp.Or(cmp.Compare(yPriority, xPriority), cmp.Compare(xDeadline, yDeadline), cmp.Compare(r.arrivals[x.naiveJobKey], r.arrivals[y.naiveJobKey]))
}

// size measures each resource against the power of two above the most that an agent has.
func (r *naiveRound) size(of resources.Resources) (size float64) {
	for name, amount := range (amounts{}).add(of, cluster.Unshared) {
		size += min(1, float64(amount)/float64(uint64(1)<<bits.Len64(uint64(r.largest[name]))))
	}
	return size
}

// place offers all of a job or none. Constrained and large requests go first, and
// one that fails behind others is tried ahead of them, up to three times.
func (r *naiveRound) place(j *naiveJob) bool {
	order := slices.SortedStableFunc(slices.Values(j.requests), func(x, y Request) int {
		return cmp.Or(cluster.CompareBools(x.Constraint.IsZero(), y.Constraint.IsZero()), cmp.Compare(r.size(y.Resources), r.size(x.Resources)))
	})
	tasks := 0
	for _, spec := range order {
		tasks += spec.Count
	}
	for try := 0; try <= 3 && r.underCap(j.member, tasks); try++ {
		trial := *r
		trial.free = maps.Clone(r.free)
		failed := slices.IndexFunc(order, func(spec Request) bool { return !trial.placeAll(j.member, spec) })
		if failed < 0 {
			*r = trial
			r.grant(j.member, tasks)
			return true
		}
		order = slices.Concat(order[failed:failed+1], order[:failed], order[failed+1:])
	}
	return false
}

func (r *naiveRound) placeAll(m member, spec Request) bool {
	for range spec.Count {
		sizes := map[resources.AgentID]float64{}
		for id, free := range r.free {
			sizes[id] = r.size(free)
		}
		agents := slices.SortedFunc(slices.Values(r.agents), func(x, y AgentInfo) int {
			fuller := cmp.Compare(sizes[x.Agent.ID], sizes[y.Agent.ID])
			if r.config.Packing == Spread {
				fuller = -fuller
			}
			return cmp.Or(fuller, cmp.Compare(r.arrivals[x.Agent.ID], r.arrivals[y.Agent.ID]))
		})
		if !slices.ContainsFunc(agents, func(ag AgentInfo) bool { return r.placeOn(m, spec, ag) }) {
			return false
		}
	}
	return true
}

func (r *naiveRound) placeOn(m member, spec Request, ag AgentInfo) bool {
	taken, rest, short := r.usable(m, ag, spec.Resources.Quantities().Get("gpus") > 0).Take(spec.Resources)
	ports, _, shortOfPorts := rest.TakePorts(spec.Ports)
	if short != nil || shortOfPorts != nil || !spec.Constraint.Match(ag.Agent.Attributes) {
		return false
	}
	offer := sumOf(taken, ports)
	r.onOpen = !r.closed(ag.Agent.ID)
	for name, amount := range (amounts{}).add(offer, unreserved) {
		if !r.allows(m, name, amount) {
			return false
		}
	}
	if r.refused(m, ag.Agent.ID, offer) {
		return false
	}
	r.offer(m, ag.Agent.ID, offer, spec.ID)
	return true
}
