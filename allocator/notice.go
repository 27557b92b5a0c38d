package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
)

// publishNotices sends what has changed in the notices, and ends the empty ones.
func (a *Allocator) publishNotices() {
	for _, n := range a.state.Unpublished {
		switch {
		case n.Warnings.Len() == 0:
			a.endNotice(n)
		case n.Revised:
			n.Revision++
			a.counters.NoticesSent++
			a.emit(a.describeNotice(n))
			a.state.Timers.Notices.Set(&n.Timer, n, n.Deadline(), n.ID.Seq)
		}
		n.Touched, n.Revised = false, false
	}
	a.state.Unpublished = cluster.Wiped(a.state.Unpublished)
}

func (a *Allocator) endNotice(n *cluster.Notice) {
	if n.Revised && n.Revision > 0 {
		a.counters.NoticesWithdrawn++
		a.emit(&Withdrawal{Notice: NoticeID{n.ID}, Framework: FrameworkID(n.Framework.Spec.ID)})
	}
	delete(a.state.Notices, n.ID.Seq)
	n.Framework.Notices.Remove(&n.Link)
	a.state.Timers.Notices.Stop(&n.Timer)
	same := func(m *cluster.Notice) bool { return m == n }
	if n.Claim != nil {
		n.Claim.Notices = slices.DeleteFunc(n.Claim.Notices, same)
	}
	if n.Agent != nil {
		n.Agent.Restrictions.Notices = slices.DeleteFunc(n.Agent.Restrictions.Notices, same)
	}
}

func (a *Allocator) describeNotice(n *cluster.Notice) *Notice {
	e := &Notice{
		ID: NoticeID{n.ID}, Revision: n.Revision, Framework: FrameworkID(n.Framework.Spec.ID), Cause: Cause(n.Cause),
		Negotiable: n.Claim != nil, Amounts: n.Amounts, Deadline: a.state.TimeOf(n.Deadline()),
		Victims: make([]Victim, 0, n.Warnings.Len()),
	}
	for w := range n.Warnings.All() {
		e.Victims = append(e.Victims, Victim{Task: TaskID(w.Task.ID), Agent: w.Task.Agent.ID, Deadline: a.state.TimeOf(w.Deadline)})
	}
	return e
}

// killOverdue kills the tasks whose deadlines have come.
func (a *Allocator) killOverdue() {
	for n := range a.state.Timers.Notices.Due(a.state.Now) {
		for w := range n.Warnings.All() {
			if w.Deadline <= a.state.Now {
				a.kill(w.Task, Cause(n.Cause))
			}
		}
		a.state.Timers.Notices.Set(&n.Timer, n, n.Deadline(), n.ID.Seq)
	}
	a.killBrokenGroups()
}

func (a *Allocator) kill(t *cluster.Task, cause Cause) {
	if t.Killed != "" || a.state.Tasks[t.ID] != t {
		return
	}
	if t.Binding != nil { // an elastic gang has stopped while it was growing
		a.reject(t.Binding, refusal{cause: CauseGangBroken})
		return
	}
	t.Killed = cluster.Cause(cause)
	a.state.Unwarn(t.Negotiable, cluster.Gone)
	a.state.Unwarn(t.Strict, cluster.Gone)
	t.NoteLeaving()
	a.state.Lose(t)
	a.state.ExpectKilled(t)
	if v := t.Victim; v != nil {
		a.state.ExtendClaim(v.Claim, a.state.Now)
	}
	a.counters.TasksKilled++
	a.emit(describeKill(t))
}

func describeKill(t *cluster.Task) *Kill {
	return &Kill{Task: TaskID(t.ID), Framework: FrameworkID(t.FrameworkID()), Agent: t.Agent.ID, Cause: Cause(t.Killed)}
}
