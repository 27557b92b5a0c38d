package mesosapi

import (
	"context"
	"sync"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/state"
)

// maxBacklog is how many events may wait for a subscriber before it is cut off.
// It loses nothing by that: it is sent what it has not acknowledged when it is back.
const maxBacklog = 1 << 16

// Streams holds the subscriptions that are open on this node. The zero value is
// ready, and is safe for concurrent use.
type Streams struct {
	mu   sync.Mutex
	open map[state.StreamID]*stream
}

// Deliver queues events for the streams that are open here. It never blocks.
func (all *Streams) Deliver(outbox state.Outbox) {
	for id, events := range outbox {
		if s, ok := all.find(id); ok {
			s.push(events)
		}
	}
}

func (all *Streams) find(id state.StreamID) (*stream, bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s, ok := all.open[id]
	return s, ok
}

func (all *Streams) add(id state.StreamID, s *stream) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open == nil {
		all.open = map[state.StreamID]*stream{}
	}
	all.open[id] = s
}

func (all *Streams) remove(id state.StreamID) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.open, id)
}

// A stream is the queue between the state and the handler of one subscription.
type stream struct {
	framework allocator.FrameworkID
	cutOff    context.CancelFunc
	ready     chan struct{} // holds a value when the backlog may have events

	mu      sync.Mutex
	backlog []state.Event
}

func newStream(framework allocator.FrameworkID, cutOff context.CancelFunc) *stream {
	return &stream{framework: framework, cutOff: cutOff, ready: make(chan struct{}, 1)}
}

func (s *stream) push(events []state.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.backlog) >= maxBacklog {
		s.cutOff()
		return
	}
	s.backlog = append(s.backlog, events...)
	select {
	case s.ready <- struct{}{}:
	default:
	}
}

func (s *stream) take() []state.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	events := s.backlog
	s.backlog = nil
	return events
}
