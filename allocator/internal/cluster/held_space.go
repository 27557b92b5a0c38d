package cluster

import (
	"slices"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/vec"
)

// HeldSpace is a hold's part of one agent.
type HeldSpace struct {
	Hold  *Hold // nil while it is detached
	Agent *Agent
	// Need is what the job will use. Kept leaves out what is due back in time.
	Need, Kept ledger.Space
	Booking    Booking
	stays      bool         // during [Hold.Exchange]
	idle       vec.V        // the loose scalars of kept that are free
	free       ledger.Space // the agent's, when idle was worked out
}

// A Booking is what package hold worked a space out from, so that it can tell when it need not again.
type Booking struct {
	// Memo identifies what was known of the agent. It is 0 if the space is never to be reused.
	Memo uint64
	// Tasks and Start decided Need.
	Tasks int
	Start timers.Time
	// Until, and whether it was Distant, decided Kept.
	Until   timers.Time
	Distant bool
}

// Reset makes a detached space an empty one on an agent, and keeps its memory.
func (s *HeldSpace) Reset(ag *Agent) {
	s.Agent, s.Booking = ag, Booking{}
	s.Need = ledger.Space{Loose: s.Need.Loose[:0]}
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

// Attach gives a hold that has no spaces some, and tells their agents.
func (h *Hold) Attach(spaces []*HeldSpace) {
	h.Spaces = spaces
	for _, s := range spaces {
		h.attach(s)
	}
}

// Detach undoes [Hold.Attach], and returns the spaces.
func (h *Hold) Detach() []*HeldSpace {
	spaces := h.Spaces
	for _, s := range spaces {
		s.detach()
	}
	h.Spaces, h.Idle = nil, nil
	return spaces
}

// Exchange gives a hold other spaces. Those that it has already stay attached.
func (h *Hold) Exchange(spaces []*HeldSpace) {
	for _, s := range spaces {
		s.stays = s.Hold == h
	}
	for _, s := range h.Spaces {
		if !s.stays {
			s.detach()
		}
	}
	for _, s := range spaces {
		if !s.stays {
			h.attach(s)
		}
		s.stays = false
	}
	h.Spaces = spaces
}

func (h *Hold) attach(s *HeldSpace) {
	s.Hold, s.Agent.Held = h, append(s.Agent.Held, s)
	s.recount()
}

func (s *HeldSpace) detach() {
	s.Agent.Held = slices.DeleteFunc(s.Agent.Held, func(other *HeldSpace) bool { return other == s })
	s.Hold.Idle.Add(s.idle, -1)
	s.Hold, s.idle = nil, s.idle[:0]
}

// unhold takes an agent that is going away out of every hold.
func (st *State) unhold(ag *Agent) {
	for _, s := range ag.Held {
		s.Hold.Idle.Add(s.idle, -1)
		s.Hold.Spaces = slices.DeleteFunc(s.Hold.Spaces, func(other *HeldSpace) bool { return other == s })
	}
	ag.Held = nil
}
