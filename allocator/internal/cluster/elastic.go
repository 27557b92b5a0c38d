package cluster

import (
	"slices"
	"strings"
)

// An elastic gang has a request with a Min. It waits as a gang for the tasks that
// it is short of, and then for one surplus task after another.

// OwnGang returns the name of the gang that an elastic request forms if it names
// none. It is not UTF-8, so no hint can name it.
func OwnGang(id RequestID) string { return "\xff" + string(id) }

// GangName returns the name of a gang as users know it.
func GangName(gang string) string { return strings.TrimPrefix(gang, "\xff") }

// least returns how many tasks an elastic request must have, those that have finished aside.
func (r *Request) least() int { return min(r.Spec.Min, r.Spec.Count) - r.Finished }

// countShort follows a change in the numbers of a declared request.
func (r *Request) countShort() {
	short := r.Waiting
	switch {
	case r.Job.Gang == "":
		short = 0
	case r.Spec.Min > 0:
		short = min(short, max(0, r.least()-r.Tasks.Len()-r.Offered))
	}
	r.Job.Short += short - r.short
	r.short = short
}

// growing returns the member that gets a gang's next surplus task: the one that a
// claim is for, or else the one that has the fewest.
func (j *Job) growing() (next *Request) {
	if c := j.Claims.First(); c != nil {
		return c.Spots[0].Request
	}
	for _, r := range j.Members {
		if r.Waiting > 0 && (next == nil || r.Tasks.Len()+r.Offered < next.Tasks.Len()+next.Offered) {
			next = r
		}
	}
	return next
}

// Elastic reports whether any member of a job has a Min.
func (j *Job) Elastic() bool {
	return j.Gang != "" && slices.ContainsFunc(j.Members, func(r *Request) bool { return r.Spec.Min > 0 })
}

// Group returns the group that the further tasks of an elastic gang join, or nil.
func (j *Job) Group() *Group {
	for _, r := range j.Members {
		if t := r.Tasks.Last(); t != nil && t.Group != nil && !t.Group.Broken && t.Client == j.Client {
			return t.Group
		}
	}
	return nil
}

// MinimumOffered reports whether the offers for a gang's minimum are out.
func (j *Job) MinimumOffered() bool {
	return slices.ContainsFunc(j.Members, func(r *Request) bool { return r.Offered > 0 && r.Offers.First().GangSize > 0 })
}

// Elastic reports whether a task belongs to an elastic request, and to a group that still stands.
func (t *Task) Elastic() bool {
	return t.Request != nil && t.Request.Spec.Min > 0 && t.Group != nil && !t.Group.Broken
}

// Surplus returns how many more tasks of an elastic request may be told to leave. It
// is below zero if those that have been told will break its gang.
func (r *Request) Surplus() int { return r.Available - r.least() }

// AboveMinimum returns how many tasks an elastic request can lose and go on, under notice or not.
func (r *Request) AboveMinimum() int { return r.Tasks.Len() - r.killed - r.least() }

// countKilled follows a change in whether a task has been killed.
func (t *Task) countKilled() {
	killed := t.Killed != ""
	if killed == t.countedKilled || t.Request == nil {
		return
	}
	t.countedKilled = killed
	if killed {
		t.Request.killed++
	} else {
		t.Request.killed--
	}
}

// Lose follows the loss of a task that is still in its group, which breaks unless it
// is elastic and keeps its minimum.
func (st *State) Lose(t *Task) {
	if t.Elastic() {
		left := t.Request.AboveMinimum()
		if !t.countedKilled {
			left--
		}
		if left >= 0 {
			return
		}
	}
	st.BreakGroup(t.Group)
}
