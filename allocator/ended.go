package allocator

import (
	"log/slog"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
)

// Ended says that a task has gone, and its resources are free. With
// [Config.EndedEvents], every task that was launched or reported has exactly one.
type Ended struct {
	_ [0]func()
	// Task is its state just before it ended.
	Task    TaskInfo
	Outcome Outcome
	At      time.Time
	// Cause says why it was under notice, killed or lost, or is empty.
	Cause Cause
}

// Recipient returns the framework.
func (e *Ended) Recipient() FrameworkID { return e.Task.Framework }

func (*Ended) event() {}

// String returns the event on one line, in a form that may change.
func (e *Ended) String() string { return eventLine(e) }

// LogValue returns the event as a group, for package slog.
func (e *Ended) LogValue() slog.Value { return eventLogValue(kindOfEvent(e), e) }

// recordEnd accounts for a task that was launched, and is about to be released.
func (a *Allocator) recordEnd(t *cluster.Task, outcome Outcome, cause Cause) {
	a.state.RememberRelease(t)
	switch outcome {
	case Evicted:
		a.counters.TasksEvicted++
	case Failed:
		a.counters.TasksFailed++
	}
	if !a.state.Settings.EndedEvents {
		return
	}
	if cause == "" {
		cause = causeOfLeaving(t)
	}
	a.emit(&Ended{Task: a.describeTask(t), Outcome: outcome, At: a.state.TimeOf(a.state.Now), Cause: cause})
}

func causeOfLeaving(t *cluster.Task) Cause {
	switch {
	case t.Killed != "":
		return Cause(t.Killed)
	case t.Strict != nil:
		return Cause(t.Strict.Notice.Cause)
	case t.Negotiable != nil:
		return Cause(t.Negotiable.Notice.Cause)
	case t.Doomed():
		return CauseGangBroken
	}
	return ""
}
