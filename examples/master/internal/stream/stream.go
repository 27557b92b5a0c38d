// Package stream carries the state's events to the handlers that wait for them.
package stream

import (
	"context"
	"errors"
	"sync"

	"github.com/tender/tender/examples/master/internal/state"
)

// maxBacklog is how many events may wait for a subscriber before it is cut off.
// It loses nothing by that: it is sent what it has not acknowledged when it is back.
const maxBacklog = 1 << 16

// ErrTooSlow is why a stream is cut off.
var ErrTooSlow = errors.New("the client fell too far behind")

// Set holds the streams that are open on this node. The zero value is ready, and
// is safe for concurrent use.
type Set struct {
	mu   sync.Mutex
	open map[state.StreamID]*Stream
}

// Deliver queues events for the streams that are open here. It never blocks.
func (all *Set) Deliver(outbox state.Outbox) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for id, events := range outbox {
		if s, ok := all.open[id]; ok {
			s.push(events)
		}
	}
}

// Open starts to queue the events of an ID, in place of any stream that has it.
// The stream lasts until the context that it returns ends.
func (all *Set) Open(parent context.Context, id state.StreamID) (context.Context, *Stream) {
	ctx, cancel := context.WithCancelCause(parent)
	s := &Stream{cancel: cancel, ready: make(chan struct{}, 1)}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open == nil {
		all.open = map[state.StreamID]*Stream{}
	}
	all.open[id] = s
	context.AfterFunc(ctx, func() { all.remove(id, s) })
	return ctx, s
}

func (all *Set) remove(id state.StreamID, s *Stream) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open[id] == s {
		delete(all.open, id)
	}
}

// Stream is the queue between the state and one handler.
type Stream struct {
	cancel context.CancelCauseFunc
	ready  chan struct{}

	mu      sync.Mutex
	backlog []state.Event
}

// Close ends the stream's context with a cause.
func (s *Stream) Close(cause error) { s.cancel(cause) }

// Ready has a value when there may be events to take.
func (s *Stream) Ready() <-chan struct{} { return s.ready }

// Take empties the queue.
func (s *Stream) Take() []state.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	events := s.backlog
	s.backlog = nil
	return events
}

func (s *Stream) push(events []state.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.backlog) >= maxBacklog {
		s.cancel(ErrTooSlow)
		return
	}
	s.backlog = append(s.backlog, events...)
	select {
	case s.ready <- struct{}{}:
	default:
	}
}
