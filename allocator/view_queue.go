package allocator

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
)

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

// lastDeadline returns when the last of a claim's victims is to go.
func (a *Allocator) lastDeadline(c *cluster.Claim) timers.Time {
	last := a.state.Now
	for _, v := range c.Victims {
		for t := range v.Live() {
			last = max(last, a.leavesAt(t))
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
