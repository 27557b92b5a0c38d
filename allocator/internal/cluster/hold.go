package cluster

import (
	"slices"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// A Hold keeps space for a job that has waited long.
type Hold struct {
	Job      *Job
	Coverage roletree.Coverage
	Spaces   []*HeldSpace
	// Until is when the job is expected to start, or never.
	Until timers.Time
	// Yielding says that the job has room now, and is not starving: its framework
	// holds as much as it asks for. Fair order then decides between it and its equals.
	Yielding bool
	// Peak is the size of the most that it has had idle, first reached at grown.
	Peak  int64
	Grown timers.Time

	Idle vec.V // the sum over its spaces
}

// HeldSpace is a hold's part of one agent.
type HeldSpace struct {
	Hold  *Hold
	Agent *Agent
	// Need is what the job will use. Kept leaves out what is due back in time.
	Need, Kept ledger.Space
	idle       vec.V        // the loose scalars of kept that are free
	free       ledger.Space // the agent's, when idle was worked out
}

// Bars reports whether a hold keeps an applicant out.
func (st *State) Bars(h *Hold, who *Applicant) bool {
	if h.Job == who.Job || st.EndsBy(who.Duration, h.Until) {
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

// HeldAgainst returns the idle amounts that holds keep from an applicant.
func (st *State) HeldAgainst(who *Applicant) (aside vec.V) {
	for _, h := range st.Holds {
		if !st.Bars(h, who) {
			continue
		}
		if aside == nil {
			aside = h.Idle
		} else {
			aside = slices.Clone(aside)
			aside.Add(h.Idle, 1)
		}
	}
	return aside
}

// Moved follows any change in an agent's free resources.
func (st *State) Moved(ag *Agent) {
	st.Index.Touch(&ag.Entry)
	ag.RecountHeld()
}

// RecountHeld works out again what each hold has idle on the agent.
func (ag *Agent) RecountHeld() {
	for _, s := range ag.Held {
		s.recount()
	}
}

func (s *HeldSpace) recount() {
	s.Hold.Idle.Add(s.idle, -1)
	s.free.Set(&s.Agent.Free)
	s.idle.Set(s.Kept.Loose)
	for i := range s.idle {
		s.idle[i] = min(s.idle[i], s.Agent.Free.Loose.At(i))
	}
	s.Hold.Idle.Add(s.idle, 1)
}

// Attach gives a hold its spaces, and tells their agents.
func (h *Hold) Attach(spaces []*HeldSpace) {
	h.Spaces = spaces
	for _, s := range spaces {
		s.Hold, s.Agent.Held = h, append(s.Agent.Held, s)
		s.recount()
	}
}

// Detach undoes [Hold.Attach], and returns the spaces.
func (h *Hold) Detach() []*HeldSpace {
	spaces := h.Spaces
	for _, s := range spaces {
		s.Agent.Held = slices.DeleteFunc(s.Agent.Held, func(other *HeldSpace) bool { return other == s })
	}
	h.Spaces, h.Idle = nil, nil
	return spaces
}

// Unhold takes an agent that is going away out of every hold.
func (st *State) Unhold(ag *Agent) {
	for _, s := range ag.Held {
		s.Hold.Idle.Add(s.idle, -1)
		s.Hold.Spaces = slices.DeleteFunc(s.Hold.Spaces, func(other *HeldSpace) bool { return other == s })
	}
	ag.Held = nil
}

// EndHold ends a hold, and opens its agents to others.
func (st *State) EndHold(h *Hold) {
	for _, s := range h.Detach() {
		st.Reopen(s.Agent)
	}
	st.Holds = slices.DeleteFunc(st.Holds, func(other *Hold) bool { return other == h })
	h.Job.Hold = nil
	st.TouchJob(h.Job)
	st.Note(ObstacleLifted)
}
