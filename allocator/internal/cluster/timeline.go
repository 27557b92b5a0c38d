package cluster

import (
	"cmp"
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
}

// forget has the timeline, which may be nil, worked out again.
func (l *Timeline) forget() {
	if l != nil {
		l.until = 0
	}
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
	l.returns, l.until = Wiped(l.returns), timers.Never
	add := func(at timers.Time, b *ledger.Bundle) {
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
	}
	slices.SortFunc(l.returns, func(x, y Return) int { return cmp.Compare(x.At, y.At) })
	return l.returns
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
