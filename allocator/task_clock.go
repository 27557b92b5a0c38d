package allocator

import (
	"github.com/tender/tender/allocator/internal/timers"
)

// run starts the clocks of a task that is running.
func (a *Allocator) run(t *task) {
	if t.duration > 0 {
		a.setDue(t, t.started.Add(t.duration))
	}
	a.watchAge(t)
	if t.agent.upkeep != nil {
		a.lookAgain(t.agent)
		a.inquire(t.agent, t.client.framework)
	}
	a.news.changed = true
}

// watchAge wakes reclaim when time alone makes a task easier to take: when it
// has run for the minimum time, and when it is nearly done.
func (a *Allocator) watchAge(t *task) {
	if !a.settings.reclaim.Enabled {
		return
	}
	next := never
	if grown := t.started.Add(a.settings.reclaim.MinRuntime); grown > a.now {
		next = grown
	}
	ends := [2]tick{t.due, never}
	if t.ordered != nil {
		ends[1] = t.ordered.deadline
	}
	for _, end := range ends {
		if end != never && end > a.now.Add(a.settings.reclaimGrace) {
			next = min(next, end-tick(a.settings.reclaimGrace))
		}
	}
	if t.ageTimer == nil && next != never {
		t.ageTimer = new(timers.Timer[task])
	}
	if t.ageTimer != nil {
		a.timers.aging.Set(t.ageTimer, t, next, t.seq)
	}
}

func (a *Allocator) setDue(t *task, due tick) {
	if t.due == due {
		return
	}
	switch {
	case t.due == never:
		t.agent.dated++
	case due == never:
		t.agent.dated--
	}
	t.due, a.news.replan, a.news.changed = due, true, true
	if t.dueTimer == nil {
		t.dueTimer = new(timers.Timer[task])
	}
	a.timers.dated.Set(t.dueTimer, t, due, t.seq)
	a.watchAge(t)
}

// outliveHints stops expecting the tasks that should have ended by now.
func (a *Allocator) outliveHints() {
	for t := range a.timers.dated.Due(a.now) {
		a.setDue(t, never)
		if v := t.victim; v != nil && v.awaited {
			a.endClaim(v.claim)
		}
		a.news.changed = true
	}
}
