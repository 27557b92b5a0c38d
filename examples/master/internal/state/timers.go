package state

import (
	"cmp"
	"time"

	"github.com/google/btree"

	"github.com/tender/tender/allocator"
)

// A timer ends a task or, if it names none, a framework that has not come back.
type timer struct {
	at        time.Time
	framework allocator.FrameworkID
	task      TaskID
}

// timers are in a total order, so that a replay fires them alike.
type timers = *btree.BTreeG[timer]

func newTimers() timers {
	const degree = 16
	return btree.NewG(degree, func(a, b timer) bool {
		return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.framework, b.framework), cmp.Compare(a.task, b.task)) < 0
	})
}

func (f *framework) expiry() timer        { return timer{f.Expires, f.ID, ""} }
func (f *framework) finish(t *task) timer { return timer{t.Ends, f.ID, t.ID} }

// fireTimers acts on the timers that are due. Each action deletes its timer.
func (s *State) fireTimers() {
	for due, ok := s.timers.Min(); ok && !due.at.After(s.now); due, ok = s.timers.Min() {
		f := s.frameworks[due.framework]
		if due.task == "" {
			must(Teardown{f.ID}.apply(s))
		} else {
			s.stop(f, f.Tasks[due.task], Finished)
		}
	}
}
