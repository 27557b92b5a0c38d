package state

import "github.com/tender/tender/allocator"

// StreamID names one subscription of a framework. The leader chooses it.
type StreamID string

// Outbox holds the events that a call caused, in order, by the stream that
// they go to.
type Outbox map[StreamID][]Event

// Event is something that the other end of a stream must hear.
type Event interface{ event() }

// Offered passes an offer on.
type Offered struct{ *allocator.Offer }

// InverseOffered passes an inverse offer on.
type InverseOffered struct{ *allocator.InverseOffer }

// Rescinded takes an offer or an inverse offer back.
type Rescinded struct {
	Offer   allocator.OfferID
	Inverse bool
}

// Operated says what came of an operation that the framework gave an ID. Its
// state is [Finished], [Dropped], [Invalid] or [Unknown].
type Operated struct {
	ID      string
	State   TaskState
	Message string
}

// Passed is an event of the allocator, as it is, for a [Wire] framework.
type Passed struct{ allocator.Event }

// Reordered tells a real agent that its orders have changed.
type Reordered struct{}

// Closed is the last event of a stream. Its Error, if any, is for the framework.
type Closed struct{ Error string }

func (Offered) event()        {}
func (InverseOffered) event() {}
func (Rescinded) event()      {}
func (Operated) event()       {}
func (Passed) event()         {}
func (Reordered) event()      {}
func (Status) event()         {}
func (Closed) event()         {}

func (s *State) send(f *framework, e Event) {
	if f.Stream != "" {
		s.outbox[f.Stream] = append(s.outbox[f.Stream], e)
	}
}

// Tell sends a framework events that the caller has worked out, in their turn.
type Tell struct {
	Framework allocator.FrameworkID
	Events    []Event
}

func (call Tell) apply(s *State) error {
	f, err := s.framework(call.Framework)
	if err != nil {
		return err
	}
	for _, e := range call.Events {
		if status, ok := e.(Status); ok {
			status.Time = s.now
			e = status
		}
		s.send(f, e)
	}
	return nil
}
