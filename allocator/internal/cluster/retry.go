package cluster

import (
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/resources"
)

const (
	// MaxAvoided is how many agents a request remembers its tasks failing on.
	MaxAvoided = 8
	// steadyRun is how long a task must run for its failure not to be a repeat.
	steadyRun = time.Hour
)

// Failures is what a declared request remembers of the tasks that have failed.
type Failures struct {
	// Count is the failures, and Spent the tasks that are not to be replaced because of one.
	Count, Spent int
	// Repeats is how often the pause has doubled. Only a task whose Seq is above
	// After doubles it again, so that tasks which fail side by side wait equally long.
	Repeats int
	After   uint64
	// Pauses holds when each replacement that is not due yet will be, soonest first.
	// A gang has none: its job backs off as a whole, until Resume.
	Pauses []timers.Time
	Resume timers.Time
	// Agents are where the latest failures were, oldest first.
	Agents []resources.AgentID

	timer timers.Timer[Request]
}

// Vacancies returns how many more tasks the request may have, whether offered or not.
func (r *Request) Vacancies() int {
	vacant := r.target() - r.Tasks.Len()
	if r.NeedsSuccessor() {
		vacant++
	}
	return vacant
}

// target returns how many tasks the request still wants to run.
func (r *Request) target() int {
	wanted := r.Spec.Count - r.Finished
	if f := r.Failures; f != nil {
		wanted -= f.Spent
	}
	return wanted
}

// Pausing returns how many of its tasks wait out a pause after a failure.
func (r *Request) Pausing() int {
	if r.Failures == nil {
		return 0
	}
	return min(len(r.Failures.Pauses), max(0, r.Vacancies()-r.Offers.Len()))
}

// StartsTogether reports whether some of its tasks are offered all or none.
func (r *Request) StartsTogether() bool { return r.Hints.Gang != "" || r.Spec.Min > 0 }

// Aversion returns how little a request wants an agent: 0 if it does not mind. It
// minds most where it failed last, and any failure more than a taint.
func (r *Request) Aversion(ag *Agent) (aversion int) {
	if ag.Restrictions.Discourages(r.Shape.Tolerations) {
		aversion = 1
	}
	return aversion + 2*r.FailedOn(ag)
}

// FailedOn returns 0, or for an agent that a replacement is to avoid, a number that
// is higher the later it failed there.
func (r *Request) FailedOn(ag *Agent) int {
	if r.Failures == nil || !r.Spec.Retry.Elsewhere {
		return 0
	}
	return 1 + slices.Index(r.Failures.Agents, ag.ID)
}

// Settle counts against a declared request a task that has just left it and its
// group. Doomed says that the group had been broken before. The caller recounts.
func (st *State) Settle(t *Task, outcome Outcome, doomed bool) {
	r := t.Request
	switch {
	case outcome == Finished:
		r.Finished++
		if f := r.Failures; f != nil {
			f.Repeats, f.After = 0, 0
		}
	case doomed && t.Group.Abandoned:
		st.failuresOf(r).Spent++
	case outcome == Failed && !doomed: // the members that a crash takes with it are not charged again
		st.fail(t)
	}
}

func (st *State) failuresOf(r *Request) *Failures {
	if r.Failures == nil {
		r.Failures = new(Failures)
		st.TouchJob(r.Job) // it may now avoid agents, so it needs a class of its own
	}
	return r.Failures
}

func (st *State) fail(t *Task) {
	r := t.Request
	f := st.failuresOf(r)
	f.Count++
	f.Agents = slices.DeleteFunc(f.Agents, func(id resources.AgentID) bool { return id == t.Agent.ID })
	f.Agents = append(f.Agents, t.Agent.ID)
	f.Agents = f.Agents[max(0, len(f.Agents)-MaxAvoided):]
	if most := r.Spec.Retry.Max; most > 0 && f.Count > most {
		f.Spent++
		if r.StartsTogether() && t.Doomed() {
			t.Group.Abandoned = true // or the rest would start again without it
		}
		return
	}
	due := st.Now.Add(Doubled(r.Spec.Retry.Backoff.Or(st.Settings.Backoff), st.repeats(f, t)))
	switch {
	case due == st.Now:
	case r.StartsTogether():
		f.Resume = due
		r.Job.Backoff.Until = max(r.Job.Backoff.Until, due)
		st.TouchJob(r.Job)
	default:
		i, _ := slices.BinarySearch(f.Pauses, due.Add(1))
		f.Pauses = slices.Insert(f.Pauses, i, due)
	}
}

// repeats returns how often to double the pause after a task's failure.
func (st *State) repeats(f *Failures, t *Task) int {
	switch {
	case f.After == 0 || t.Started.Add(steadyRun) < st.Now:
		f.Repeats, f.After = 0, st.Seq
	case t.Seq > f.After:
		f.Repeats, f.After = min(f.Repeats+1, MaxDoublings), st.Seq
	}
	return f.Repeats
}

// keepPauses drops the pauses that are over, or are for more tasks than are wanted.
func (st *State) keepPauses(r *Request, wanted int) {
	f := r.Failures
	if f == nil {
		return
	}
	if r.StartsTogether() {
		wanted = 0
	}
	for len(f.Pauses) > 0 && f.Pauses[0] <= st.Now {
		f.Pauses = f.Pauses[1:]
	}
	f.Pauses = f.Pauses[:min(len(f.Pauses), wanted)]
	if len(f.Pauses) == 0 {
		st.Timers.Retries.Stop(&f.timer)
	} else {
		st.Timers.Retries.Set(&f.timer, r, f.Pauses[0], r.Job.Seq)
	}
}

// EndPauses has the replacements whose time has come wait like any other task.
func (st *State) EndPauses() {
	for r := range st.Timers.Retries.Due(st.Now) {
		st.Recount(r)
		st.Note(DemandChanged)
	}
}
