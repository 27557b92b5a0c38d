package state

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/roles"
)

// maxRemoved is how many removed frameworks are remembered, and so kept from
// subscribing again.
const maxRemoved = 1000

// ErrRemoved means that a framework was torn down or stayed away too long.
var ErrRemoved = errors.New("has been removed")

// Kind says how a framework is spoken to.
type Kind string

// The kinds of framework.
const (
	Mesos   Kind = ""
	Wire    Kind = "wire" // in the library's own calls and events
	forJobs Kind = "jobs" // not at all, since the master runs it
)

// Subscribe adds a framework, or gives a known one a new stream and description.
type Subscribe struct {
	Framework allocator.Framework `json:"framework"`
	Stream    StreamID            `json:"stream"`
	Kind      Kind                `json:"-"`
	// Failover is how long the framework outlives its stream.
	Failover time.Duration `json:"failover"`
}

// Update replaces a framework's description, and leaves it its stream.
type Update struct {
	Framework allocator.Framework
	Failover  time.Duration
}

// Disconnect says that a stream has ended.
type Disconnect struct {
	Framework allocator.FrameworkID `json:"framework"`
	Stream    StreamID              `json:"stream"`
}

// Teardown removes a framework and its tasks.
type Teardown struct {
	Framework allocator.FrameworkID `json:"framework"`
}

// Suppress stops a framework's offers in some roles. None means all.
type Suppress struct {
	Framework allocator.FrameworkID `json:"framework"`
	Roles     []roles.Path          `json:"roles,omitempty"`
}

// Revive undoes [Suppress], and lifts the framework's filters.
type Revive Suppress

func (call Suppress) apply(s *State) error { return s.alloc.Suppress(call.Framework, call.Roles...) }
func (call Revive) apply(s *State) error   { return s.alloc.Revive(call.Framework, call.Roles...) }

type framework struct {
	ID       allocator.FrameworkID `json:"id"`
	Failover time.Duration         `json:"failover"`
	// A framework has either a stream or a time at which it is removed.
	Stream  StreamID         `json:"stream,omitempty"`
	Expires time.Time        `json:"expires,omitzero"`
	Tasks   map[TaskID]*task `json:"tasks"`

	Kind Kind `json:"-"`

	description   allocator.Framework
	requests      map[allocator.RequestID]*request // of a [Wire] framework
	jobs          int                              // that are not over
	gathered      []allocator.OfferID              // of a job's gang, so far
	inverseOffers set[allocator.OfferID]
}

func (s *State) framework(id allocator.FrameworkID) (*framework, error) {
	f, ok := s.frameworks[id]
	if !ok {
		return nil, fmt.Errorf("framework %q %w", id, ErrRemoved)
	}
	return f, nil
}

func (call Subscribe) apply(s *State) error {
	f, err := s.admit(call.Framework, call.Kind)
	if err != nil {
		return err
	}
	s.timers.Delete(f.expiry())
	f.Stream, f.Failover, f.Expires = call.Stream, call.Failover, time.Time{}
	s.changed.frameworks.add(f.ID)
	must(s.alloc.ActivateFramework(f.ID))
	if f.Kind == Wire {
		outstanding, err := s.alloc.Outstanding(f.ID)
		must(err)
		for _, event := range outstanding {
			s.send(f, Passed{event})
		}
	}
	for _, t := range f.unacknowledged() {
		s.sendPending(f, t)
	}
	return nil
}

func (call Update) apply(s *State) error {
	f, err := s.framework(call.Framework.ID)
	if err != nil {
		return err
	}
	if err := s.describe(f, call.Framework); err != nil {
		return err
	}
	f.Failover = call.Failover
	return nil
}

func (s *State) describe(f *framework, description allocator.Framework) error {
	if err := s.alloc.UpdateFramework(description); err != nil {
		return err
	}
	f.description = description
	s.changed.frameworks.add(f.ID)
	for id, r := range f.requests {
		if !slices.Contains(description.Roles, r.Spec.Role) {
			s.forgetRequest(f, id)
		}
	}
	return nil
}

// admit returns the framework that is described, with no stream and no offers.
func (s *State) admit(description allocator.Framework, kind Kind) (*framework, error) {
	id := description.ID
	if f, known := s.frameworks[id]; known {
		if f.Kind != kind {
			return nil, fmt.Errorf("framework %q %w, and speaks another form", id, allocator.ErrExists)
		}
		if err := s.describe(f, description); err != nil {
			return nil, err
		}
		s.send(f, Closed{"Framework failed over"})
		s.deactivate(f, f.Failover)
		s.dispatch() // The new stream never saw the offers that are rescinded now.
		return f, nil
	}
	if slices.Contains(s.removed, id) {
		return nil, fmt.Errorf("framework %q %w", id, ErrRemoved)
	}
	return s.addFramework(description, kind)
}

func (s *State) addFramework(description allocator.Framework, kind Kind) (*framework, error) {
	if err := s.alloc.AddFramework(description); err != nil {
		return nil, err
	}
	f := &framework{
		ID: description.ID, Kind: kind, description: description,
		Tasks: map[TaskID]*task{}, requests: map[allocator.RequestID]*request{},
	}
	s.frameworks[f.ID] = f
	return f, nil
}

func (call Disconnect) apply(s *State) error {
	if f, ok := s.frameworks[call.Framework]; ok && f.Stream == call.Stream {
		s.deactivate(f, f.Failover)
	}
	return nil
}

// deactivate takes a framework's stream and offers, and gives it a time to return.
func (s *State) deactivate(f *framework, timeout time.Duration) {
	must(s.alloc.DeactivateFramework(f.ID))
	s.timers.Delete(f.expiry())
	f.Stream, f.Expires = "", s.now.Add(timeout)
	s.timers.ReplaceOrInsert(f.expiry())
	s.changed.frameworks.add(f.ID)
}

func (call Teardown) apply(s *State) error {
	f, err := s.framework(call.Framework)
	if err != nil {
		return err
	}
	s.send(f, Closed{})
	for _, id := range slices.Sorted(maps.Keys(f.Tasks)) {
		t := f.Tasks[id]
		if t.running() {
			must(s.alloc.Release(GlobalID(f.ID, id)))
		}
		s.halt(f, t)
	}
	for id := range f.requests {
		s.forgetRequest(f, id)
	}
	s.removeFramework(f)
	s.removed = withRemoved(s.removed, f.ID)
	s.changed.removed = append(s.changed.removed, f.ID)
	return nil
}

func (s *State) removeFramework(f *framework) {
	must(s.alloc.RemoveFramework(f.ID))
	s.timers.Delete(f.expiry())
	delete(s.frameworks, f.ID)
	s.changed.frameworks.add(f.ID)
}

func withRemoved(removed []allocator.FrameworkID, more ...allocator.FrameworkID) []allocator.FrameworkID {
	removed = append(removed, more...)
	return removed[max(0, len(removed)-maxRemoved):]
}
