package cluster

import (
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/timers"
)

// Reports is what an agent's next report is judged against.
type Reports struct {
	// Latest is when its newest report was made, and Edited when a call last changed
	// its resources or those of a task there. Either may be zero.
	Latest, Edited time.Time
	// Awaited keeps it inactive until it reports. Active is what it will be then.
	Awaited, Active bool
}

// SetActive puts an agent in or out of service, once it has reported.
func (ag *Agent) SetActive(active bool) {
	if ag.Reports.Awaited {
		ag.Reports.Active = active
	} else {
		ag.Active = active
	}
}

// Await takes an agent out of service until it reports.
func (st *State) Await(ag *Agent) {
	if r := &ag.Reports; !r.Awaited {
		r.Awaited, r.Active, ag.Active = true, ag.Active, false
		st.Unreported++
		st.Reshaped(ag)
	}
}

// EndAwait undoes [State.Await].
func (st *State) EndAwait(ag *Agent) {
	if r := &ag.Reports; r.Awaited {
		r.Awaited, r.Active, ag.Active = false, false, r.Active
		st.Unreported--
		st.Reshaped(ag)
	}
}

// Edited records a change to an agent that a report made before now knows nothing of.
func (st *State) Edited(ag *Agent) { ag.Reports.Edited = st.TimeOf(st.Now) }

// A Release is the end of a task, remembered so that a late report does not revive it.
type Release struct {
	Task TaskID
	At   timers.Time
}

// Releases holds the latest releases: as many as there are tasks, and at least minReleases.
type Releases struct {
	Latest []Release // oldest first
	// Forgotten, if Partial, is the time of the newest that has been dropped.
	Forgotten timers.Time
	Partial   bool
}

const minReleases = 4096

// RememberRelease records that a task that was launched has just ended.
func (st *State) RememberRelease(t *Task) {
	st.LastTurnover = st.Now
	r := &st.Releases
	r.Latest = append(RoomForOne(r.Latest), Release{t.ID, st.Now})
	if extra := len(r.Latest) - max(minReleases, len(st.Tasks)); extra > 0 {
		r.Forgotten, r.Partial = r.Latest[extra-1].At, true
		clear(r.Latest[:extra])
		r.Latest = r.Latest[extra:]
	}
}

// Since returns those of some tasks that were released at or after a time, and
// whether its memory goes back that far.
func (r *Releases) Since(t timers.Time, among map[TaskID]bool) (released map[TaskID]bool, sure bool) {
	released = map[TaskID]bool{}
	for _, each := range slices.Backward(r.Latest) {
		if each.At < t || len(released) == len(among) {
			break
		}
		if among[each.Task] {
			released[each.Task] = true
		}
	}
	return released, !r.Partial || r.Forgotten < t
}
