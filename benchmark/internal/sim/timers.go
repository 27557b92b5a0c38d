package sim

import (
	"cmp"
	"container/heap"
	"time"
)

// A queue is a heap whose first item comes before all others.
type queue[T interface{ Before(T) bool }] []T

func (q queue[T]) Len() int           { return len(q) }
func (q queue[T]) Less(i, j int) bool { return q[i].Before(q[j]) }
func (q queue[T]) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue[T]) Push(item any)     { *q = append(*q, item.(T)) }

func (q *queue[T]) Pop() any {
	item := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return item
}

// timers wake runs, in the order of time and then of being set. Those of a run
// that is over lapse.
type timers struct {
	queue queue[timer]
	set   int
}

type timer struct {
	at     time.Duration
	serial int
	run    *run
}

func (t timer) Before(u timer) bool {
	return cmp.Or(cmp.Compare(t.at, u.at), cmp.Compare(t.serial, u.serial)) < 0
}

func (t *timers) add(at time.Duration, r *run) {
	t.set++
	heap.Push(&t.queue, timer{at, t.set, r})
}

// next returns the time of the first timer, or never.
func (t *timers) next() time.Duration {
	for len(t.queue) > 0 {
		if first := t.queue[0]; !first.run.over {
			return first.at
		}
		t.pop()
	}
	return never
}

func (t *timers) pop() *run { return heap.Pop(&t.queue).(timer).run }
