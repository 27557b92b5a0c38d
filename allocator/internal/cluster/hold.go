package cluster

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// A Hold keeps room for a job that has waited long: under its limits, and on agents.
type Hold struct {
	Job      *Job
	Coverage roletree.Coverage
	// Spaces is empty while it only gathers room under a limit.
	Spaces []*HeldSpace
	// Until is when the job is expected to start, or never.
	Until timers.Time
	// Recheck is when time alone may make another place better, or never.
	Recheck timers.Time
	// Yielding says that the job has room now, and is not starving: its framework
	// holds as much as it asks for. Fair order then decides between it and its equals.
	Yielding bool
	// Peak is the size of the most that it has had idle, first reached at Grown.
	Peak  int64
	Grown timers.Time

	Idle vec.V // the sum over its spaces
}

// Contention is what package hold keeps on an agent.
type Contention struct {
	// Wanted counts the holds that may use it, while any hold has spaces.
	Wanted int
	// Marked is the stamp of the last set of agents that it was put in.
	Marked uint64
	// Row is its place in the last survey that looked for it.
	Row int
	// entered is the place of its last entry in the [Journal].
	entered Bookmark
}

// A Turn is what holds remember of a job.
type Turn struct {
	// Since is when it began to wait for a hold, and Before how many its role had had by then.
	Since  timers.Time
	Before uint64
	// Expired counts its holds that ran out. The tasks that were running at Stayed sat
	// through the last one.
	Expired int
	Stayed  timers.Time
}

// Requeue sends a job to the back of the line for holds.
func (st *State) Requeue(j *Job) {
	j.Turn = Turn{Since: st.Now, Before: st.Demand.Records[j.Client.Role].Holds}
}

// Bars reports whether a hold keeps an applicant out.
func (st *State) Bars(h *Hold, who *Applicant) bool {
	if h.Job == who.Job || st.EndsBy(who.Expected, h.Until) {
		return false
	}
	if who.Job != nil && who.Client == h.Job.Client && who.Job.Priority > h.Job.Priority && !who.Job.Surplus {
		return false
	}
	if h.Yielding && (who.Job == nil || who.Job.Uses.Covers(h.Job.Uses)) {
		return false
	}
	if who.Coverage == 0 || who.Client.Role == h.Job.Client.Role {
		return true
	}
	mine, theirs := roletree.Part(who.Client.Now.Quota, h.Job.Client.Now.Quota)
	return !who.Coverage.At(mine) || h.Coverage.At(theirs)
}

// Usable returns the part of an agent's free resources that is not held against
// an applicant: Free itself if that is all, and otherwise scratch memory.
func (st *State) Usable(ag *Agent, who *Applicant) *ledger.Space {
	free := &ag.Free
	for _, s := range ag.Held {
		if st.Bars(s.Hold, who) {
			st.scratch.usable.Set(free)
			free = &st.scratch.usable
			free.Sub(&s.Kept)
		}
	}
	return free
}

// Unheld takes from some room on an agent what holds had idle there before the
// latest change, if they bar the applicant. What victims free is not theirs.
func (st *State) Unheld(room *ledger.Space, ag *Agent, who *Applicant) {
	var idle ledger.Space
	for _, s := range ag.Held {
		if st.Bars(s.Hold, who) {
			idle.Loose.Add(s.idle, 1)
			idle.Devices.Add(s.Kept.Devices)
			idle.LimitOn(&ag.Agent, &s.free) // holds that share an agent may each count the same part
		}
	}
	room.Sub(&idle)
}

// HeldAgainst returns how much of resource i holds keep idle from an applicant.
func (st *State) HeldAgainst(who *Applicant, i int) (amount int64) {
	for _, h := range olderThan(who, st.Holds) {
		if h.Idle.At(i) > 0 && st.Bars(h, who) {
			amount += h.Idle[i]
		}
	}
	return amount
}

// HeldUnder returns how much of a role's limit on resource i holds keep from an
// applicant, and the oldest of those holds.
func (st *State) HeldUnder(role *roletree.Node, who *Applicant, i int) (amount int64, oldest *Hold) {
	for _, h := range olderThan(who, st.holdsUnder[role]) {
		if h.Job.Extra.At(i) > 0 && st.Bars(h, who) {
			amount += h.Job.Extra[i]
			oldest = cmp.Or(oldest, h)
		}
	}
	return amount, oldest
}

// olderThan cuts holds off at an applicant's own, so that two never wait for each other.
func olderThan(who *Applicant, holds []*Hold) []*Hold {
	if who.Job == nil || who.Job.Hold == nil {
		return holds
	}
	if own := slices.Index(holds, who.Job.Hold); own >= 0 {
		return holds[:own]
	}
	return holds
}

// HoldsUnder returns the holds of the jobs in a role's subtree, oldest first.
func (st *State) HoldsUnder(role *roletree.Node) []*Hold { return st.holdsUnder[role] }

// FileHold enters a new hold, as the youngest.
func (st *State) FileHold(h *Hold) {
	h.Job.Hold = h
	st.listHold(h)
	st.TouchJob(h.Job)
}

// ReorderHolds gives the holds other ages. It takes all of them, oldest first.
func (st *State) ReorderHolds(holds []*Hold) {
	st.Holds, st.holdsUnder = nil, nil
	for _, h := range holds {
		st.listHold(h)
	}
}

func (st *State) listHold(h *Hold) {
	st.Holds = append(st.Holds, h)
	if st.holdsUnder == nil {
		st.holdsUnder = map[*roletree.Node][]*Hold{}
	}
	for n := h.Job.Client.Now.Quota.Parent; !n.IsRoot(); n = n.Parent {
		st.holdsUnder[n] = append(st.holdsUnder[n], h)
	}
}

// Moved follows any change in an agent's free resources.
func (st *State) Moved(ag *Agent) {
	st.Index.Touch(&ag.Entry)
	st.noteChange(ag)
	st.recountClosed(ag)
	ag.RecountHeld()
}

// NoteEased follows a move after which a hold keeps less out. Other holds care only if they may share its agents.
func (st *State) NoteEased() {
	if st.Settings.MaxHolds > 1 {
		st.Note(ObstacleLifted)
	} else {
		st.Note(HoldEased)
	}
}

// Uncover is [State.Reopen] for an agent on which nothing has changed but what a hold keeps.
func (st *State) Uncover(ag *Agent) {
	st.wake(ag)
	st.NoteEased()
}

// EndHold ends a hold, and opens its agents to others.
func (st *State) EndHold(h *Hold) {
	for _, s := range h.Detach() {
		st.Reopen(s.Agent)
	}
	same := func(other *Hold) bool { return other == h }
	st.Holds = slices.DeleteFunc(st.Holds, same)
	for n := h.Job.Client.Now.Quota.Parent; !n.IsRoot(); n = n.Parent {
		st.holdsUnder[n] = slices.DeleteFunc(st.holdsUnder[n], same)
		if len(st.holdsUnder[n]) == 0 {
			delete(st.holdsUnder, n)
		}
	}
	h.Job.Hold = nil
	st.TouchJob(h.Job)
	st.Note(ObstacleLifted)
}
