// Package state is what the master knows and decides: an allocator, the
// frameworks and jobs that it serves, and the agents that run their tasks.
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
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/resources"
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

	machines  map[resources.AgentID]*machine // the real agents
	jobs      map[protocol.JobID]*job
	endedJobs []protocol.JobID // oldest first
	// These are as [Lead] set them, and launches counts the processes since.
	silence, absence time.Duration
	epoch, launches  uint64
}

// A Call is something that is asked of the state.
type Call interface{ apply(*State) error }

// Tick only moves the clock.
type Tick struct{}

func (Tick) apply(*State) error { return nil }

func newState(alloc *allocator.Allocator) *State {
	return &State{
		alloc: alloc, timers: newTimers(), frameworks: map[allocator.FrameworkID]*framework{},
		machines: map[resources.AgentID]*machine{}, jobs: map[protocol.JobID]*job{},
	}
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
	s.dispatch()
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

// dispatch carries out the allocator's events, and passes them on.
func (s *State) dispatch() {
	for event := range s.alloc.Events() {
		f, ok := s.frameworks[event.Recipient()]
		if !ok {
			continue
		}
		if f.Kind == Wire {
			s.send(f, Passed{event})
		}
		s.carryOut(f, event)
		switch f.Kind {
		case Mesos:
			s.translate(f, event)
		case forJobs:
			s.schedule(f, event)
		}
	}
}

func (s *State) carryOut(f *framework, event allocator.Event) {
	switch e := event.(type) {
	case *allocator.Launch:
		_, t := s.find(e.Task)
		s.start(f, t, e)
	case *allocator.Notice:
		if f.Kind == Wire { // It may name other tasks, and so stops its own.
			return
		}
		for _, victim := range e.Victims {
			s.warn(victim)
		}
	case *allocator.Kill:
		s.evict(e.Task)
	case *allocator.Lost:
		_, t := s.find(e.Task)
		s.ended(f, t, lost)
	}
}

// translate sends the events that Mesos has a word for.
func (s *State) translate(f *framework, event allocator.Event) {
	switch e := event.(type) {
	case *allocator.Offer:
		s.send(f, Offered{e})
	case *allocator.InverseOffer:
		f.inverseOffers.add(e.ID)
		s.send(f, InverseOffered{e})
	case *allocator.Rescind:
		s.send(f, Rescinded{e.Offer, f.inverseOffers[e.Offer]})
		delete(f.inverseOffers, e.Offer)
	}
}

// must is for calls that can fail only if this package has lost track of the allocator.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
