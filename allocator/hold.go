package allocator

import (
	"slices"
	"time"

	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// A hold keeps space for a job that has waited long.
type hold struct {
	job      *job
	coverage roletree.Coverage
	spaces   []*heldSpace
	// until is when the job is expected to start, or never.
	until tick
	// yielding says that the job has room now, and is not starving: its framework
	// holds as much as it asks for. Fair order then decides between it and its equals.
	yielding bool
	// peak is the size of the most that it has had idle, first reached at grown.
	peak  int64
	grown tick

	idle vec.V // the sum over its spaces
}

// heldSpace is a hold's part of one agent.
type heldSpace struct {
	hold  *hold
	agent *agent
	// need is what the job will use. kept leaves out what is due back in time.
	need, kept space
	idle       vec.V // the loose scalars of kept that are free
	free       space // the agent's, when idle was worked out
}

// bars reports whether a hold keeps a seeker out.
func (a *Allocator) bars(h *hold, who *seeker) bool {
	if h.job == who.job || a.endsBy(who.duration, h.until) {
		return false
	}
	if h.yielding && (who.job == nil || who.job.uses.Covers(h.job.uses)) {
		return false
	}
	if who.coverage == 0 || who.client.role == h.job.client.role {
		return true
	}
	mine, theirs := roletree.Part(who.client.Now.Quota, h.job.client.Now.Quota)
	return !who.coverage.At(mine) || h.coverage.At(theirs)
}

// usable returns the part of an agent's free resources that is not held against
// a seeker: Free itself if that is all, and otherwise scratch memory.
func (a *Allocator) usable(ag *agent, who *seeker) *space {
	free := &ag.Free
	for _, s := range ag.held {
		if a.bars(s.hold, who) {
			a.scratch.usable.Set(free)
			free = &a.scratch.usable
			free.Sub(&s.kept)
		}
	}
	return free
}

// unheld takes from some room on an agent what holds had idle there before the
// latest change, if they bar the seeker. What victims free is not theirs.
func (a *Allocator) unheld(room *space, ag *agent, who *seeker) {
	var idle space
	for _, s := range ag.held {
		if a.bars(s.hold, who) {
			idle.Loose.Add(s.idle, 1)
			idle.Limit(&s.free) // holds that share an agent may each count the same part
		}
	}
	room.Sub(&idle)
}

// heldAgainst returns the idle amounts that holds keep from a seeker.
func (a *Allocator) heldAgainst(who *seeker) (aside vec.V) {
	for _, h := range a.holds {
		if !a.bars(h, who) {
			continue
		}
		if aside == nil {
			aside = h.idle
		} else {
			aside = slices.Clone(aside)
			aside.Add(h.idle, 1)
		}
	}
	return aside
}

// moved follows any change in an agent's free resources.
func (a *Allocator) moved(ag *agent) {
	a.index.Touch(&ag.entry)
	ag.recountHeld()
}

func (ag *agent) recountHeld() {
	for _, s := range ag.held {
		s.recount()
	}
}

func (s *heldSpace) recount() {
	s.hold.idle.Add(s.idle, -1)
	s.free.Set(&s.agent.Free)
	s.idle.Set(s.kept.Loose)
	for i := range s.idle {
		s.idle[i] = min(s.idle[i], s.agent.Free.Loose.At(i))
	}
	s.hold.idle.Add(s.idle, 1)
}

func (h *hold) attach(spaces []*heldSpace) {
	h.spaces = spaces
	for _, s := range spaces {
		s.hold, s.agent.held = h, append(s.agent.held, s)
		s.recount()
	}
}

func (h *hold) detach() []*heldSpace {
	spaces := h.spaces
	for _, s := range spaces {
		s.agent.held = slices.DeleteFunc(s.agent.held, func(other *heldSpace) bool { return other == s })
	}
	h.spaces, h.idle = nil, nil
	return spaces
}

// unhold takes an agent that is going away out of every hold.
func (a *Allocator) unhold(ag *agent) {
	for _, s := range ag.held {
		s.hold.idle.Add(s.idle, -1)
		s.hold.spaces = slices.DeleteFunc(s.hold.spaces, func(other *heldSpace) bool { return other == s })
	}
	ag.held = nil
}

func (a *Allocator) endHold(h *hold) {
	for _, s := range h.detach() {
		a.reopen(s.agent)
	}
	a.holds = slices.DeleteFunc(a.holds, func(other *hold) bool { return other == h })
	h.job.hold = nil
	a.touchJob(h.job)
	a.ease()
}

// expiry returns when a hold that has no expected end runs out.
func (a *Allocator) expiry(h *hold) tick {
	if h.until != never {
		return never
	}
	return h.grown.Add(doubled(max(a.settings.holdAfter, time.Second), min(h.job.expiredHolds, 62)))
}

func (a *Allocator) nextHoldExpiry() tick {
	next := never
	for _, h := range a.holds {
		next = min(next, a.expiry(h))
	}
	return next
}

// expireHolds reports whether any hold ran out.
func (a *Allocator) expireHolds() (expired bool) {
	for a.nextHoldExpiry() <= a.now {
		h := a.holds[slices.IndexFunc(a.holds, func(h *hold) bool { return a.expiry(h) <= a.now })]
		h.job.expiredHolds++
		a.endHold(h)
		expired = true
	}
	return expired
}

// planHolds ends the holds that no longer qualify, and moves the others to
// where their jobs would now start soonest.
func (a *Allocator) planHolds() {
	a.refileJobs()
	for i := 0; i < len(a.holds); {
		if h := a.holds[i]; i < a.settings.maxHolds && h.job.class.aged && a.mayHold(h.job) && (!a.news.replan || a.replan(h)) {
			i++
		} else {
			a.endHold(h)
		}
	}
	a.news.replan = false
}

// replan reports whether there is still any place for a hold.
func (a *Allocator) replan(h *hold) bool {
	old, who := h.detach(), a.seeker(h.job)
	site := a.survey(who)
	same := site.until == h.until && who.coverage == h.coverage && site.yielding == h.yielding
	if h.until != never {
		h.grown = a.now // it was not waiting in vain
	}
	h.until, h.coverage, h.yielding = site.until, who.coverage, site.yielding
	h.attach(site.spaces)
	a.reopenRefused(site.spaces, old)
	for _, was := range old {
		if !same || !slices.ContainsFunc(was.agent.held, func(s *heldSpace) bool { return s.hold == h && s.kept.Contains(&was.kept) }) {
			a.reopen(was.agent)
		}
	}
	if size := a.index.Size(h.idle); size > h.peak {
		h.peak, h.grown = size, a.now
	}
	return site.found
}
