// Package state is the replicated state machine of the master: an allocator,
// the frameworks that subscribe to it, and simulated agents that run their tasks.
//
// It reads no clock and does no I/O. The same entries give the same state and
// the same events on every node. It is not safe for concurrent use.
package state

import (
	"time"

	"github.com/tender/tender/allocator"
)

// State is all that the master knows.
type State struct {
	alloc      *allocator.Allocator
	now        time.Time
	frameworks map[allocator.FrameworkID]*framework
	removed    []allocator.FrameworkID // the latest, oldest first
	timers     timers
	outbox     Outbox // of the entry being applied
}

// allocatorConfig is part of the log's format: under other settings, the same
// entries would give other offers.
var allocatorConfig = allocator.Config{}

// New returns the state before the first entry.
func New() (*State, error) {
	alloc, err := allocator.New(allocatorConfig)
	if err != nil {
		return nil, err
	}
	return newState(alloc), nil
}

func newState(alloc *allocator.Allocator) *State {
	return &State{alloc: alloc, frameworks: map[allocator.FrameworkID]*framework{}, timers: newTimers()}
}

// Apply moves the clock to the entry's time, makes its call and runs a round of
// allocation. The events are to be sent even if the call failed.
func (s *State) Apply(e Entry) (Outbox, error) {
	s.outbox = Outbox{}
	now := e.Time
	if now.Before(s.now) { // A new leader's clock may be behind.
		now = s.now
	}
	if err := s.alloc.Advance(now); err != nil {
		return nil, err
	}
	s.now = now
	s.fireTimers()
	s.dispatch()
	err := s.call(e)
	must(s.alloc.Allocate(s.now))
	s.dispatch()
	return s.outbox, err
}

// NextDeadline returns when an entry is needed even if nobody calls. It reports
// false if nothing is waiting for time to pass.
func (s *State) NextDeadline() (time.Time, bool) {
	deadline, ok := s.alloc.NextDeadline()
	if first, set := s.timers.Min(); set && (!ok || first.at.Before(deadline)) {
		return first.at, true
	}
	return deadline, ok
}

// Allocator returns the allocator, for reading only: a change that is not in the
// log would set this node apart from the others.
func (s *State) Allocator() *allocator.Allocator { return s.alloc }

// dispatch carries out the allocator's events. The other kinds come from hooks,
// reclaim, taints, maintenance and lost agents, none of which this master has.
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
			s.send(f, Rescinded{e.Offer})
		case *allocator.Launch:
			s.start(f, f.Tasks[localID(e.Task)])
		}
	}
}

// must is for calls that can fail only if this package has lost track of the allocator.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
