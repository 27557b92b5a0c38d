// Package timers keeps deadlines on a clock that its user moves.
package timers

import (
	"iter"
	"math"
	"time"

	"github.com/tender/tender/allocator/internal/heap"
)

// Time is the nanoseconds since the clock was first set.
type Time int64

// Never is later than any time that a clock reaches.
const Never Time = math.MaxInt64

// Add returns the time d later, or [Never] if there is no such time. The
// duration must not be negative.
func (t Time) Add(d time.Duration) Time {
	if sum := t + Time(d); sum >= t && d != math.MaxInt64 {
		return sum
	}
	return Never
}

// Timer is a deadline for a *T. It is usually a field of that T.
type Timer[T any] struct {
	at    Time
	tie   uint64
	place heap.Place
	value *T
}

// Running reports whether the timer is in a queue.
func (t *Timer[T]) Running() bool { return t.place.In() }

// At returns the time of a running timer, or [Never].
func (t *Timer[T]) At() Time {
	if !t.Running() {
		return Never
	}
	return t.at
}

type byTime[T any] struct{}

func (byTime[T]) Less(a, b *Timer[T]) bool      { return a.at < b.at || a.at == b.at && a.tie < b.tie }
func (byTime[T]) Place(t *Timer[T]) *heap.Place { return &t.place }

// Queue holds running timers. The zero value is ready for use.
type Queue[T any] struct {
	timers heap.Line[*Timer[T], byTime[T]]
}

// Len returns the number of running timers.
func (q *Queue[T]) Len() int { return q.timers.Len() }

// Set starts or moves a timer; [Never] stops it. Timers of one time fire in the
// order of tie.
func (q *Queue[T]) Set(t *Timer[T], value *T, at Time, tie uint64) {
	if at == Never {
		q.Stop(t)
		return
	}
	t.at, t.tie, t.value = at, tie, value
	q.timers.Put(t)
}

// Stop stops a timer, if it is running.
func (q *Queue[T]) Stop(t *Timer[T]) {
	if t.Running() {
		q.timers.Remove(t)
	}
}

// Next returns the earliest deadline, or [Never].
func (q *Queue[T]) Next() Time {
	if q.timers.Len() == 0 {
		return Never
	}
	return q.timers.Top().at
}

// Due stops and yields, in order, each timer whose time has come.
func (q *Queue[T]) Due(now Time) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for q.timers.Len() > 0 && q.timers.Top().at <= now {
			t := q.timers.Top()
			if q.timers.Remove(t); !yield(t.value) {
				return
			}
		}
	}
}

// Until returns the values of the timers that are due by a time, in no order,
// and leaves them running.
func (q *Queue[T]) Until(limit Time) []*T {
	var values []*T
	for t := range q.timers.While(func(t *Timer[T]) bool { return t.at <= limit }) {
		values = append(values, t.value)
	}
	return values
}
