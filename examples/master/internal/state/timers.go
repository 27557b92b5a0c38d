package state

import (
	"cmp"
	"time"

	"github.com/google/btree"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

// A timer is that of a real agent, of a task or, if it names neither, of a framework
// that has not come back.
type timer struct {
	at        time.Time
	framework allocator.FrameworkID
	task      TaskID
	agent     resources.AgentID
}

// timers are in a total order, so that a replay fires them alike.
type timers = *btree.BTreeG[timer]

func newTimers() timers {
	const degree = 16
	return btree.NewG(degree, func(a, b timer) bool {
		return cmp.Or(a.at.Compare(b.at),
			cmp.Compare(a.framework, b.framework), cmp.Compare(a.task, b.task), cmp.Compare(a.agent, b.agent)) < 0
	})
}

func (f *framework) expiry() timer        { return timer{at: f.Expires, framework: f.ID} }
func (f *framework) finish(t *task) timer { return timer{at: t.Ends, framework: f.ID, task: t.ID} }

// fireTimers acts on the timers that are due. Each action deletes its timer.
func (s *State) fireTimers() {
	for due, ok := s.timers.Min(); ok && !due.at.After(s.now); due, ok = s.timers.Min() {
		switch f := s.frameworks[due.framework]; {
		case due.agent != "":
			s.timeOut(due.agent)
		case due.task != "":
			s.expire(f, f.Tasks[due.task])
		default:
			must(Teardown{f.ID}.apply(s))
		}
	}
}
