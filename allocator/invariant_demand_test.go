package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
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
	for _, f := range a.state.Frameworks {
		var own int
		for _, c := range f.Clients {
			mustEqual(c.Subscribed, slices.Contains(f.Spec.Roles, c.Role), "whether a client subscribes")
			must(c.Subscribed || c.Tasks.Len() > 0 && c.Offers.Len()+c.Filters.Len() == 0, "a client has outstayed its role")
			mustEqual(c.Eligible, c.Subscribed && f.Active && !c.Suppressed && f.Backoff.Until <= a.state.Now, "whether a client is eligible")
			own, tasks = own+c.Offers.Len(), tasks+c.Tasks.Len()
		}
		offers += own
		mustEqual(f.OfferCount, own, "a framework's offers")
		must(f.Present || len(f.Clients) > 0, "an absent framework has outstayed its tasks")
		mustEqual(f.Leaving, countOf(cluster.SortedValues(a.state.Tasks), func(t *cluster.Task) bool { return t.Leaving && t.Client.Framework == f }), "tasks leaving")
	}
	mustEqual(a.state.Offers.Live, offers, "live offers")
	mustEqual(len(a.state.Tasks), tasks, "tasks of clients")
	mustEqual(a.state.AbsentFrameworks, len(a.state.Frameworks)-len(a.Frameworks()), "absent frameworks")
	mustEqual(a.whole.Memory.OwnMinimums, countOf(a.allClients(), func(c *cluster.Client) bool { return c.Subscribed && c.Minimums != nil }), "clients with minimums")
}

func auditTasks(a *Allocator) {
	all := cluster.SortedValues(a.state.Tasks)
	for _, t := range all {
		must(a.state.Agents[t.Agent.ID] == t.Agent && slices.Contains(cluster.Collect(&t.Agent.Tasks), t), "task %s is on no agent", t.ID)
		must(t.Request == nil || t.Client.Framework.Requests[t.Request.Spec.ID] == t.Request, "task %s has lost its request", t.ID)
		mustEqual(t.Leaving, t.Negotiable != nil || t.Strict != nil || t.Killed != "", "whether a task is leaving")
		must(t.Binding == nil || !t.Leaving && t.Victim == nil && len(t.Binding.Waits) > 0, "task %s is wrongly starting", t.ID)
		must(t.Due == timers.Never || t.Clocks.Due.At() == t.Due, "task %s is due without a timer", t.ID)
		must(!t.Doomed() || t.Leaving || t.Group.Link.Linked(), "task %s is left over from its group", t.ID)
	}
	must(a.state.Timers.Dated.Len() <= len(all), "a timer has outlived its task")
	mustEqual(a.state.ProtectedTasks.Len(), countOf(all, func(t *cluster.Task) bool { return t.Protected }), "protected tasks")
}

func (a *Allocator) allJobs() (jobs []*cluster.Job) {
	for _, f := range cluster.SortedValues(a.state.Frameworks) {
		for _, r := range f.Declared() {
			if !slices.Contains(jobs, r.Job) {
				jobs = append(jobs, r.Job)
			}
		}
	}
	return jobs
}

func auditDemand(a *Allocator) {
	users, filed, attractions := map[*cluster.Shape]int{}, map[*cluster.Class][]*cluster.Job{}, 0
	for _, j := range a.allJobs() {
		auditJob(a, j)
		for _, r := range j.Members {
			auditNeighbors(a, r)
			users[r.Shape]++
			attractions += countOf(r.Neighbors, func(n cluster.Neighbor) bool { return n.Rule == placement.With })
		}
		if j.Class != nil {
			filed[j.Class] = append(filed[j.Class], j)
		}
	}
	d := &a.state.Demand
	mustEqual(d.Attractions, attractions, "With rules")
	mustEqual(len(d.Shapes), len(users), "shapes")
	for s, n := range users {
		mustEqual(s.Users, n, "a shape's users")
	}
	mustEqual(len(d.Classes), len(filed), "classes")
	for k, jobs := range filed {
		mustEqual(k.Ranked.Len(), len(jobs), "a class's jobs")
		must(!slices.ContainsFunc(jobs, func(j *cluster.Job) bool { return j.Precedes(k.Ranked.Top()) }), "a class is out of order")
		must(k.MayHold == k.Queue.HoldLink.Linked() && k.MayClaim == k.Queue.ClaimLink.Linked(), "a class is in the wrong lists")
	}
}

