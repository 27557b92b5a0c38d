package state

import "github.com/tender/tender/allocator"

// StreamID names one subscription of a framework. The leader chooses it.
type StreamID string

// Outbox holds the events that a call caused, in order, by the stream that
// they go to.
type Outbox map[StreamID][]Event

// Event is an [Offered], a [Rescinded], a [Status] or a [Closed].
type Event interface{ event() }

// Offered passes an offer on.
type Offered struct{ *allocator.Offer }

// Rescinded takes an offer back.
type Rescinded struct{ Offer allocator.OfferID }

// Closed is the last event of a stream. Its Error, if any, is for the framework.
type Closed struct{ Error string }

func (Offered) event()   {}
func (Rescinded) event() {}
func (Status) event()    {}
func (Closed) event()    {}

func (s *State) send(f *framework, e Event) {
	if f.Stream != "" {
		s.outbox[f.Stream] = append(s.outbox[f.Stream], e)
	}
}
