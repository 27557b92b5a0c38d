package allocator

import (
	"cmp"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// QueuedRequest is a request that has tasks waiting.
type QueuedRequest struct {
	_       [0]func()
	Subject Subject
	// Gang is the name of its gang, whose requests are listed together, or empty.
	Gang string
	// Resources is what each of the Waiting tasks needs.
	Resources         resources.Resources
	Waiting, Priority int
	// Since and ExpectedStart are as in [RequestInfo].
	Since, ExpectedStart time.Time
	// Covered says that a guarantee covers its next task, or its gang.
	Covered bool
	// Paused says that it is not offered for now, whatever is free: it is backing
	// off, or its framework wants no offers.
	Paused bool
}

// HoldInfo is space that is kept for a request, or for the gang that it is in.
type HoldInfo struct {
	_      [0]func()
	Holder Subject
	// Agents are sorted.
	Agents []resources.AgentID
	// Needs is what the holder will use, and Idle what is kept free for it so far.
	Needs, Idle resources.Quantities
	// ExpectedStart is zero unless all that is in its way is expected to end.
	ExpectedStart time.Time
}

// ClaimInfo is a claim under way for one task of a request, or for the gang that it is in.
type ClaimInfo struct {
	_        [0]func()
	Claimant Subject
	// Cause is empty if it only uses what other claims leave over.
	Cause Cause
	// Agents are where the claimant will run, sorted.
	Agents []resources.AgentID
	// Victims are yet to be released, in the order of their IDs. They include tasks that are
	// about to end anyway, and have no notice. The deadline of one that was killed is now.
	Victims []Victim
	// ExpectedStart is the last of the deadlines.
	ExpectedStart time.Time
}

// Queue returns the waiting requests of a role's subtree, or with "" of all roles, in order
// of service. Those that have a claim come first, then those that have a hold, and those
// that are paused last. Otherwise the order is that in which their next tasks would be
// offered by weighted DRF, if there were room for all. A later request that fits can
// still start before an earlier one that does not.
//
// It costs time in proportion to what it returns, and to the frameworks of the subtree.
func (a *Allocator) Queue(role roles.Path) ([]QueuedRequest, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	if role != "" && a.state.Ledger.Now.Roles.Find(role) == nil {
		return nil, notFound("role", role)
	}
	turns := a.forecast(a.clientsUnder(role))
	queue := make([]QueuedRequest, 0, len(turns))
	for _, turn := range turns {
		j := turn.job
		since, start := a.state.TimeOf(j.Since), a.state.TimeOf(a.expectedStart(j))
		for _, r := range turn.requests {
			queue = append(queue, QueuedRequest{
				Subject: Subject{Role: j.Client.Role, Framework: FrameworkID(r.Framework.Spec.ID), Request: RequestID(r.Spec.ID)},
				Gang:    cluster.GangName(j.Gang), Resources: r.Spec.Resources, Waiting: r.Waiting + r.Pausing(), Priority: r.Spec.Priority,
				Since: since, ExpectedStart: start, Covered: turn.covered, Paused: turn.stage == paused,
			})
		}
	}
	return queue, nil
}

// Holds returns the holds, oldest first.
func (a *Allocator) Holds() ([]HoldInfo, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	var holds []HoldInfo
	for _, h := range a.state.Holds {
		info := HoldInfo{Holder: subjectOf(h.Job), Idle: a.state.Quantities(h.Idle), ExpectedStart: a.state.TimeOf(max(h.Until, a.state.Now))}
		info.Needs = a.state.Quantities(h.Job.Uses)
		for _, s := range h.Spaces {
			info.Agents = append(info.Agents, s.Agent.ID)
		}
		slices.Sort(info.Agents)
		holds = append(holds, info)
	}
	return holds, nil
}

// Claims returns the claims that are under way, oldest first.
func (a *Allocator) Claims() ([]ClaimInfo, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	var claims []ClaimInfo
	for c := range a.state.Claims.All.All() {
		claims = append(claims, a.describeClaim(c))
	}
	return claims, nil
}

func (a *Allocator) describeClaim(c *cluster.Claim) ClaimInfo {
	info := ClaimInfo{Claimant: subjectOf(c.Job), Cause: Cause(c.Cause), ExpectedStart: a.state.TimeOf(a.lastDeadline(c))}
	for _, s := range c.Spots {
		info.Agents = append(info.Agents, s.Agent.ID)
	}
	slices.Sort(info.Agents)
	info.Agents = slices.Compact(info.Agents)
	for _, v := range c.Victims {
		for t := range v.Live() {
			info.Victims = append(info.Victims, Victim{Task: TaskID(t.ID), Agent: t.Agent.ID, Deadline: a.state.TimeOf(a.leavesAt(t))})
		}
	}
	slices.SortFunc(info.Victims, func(x, y Victim) int { return cmp.Compare(x.Task, y.Task) })
	return info
}

func (a *Allocator) describeRequest(r *cluster.Request) RequestInfo {
	info := RequestInfo{
		Request: requestOut(&r.Spec).clone(),
		Waiting: r.Waiting + r.Pausing(), Offered: r.Offered, Running: r.Tasks.Len(), Finished: r.Finished,
	}
	if f := r.Failures; f != nil {
		info.Failed = f.Count
	}
	if info.Waiting > 0 {
		info.Since, info.ExpectedStart = a.state.TimeOf(r.Job.Since), a.state.TimeOf(a.expectedStart(r.Job))
	}
	return info
}

// expectedStart returns when a hold or a claim expects a job's next task to start, or never.
func (a *Allocator) expectedStart(j *cluster.Job) timers.Time {
	start := timers.Never
	if j.Hold != nil {
		start = j.Hold.Until
	}
	for c := range j.Claims.All() {
		start = min(start, a.lastDeadline(c))
	}
	return max(start, a.state.Now)
}

// lastDeadline returns when the last of the victims that a claim waits for is to go.
func (a *Allocator) lastDeadline(c *cluster.Claim) timers.Time {
	last, clearing := a.state.Now, map[*cluster.Agent]bool{}
	for _, v := range c.Victims {
		for t := range v.Live() {
			last, clearing[t.Agent] = max(last, a.leavesAt(t)), true
		}
	}
	// Where it has no victim, it waits for what older claims leave over.
	for _, s := range c.Spots {
		if s.Complete() || clearing[s.Agent] {
			continue
		}
		clearing[s.Agent] = true
		for t := range s.Agent.Tasks.All() {
			if t.Victim != nil && t.Victim.Claim.Seq < c.Seq {
				last = max(last, a.leavesAt(t))
			}
		}
	}
	return last
}

// leavesAt returns when a victim is to be killed or, if it is only awaited, to end.
func (a *Allocator) leavesAt(t *cluster.Task) timers.Time {
	if t.Killed != "" {
		return a.state.Now
	}
	at := timers.Never
	if t.Victim.Awaited {
		at = t.Due
	}
	for _, w := range [...]*cluster.Warning{t.Negotiable, t.Strict} {
		if w != nil {
			at = min(at, w.Deadline)
		}
	}
	return at
}
