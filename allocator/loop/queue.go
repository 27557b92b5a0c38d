package loop

import (
	"sync"
	"time"

	"github.com/tender/tender/allocator"
)

// A queue holds the events that a subscriber has yet to take. It has a lock of
// its own, so that taking them never waits for a round.
type queue struct {
	limit int
	// ready is raised by a put that no take has followed.
	ready signal

	mu       sync.Mutex
	events   []allocator.Event
	overfull time.Time // when it passed the limit, or zero
}

// put keeps the slice.
func (q *queue) put(events []allocator.Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.events == nil {
		q.events = events
	} else {
		q.events = append(q.events, events...)
	}
	if len(q.events) > q.limit && q.overfull.IsZero() {
		q.overfull = time.Now()
	}
	q.ready.raise()
}

func (q *queue) take() []allocator.Event {
	q.mu.Lock()
	defer q.mu.Unlock()
	events := q.events
	q.events, q.overfull = nil, time.Time{}
	q.ready.lower()
	return events
}

// overfullFor returns how long the queue has been past its limit, if it is.
func (q *queue) overfullFor() (time.Duration, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.overfull.IsZero() {
		return 0, false
	}
	return time.Since(q.overfull), true
}

// A signal wakes one goroutine. Raising it twice is raising it once.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) lower() {
	select {
	case <-s:
	default:
	}
}
