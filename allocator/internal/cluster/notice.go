package cluster

import (
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/resources"
)

// A Notice warns one framework of one claim, or of the emptying of one agent.
type Notice struct {
	ID        Serial
	Revision  int // 0 until it is first sent
	Framework *Framework
	Cause     Cause
	Strict    bool
	Agent     *Agent // of a strict notice, until the agent is removed
	Claim     *Claim // of a negotiable notice, until the claim ends
	Amounts   resources.Quantities
	Warnings  list.List[Warning]

	// Touched says that it is to be published, and revised that the framework
	// must hear of it.
	Touched, Revised bool
	Link             list.Link[Notice]
	Timer            timers.Timer[Notice]
}

// A Warning is one task in a notice.
type Warning struct {
	Task     *Task
	Notice   *Notice
	Deadline timers.Time
	Link     list.Link[Warning]
}

// An Exit is how a task leaves a notice.
type Exit bool

// The exits.
const (
	Gone   Exit = false // it was released or killed, as the framework knows
	Spared Exit = true
)

// NewNotice makes an empty notice, which is sent once it has a task.
func (st *State) NewNotice(f *Framework, cause Cause) *Notice {
	n := &Notice{ID: Serial{st.Epoch, st.NextSeq()}, Framework: f, Cause: cause}
	st.FileNotice(n)
	return n
}

// FileNotice enters a notice with its framework.
func (st *State) FileNotice(n *Notice) {
	st.Notices[n.ID.Seq] = n
	n.Framework.Notices.Push(&n.Link, n)
}

// WarningIn returns the task's field for notices of the same kind as n.
func (t *Task) WarningIn(n *Notice) **Warning {
	if n.Strict {
		return &t.Strict
	}
	return &t.Negotiable
}

// Warn puts a task in a notice, and takes it out of any other of that kind.
func (st *State) Warn(t *Task, n *Notice, deadline timers.Time) {
	slot := t.WarningIn(n)
	if old := *slot; old != nil && old.Notice == n && old.Deadline == deadline {
		return
	}
	st.Unwarn(*slot, Spared)
	*slot = &Warning{Task: t, Notice: n, Deadline: deadline}
	n.Warnings.Push(&(*slot).Link, *slot)
	t.NoteLeaving()
	st.TouchNotice(n, true)
}

// Unwarn takes a warning, which may be nil, out of its notice.
func (st *State) Unwarn(w *Warning, how Exit) {
	if w == nil {
		return
	}
	*w.Task.WarningIn(w.Notice) = nil
	w.Notice.Warnings.Remove(&w.Link)
	w.Task.NoteLeaving()
	st.TouchNotice(w.Notice, how == Spared)
	st.WatchAge(w.Task)
	st.Note(VictimsChanged) // a hook may now let another of its framework's tasks go
}

// TouchNotice has a notice published before the call ends, as a new revision if it is revised.
func (st *State) TouchNotice(n *Notice, revised bool) {
	n.Revised = n.Revised || revised
	if !n.Touched {
		n.Touched, st.Unpublished = true, append(st.Unpublished, n)
	}
}

// Deadline returns the earliest of the notice's deadlines.
func (n *Notice) Deadline() timers.Time {
	first := timers.Never
	for w := range n.Warnings.All() {
		first = min(first, w.Deadline)
	}
	return first
}
