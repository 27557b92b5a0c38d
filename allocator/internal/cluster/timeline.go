package cluster

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
)

// A Return is resources that are expected to be free again at some time.
type Return struct {
	At     timers.Time
	Bundle *ledger.Bundle
}

// A Timeline is the returns of one agent, soonest first, as they were last worked out.
type Timeline struct {
	returns []Return
	// until is when time alone changes it.
	until timers.Time
	// overdue is the earliest time by which a task that is still there should have ended, or never.
	overdue timers.Time
	// lastLate is the latest start of a task that has outlived its hint, or the least time.
	lastLate timers.Time
	// open says that something there has no expected end.
	open bool
}

// Overdue returns since when a task on an agent has outlived its hint, or never.
func (st *State) Overdue(ag *Agent) timers.Time {
	if len(st.Returns(ag)) == 0 {
		return timers.Never
	}
	return ag.timeline.overdue
}

// LateSince reports whether a task on an agent that started after some time has outlived its hint.
func (st *State) LateSince(ag *Agent, since timers.Time) bool {
	if ag.Tasks.Len() == 0 {
		return false
	}
	st.Returns(ag)
	return ag.timeline != nil && ag.timeline.lastLate > since
}

// PartlyKnown reports whether some of what is in use on an agent has an expected end, and some has none.
func (st *State) PartlyKnown(ag *Agent) bool { return len(st.Returns(ag)) > 0 && ag.timeline.open }

// TimelineUntil returns when time alone will change an agent's timeline, or never.
// The [Journal] has no entry for such a change.
func (st *State) TimelineUntil(ag *Agent) timers.Time {
	if ag.Idle() {
		return timers.Never
	}
	st.Returns(ag)
	return ag.timeline.until
}

// ForgetTimeline has an agent's timeline worked out again.
func (st *State) ForgetTimeline(ag *Agent) {
	if ag.timeline != nil {
		ag.timeline.until = 0
	}
	st.noteChange(ag)
}

// Returns lists what is expected back on an agent, soonest first. All of it lies
// ahead. The list is valid until the agent changes.
func (st *State) Returns(ag *Agent) []Return {
	l := ag.timeline
	switch {
	case l != nil && l.until > st.Now:
		return l.returns
	case ag.Idle():
		return nil
	case l == nil:
		l = new(Timeline)
		ag.timeline = l
	}
	*l = Timeline{returns: Wiped(l.returns), until: timers.Never, overdue: timers.Never, lastLate: math.MinInt64}
	add := func(at timers.Time, b *ledger.Bundle) {
		l.open = l.open || at == timers.Never
		if at > st.Now && at != timers.Never {
			l.returns = append(l.returns, Return{at, b})
			l.until = min(l.until, at)
		}
	}
	for o := range ag.Offers.All() {
		add(cmp.Or(o.Guessed, o.Due), o.Bundle)
	}
	for t := range ag.Tasks.All() {
		add(st.ExpectedEnd(t), t.Bundle)
		if t.Duration > 0 && t.Binding == nil {
			l.noteHint(t, st.Now)
		}
	}
	slices.SortFunc(l.returns, func(x, y Return) int { return cmp.Compare(x.At, y.At) })
	return l.returns
}

// noteHint enters whether a task that has been launched has outlived its hint.
func (l *Timeline) noteHint(t *Task, now timers.Time) {
	end := t.Started.Add(t.Duration)
	if end > now {
		l.until = min(l.until, end)
		return
	}
	l.lastLate, l.overdue = max(l.lastLate, t.Started), min(l.overdue, end)
}

// ExpectedEnd returns when holds take a task to end, or never. One that outlives
// its hint or guess is due again after a minute or a tenth of its age, whichever is
// longer. That is no promise, so drains and notices go by Due.
func (st *State) ExpectedEnd(t *Task) timers.Time {
	end := t.Due
	switch {
	case t.Killed != "" || t.Binding != nil:
		return end
	case t.Duration > 0:
		end = t.Started.Add(t.Duration)
	case t.Guessed != 0:
		end = t.Guessed
	}
	for end <= st.Now {
		end = end.Add(max(time.Minute, time.Duration(end-t.Started)/10))
	}
	return end
}
