package cluster

import "github.com/tender/tender/allocator/internal/timers"

// TaskClocks are the timers of a task: when it is due, and when its age next matters.
type TaskClocks struct{ Due, Age timers.Timer[Task] }

// needsClocks reports whether a task has timers to set for some time, and makes them if it must.
func (t *Task) needsClocks(at timers.Time) bool {
	if t.Clocks == nil && at != timers.Never {
		t.Clocks = new(TaskClocks)
	}
	return t.Clocks != nil
}

// StopClocks stops the clocks of a task that is ending.
func (st *State) StopClocks(t *Task) {
	st.SetDue(t, timers.Never)
	if t.Clocks != nil {
		st.Timers.Aging.Stop(&t.Clocks.Age)
	}
}

// StartClocks starts the clocks of a task that is running.
func (st *State) StartClocks(t *Task) {
	t.SetServing(true)
	if t.Move != nil {
		st.Recount(t.Request)
	}
	st.LastTurnover = st.Now
	due, guessed := timers.Never, timers.Time(0)
	if t.Duration > 0 {
		due = t.Started.Add(t.Duration)
	} else if guess := st.Guess(t.Client); guess > 0 {
		guessed = t.Started.Add(guess)
	}
	st.SetDue(t, due)
	if guessed != t.Guessed {
		t.Guessed = guessed
		st.Note(DueChanged)
	}
	st.ForgetTimeline(t.Agent)
	st.WatchAge(t)
	if t.Agent.Restrictions != nil {
		st.LookAgain(t.Agent)
		st.AskAboutWindow(t.Agent, t.Client.Framework)
	}
	// An order for a whole group, which its first task would have, is for a newcomer too.
	if g := t.Group; g != nil {
		if w := g.Tasks.First().Strict; w != nil && w.Notice.Agent != nil {
			st.LookAgain(w.Notice.Agent)
		}
	}
	st.Note(VictimsChanged)
}

// WatchAge wakes reclaim when time alone makes a task easier to take: when it
// has run for the minimum time, and when it is nearly done.
func (st *State) WatchAge(t *Task) {
	if !st.Settings.Reclaim.Enabled {
		return
	}
	next := timers.Never
	if grown := t.Started.Add(st.Settings.Reclaim.MinRuntime); grown > st.Now {
		next = grown
	}
	ends := [2]timers.Time{t.Due, timers.Never}
	if t.Strict != nil {
		ends[1] = t.Strict.Deadline
	}
	for _, end := range ends {
		if end != timers.Never && end > st.Now.Add(st.Settings.ReclaimGrace) {
			next = min(next, end-timers.Time(st.Settings.ReclaimGrace))
		}
	}
	if t.needsClocks(next) {
		st.Timers.Aging.Set(&t.Clocks.Age, t, next, t.Seq)
	}
}

// SetDue sets when a task is expected to end, which may be never.
func (st *State) SetDue(t *Task, due timers.Time) {
	if t.Due != due {
		st.ForgetTimeline(t.Agent)
		t.Due = due
		st.Note(DueChanged)
	}
	if t.needsClocks(due) {
		st.Timers.Dated.Set(&t.Clocks.Due, t, due, t.Seq)
		st.WatchAge(t)
	}
}

// ExpectKilled has a task that has been killed expected by its timeout, and no longer by any hint or guess.
func (st *State) ExpectKilled(t *Task) {
	st.SetDue(t, st.Now.Add(st.Settings.KillTimeout))
	st.ForgetTimeline(t.Agent)
	st.Note(DueChanged)
}

// OutliveHints stops expecting the tasks that should have ended by now.
func (st *State) OutliveHints() {
	for t := range st.Timers.Dated.Due(st.Now) {
		st.SetDue(t, timers.Never)
		if v := t.Victim; v != nil && v.Awaited {
			st.EndClaim(v.Claim)
		}
		st.Note(VictimsChanged)
	}
}
