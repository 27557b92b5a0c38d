package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/resources"
)

// A notice warns one framework of one claim, or of the emptying of one agent.
type notice struct {
	id        serial
	revision  int // 0 until it is first sent
	framework *framework
	cause     Cause
	strict    bool
	agent     *agent // of a strict notice, until the agent is removed
	claim     *claim // of a negotiable notice, until the claim ends
	amounts   resources.Quantities
	warnings  list.List[warning]

	// touched says that it is to be published, and revised that the framework
	// must hear of it.
	touched, revised bool
	link             list.Link[notice]
	timer            timers.Timer[notice]
}

// A warning is one task in a notice.
type warning struct {
	task     *task
	notice   *notice
	deadline tick
	link     list.Link[warning]
}

// An exit is how a task leaves a notice.
type exit bool

const (
	gone   exit = false // it was released or killed, as the framework knows
	spared exit = true
)

func (a *Allocator) newNotice(f *framework, cause Cause) *notice {
	n := &notice{id: serial{a.epoch, a.nextSeq()}, framework: f, cause: cause}
	a.fileNotice(n)
	return n
}

func (a *Allocator) fileNotice(n *notice) {
	a.notices[n.id.seq] = n
	n.framework.notices.Push(&n.link, n)
}

func (t *task) warningIn(n *notice) **warning {
	if n.strict {
		return &t.ordered
	}
	return &t.claimed
}

// warn puts a task in a notice, and takes it out of any other of that kind.
func (a *Allocator) warn(t *task, n *notice, deadline tick) {
	slot := t.warningIn(n)
	if old := *slot; old != nil && old.notice == n && old.deadline == deadline {
		return
	}
	a.unwarn(*slot, spared)
	*slot = &warning{task: t, notice: n, deadline: deadline}
	n.warnings.Push(&(*slot).link, *slot)
	t.noteLeaving()
	a.touchNotice(n, true)
}

// unwarn takes a warning, which may be nil, out of its notice.
func (a *Allocator) unwarn(w *warning, how exit) {
	if w == nil {
		return
	}
	*w.task.warningIn(w.notice) = nil
	w.notice.warnings.Remove(&w.link)
	w.task.noteLeaving()
	a.touchNotice(w.notice, how == spared)
	a.watchAge(w.task)
	a.news.changed = true // a hook may now let another of its framework's tasks go
}

func (a *Allocator) touchNotice(n *notice, revised bool) {
	n.revised = n.revised || revised
	if !n.touched {
		n.touched, a.unpublished = true, append(a.unpublished, n)
	}
}

// publishNotices sends what has changed in the notices, and ends the empty ones.
func (a *Allocator) publishNotices() {
	for _, n := range a.unpublished {
		switch {
		case n.warnings.Len() == 0:
			a.endNotice(n)
		case n.revised:
			n.revision++
			a.counters.NoticesSent++
			a.emit(a.describeNotice(n))
			a.timers.notices.Set(&n.timer, n, n.deadline(), n.id.seq)
		}
		n.touched, n.revised = false, false
	}
	a.unpublished = wiped(a.unpublished)
}

func (a *Allocator) endNotice(n *notice) {
	if n.revised && n.revision > 0 {
		a.counters.NoticesWithdrawn++
		a.emit(&Withdrawal{Notice: NoticeID{n.id}, Framework: n.framework.spec.ID})
	}
	delete(a.notices, n.id.seq)
	n.framework.notices.Remove(&n.link)
	a.timers.notices.Stop(&n.timer)
	same := func(m *notice) bool { return m == n }
	if n.claim != nil {
		n.claim.notices = slices.DeleteFunc(n.claim.notices, same)
	}
	if n.agent != nil {
		n.agent.upkeep.notices = slices.DeleteFunc(n.agent.upkeep.notices, same)
	}
}

func (n *notice) deadline() tick {
	first := never
	for w := range n.warnings.All() {
		first = min(first, w.deadline)
	}
	return first
}

func (a *Allocator) describeNotice(n *notice) *Notice {
	e := &Notice{
		ID: NoticeID{n.id}, Revision: n.revision, Framework: n.framework.spec.ID, Cause: n.cause,
		Negotiable: n.claim != nil, Amounts: n.amounts, Deadline: a.timeOf(n.deadline()),
		Victims: make([]Victim, 0, n.warnings.Len()),
	}
	for w := range n.warnings.All() {
		e.Victims = append(e.Victims, Victim{Task: w.task.id, Agent: w.task.agent.ID, Deadline: a.timeOf(w.deadline)})
	}
	return e
}

// killOverdue kills the tasks whose deadlines have come.
func (a *Allocator) killOverdue() {
	for n := range a.timers.notices.Due(a.now) {
		for w := range n.warnings.All() {
			if w.deadline <= a.now {
				a.kill(w.task, n.cause)
			}
		}
		a.timers.notices.Set(&n.timer, n, n.deadline(), n.id.seq)
	}
	a.killStrays()
}

func (a *Allocator) kill(t *task, cause Cause) {
	if t.killed != "" {
		return
	}
	t.killed = cause
	a.unwarn(t.claimed, gone)
	a.unwarn(t.ordered, gone)
	t.noteLeaving()
	a.breakGroup(t.group)
	a.setDue(t, a.now.Add(a.settings.killTimeout))
	if v := t.victim; v != nil {
		a.extendClaim(v.claim, a.now)
	}
	a.counters.TasksKilled++
	a.emit(t.describeKill())
}

func (t *task) describeKill() *Kill {
	return &Kill{Task: t.id, Framework: t.frameworkID(), Agent: t.agent.ID, Cause: t.killed}
}