func auditOfferLine(a *Allocator) {
	u := &a.queue.OfferLine
	var untried, aside int
	for _, s := range a.state.Demand.Shapes {
		classes := cluster.Collect(&s.Classes)
		mustEqual(s.Queue.InLine, countOf(classes, func(k *cluster.Class) bool { return k.In(cluster.ForOffers) }), "a shape's classes in line")
		mustEqual(s.Queue.Parked.Len(), countOf(classes, func(k *cluster.Class) bool { return k.Queue.Parked }), "a shape's parked classes")
		mustEqual(s.Queue.ActiveLink.Linked(), s.Queue.InLine > 0, "whether a shape is active")
		inBays := countOf(classes, func(k *cluster.Class) bool { return k.Queue.Bay != nil })
		if aside += len(classes) - s.Queue.InLine - s.Queue.Parked.Len() - inBays; s.Queue.InLine > 0 && !s.Queue.Quiet {
			untried++
		}
	}
	mustEqual(u.Untried, untried, "untried shapes")
	mustEqual(u.Aside.Len(), aside, "classes set aside")
	for _, k := range a.state.Demand.Classes {
		must(!k.In(cluster.ForOffers) || k.Queue.Seat.Linked() == k.Client.Now.Quota.Guaranteed(), "a class is wrongly guarded")
		must(!k.In(cluster.ForClaims), "a class is still claiming")
		must(len(k.Client.Parking.Roused) == 0, "a client is still roused")
		if k.Queue.Bay != nil {
			auditParked(k)
		}
	}
}

func auditParked(k *cluster.Class) {
	bay := k.Queue.Bay
	i := slices.IndexFunc(bay.Parked, func(b cluster.ParkedClass) bool { return b.Class == k })
	must(i >= 0 && bay.Client == k.Client && !k.Queue.Seat.Linked(), "a class is in the wrong bay")
	parked, j := bay.Parked[i], k.First()
	mustEqualAmounts(parked.Needs[:], k.Shape.Queue.Needs, "what a parked needs")
	must(k.Shape.Queue.Needs.Covers(bay.Floor[:]), "a bay's floor is too high")
	must(!parked.Simple || j.Uses.Equal(parked.Needs[:]) && j.Extra.Equal(j.Uses), "a parked is wrongly simple")
}

func auditJob(a *Allocator, j *cluster.Job) {
	var waiting, offered, doomed int
	var uses vec.V
	var total cluster.GangSize
	for _, r := range j.Members {
		total.Add(r.Shape.Bundle, r.Spec.Count)
		taken := r.Finished + r.Tasks.Len() + r.Offers.Len() + takenByLife(r)
		must(r.Offers.Len() == 0 || taken <= r.Spec.Count, "request %s is offered too many tasks", r.Spec.ID)
		mustEqual(r.Waiting, max(0, r.Spec.Count-taken), "a request's waiting tasks")
		waiting, offered = waiting+r.Waiting, offered+r.Offers.Len()
		doomed += countOf(cluster.Collect(&r.Tasks), (*cluster.Task).Doomed)
	}
	for _, r := range j.Wanted {
		if j.Class != nil {
			uses.Add(a.scalarsOf(r.Spec.Resources, cluster.Unshared), int64(j.Count(r)))
		}
	}
	minimum := countOf(j.AllOffers(), func(o *cluster.Offer) bool { return o.GangSize > 0 })
	mustEqual([3]int{j.Waiting, j.Offered, j.Doomed}, [3]int{waiting, offered, doomed}, "a job's waiting, offered and doomed tasks")
	must(j.Gang == "" || j.Total.Tasks == total.Tasks && j.Total.Amounts.Equal(total.Amounts), "a gang's size is stale")
	for _, o := range j.AllOffers() {
		single := j.Gang == "" || o.Request.Spec.Min > 0
		must(j.Short == 0 && (single && o.GangSize == 0 || o.GangSize == minimum), "a gang is partly on offer")
	}
	must(j.Claims.Len() <= waiting, "a job has more claims than waiting tasks")
	mustEqual(j.Class != nil, j.Unclaimed() && j.Backoff.Until <= a.state.Now, "whether a job is in line")
	if k := j.Class; k != nil {
		must(k.Own == j || j.Wanted[0].Failures == nil, "a request that has failed shares its class")
		mustEqualAmounts(j.Uses, uses, "what a job uses")
		must(k.Client == j.Client && k.Shape == j.Wanted[0].Shape && k.Size == j.Size, "a job is in another's class")
		mustEqual(k.MayHold, !j.Surplus && j.Since.Add(a.state.Settings.HoldAfter) <= a.state.Now, "whether a job may get a hold")
		mustEqual(k.MayClaim, a.queue.ClaimsFrom(j) <= a.state.Now, "whether a job may claim")
	}
}

