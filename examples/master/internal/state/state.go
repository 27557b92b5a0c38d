// Package state is what the master knows and decides: an allocator, the
// frameworks that subscribe to it, and the agents that run their tasks.
//
// Only the leader has a [State], and so only the leader decides. What comes of
// its decisions is logged as [Records], which every node keeps in a [Replica].
// A log therefore means the same under any release and any settings.
//
// The package reads no clock and does no I/O. It is not safe for concurrent use.
package state

import (
	"time"

	"github.com/tender/tender/allocator"
)

// State is all that the leader knows. [Replica.State] makes one.
type State struct {
	alloc      *allocator.Allocator
	now        time.Time
	frameworks map[allocator.FrameworkID]*framework
	removed    []allocator.FrameworkID // the latest, oldest first
	timers     timers
	outbox     Outbox   // of the call being applied
	earlier    Counters // of former leaders
	seq        uint64   // of the last records that it has read or written
	changed    changes
}

// A Call is something that is asked of the state.
type Call interface{ apply(*State) error }

// Tick only moves the clock.
type Tick struct{}

func (Tick) apply(*State) error { return nil }

func newState(alloc *allocator.Allocator) *State {
	return &State{alloc: alloc, frameworks: map[allocator.FrameworkID]*framework{}, timers: newTimers()}
}

// Apply moves the clock, makes the call and runs a round of allocation. The
// events are to be sent even if the call failed, once [State.Changes] are stored.
func (s *State) Apply(now time.Time, call Call) (Outbox, error) {
	s.outbox = Outbox{}
	if now.Before(s.now) { // A new leader's clock may be behind.
		now = s.now
	}
	if err := s.alloc.Advance(now); err != nil {
		return nil, err
	}
	s.now = now
	s.fireTimers()
	s.dispatch()
	err := call.apply(s)
	must(s.alloc.Allocate(s.now))
	s.dispatch()
	return s.outbox, err
}

// NextDeadline returns when a [Tick] is needed if nobody calls. It reports false
// if nothing is waiting for time to pass.
func (s *State) NextDeadline() (time.Time, bool) {
	deadline, ok := s.alloc.NextDeadline()
	if first, set := s.timers.Min(); set && (!ok || first.at.Before(deadline)) {
		return first.at, true
	}
	return deadline, ok
}

// Allocator returns the allocator, for reading only: a change that does not go
// through a [Call] would not be stored.
func (s *State) Allocator() *allocator.Allocator { return s.alloc }

// dispatch carries out the allocator's events.
func (s *State) dispatch() {
	for event := range s.alloc.Events() {
		f, ok := s.frameworks[event.Recipient()]
		if !ok {
			continue
		}
		switch e := event.(type) {
		case *allocator.Offer:
			s.send(f, Offered{e})
		case *allocator.Rescind:
			s.send(f, Rescinded{e.Offer, f.inverseOffers[e.Offer]})
			delete(f.inverseOffers, e.Offer)
		case *allocator.InverseOffer:
			f.inverseOffers.add(e.ID)
			s.send(f, InverseOffered{e})
		case *allocator.Kill:
			s.stop(f, f.Tasks[f.localID(e.Task)], Killed)
		case *allocator.Launch:
			s.start(f, f.Tasks[f.localID(e.Task)])
		}
	}
}

// must is for calls that can fail only if this package has lost track of the allocator.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