// A dweller is a task, a sized offer or a spot, as the rules on neighbours see it.
type dweller struct {
	agent   *cluster.Agent
	request *cluster.Request
	labels  placement.Attributes
}

func (a *Allocator) dwellers() (all []dweller) {
	for _, t := range a.state.Tasks {
		all = append(all, dweller{t.Agent, t.Request, t.Labels})
	}
	for o := range a.state.Offers.NewestFirst() {
		if o.Request != nil {
			all = append(all, dweller{o.Agent, o.Request, o.Request.Spec.Labels})
		}
	}
	for c := range a.state.Claims.All.All() {
		for _, b := range c.Spots {
			all = append(all, dweller{b.Agent, b.Request, b.Request.Spec.Labels})
		}
	}
	return all
}

func auditNeighbors(a *Allocator, r *cluster.Request) {
	for _, n := range r.Neighbors {
		occupied := map[string]bool{}
		for _, d := range a.dwellers() {
			counts := d.request == r || n.Gang && d.request != nil && d.request.Job == r.Job
			if n.Rule == placement.With || n.Rule == placement.Away {
				counts = !d.labels.IsEmpty() && n.Tasks.Match(d.labels)
			}
			if domain, ok := d.agent.Domain(n.Attribute); ok && counts {
				occupied[domain] = true
			}
		}
		mustEqual(n.Count.IsEmpty(), len(occupied) == 0, "whether a request has no neighbours")
		for ag := range a.state.AgentList.All() {
			domain, ok := ag.Domain(n.Attribute)
			mustEqual(n.Count.Near(&ag.Host), ok && occupied[domain], "whether an agent has a neighbour")
		}
	}
}

// auditTimelines leaves each timeline worked out, so that the next call must end it if it changes.
func auditTimelines(a *Allocator) {
	describe := func(ag *cluster.Agent) (times []timers.Time) {
		for _, r := range a.state.Returns(ag) {
			times = append(times, r.At)
		}
		return append(times, a.state.Overdue(ag), a.state.TimelineUntil(ag))
	}
	for ag := range a.state.AgentList.All() {
		cached := describe(ag)
		a.state.ForgetTimeline(ag)
		mustMatch(cached, describe(ag), "what is due back on an agent")
	}
}

func auditHolds(a *Allocator) {
	mustEqual(countOf(a.allJobs(), func(j *cluster.Job) bool { return j.Hold != nil }), len(a.state.Holds), "jobs with holds")
	spaces := 0
	for _, h := range a.state.Holds {
		must(h.Job.Hold == h && h.Job.Class != nil, "a hold is for no waiting job")
		var idle vec.V
		for _, s := range h.Spaces {
			must(a.state.Agents[s.Agent.ID] == s.Agent && slices.Contains(s.Agent.Held, s), "held space is on no agent")
			idle.Grow(len(s.Kept.Loose))
			for i, kept := range s.Kept.Loose {
				idle[i] += min(kept, s.Agent.Free.Loose.At(i))
			}
		}
		spaces += len(h.Spaces)
		mustEqualAmounts(h.Idle, idle, "what a hold keeps idle")
	}
	for ag := range a.state.AgentList.All() {
		spaces -= len(ag.Held)
	}
	mustEqual(spaces, 0, "held spaces that agents do not know of")
}
