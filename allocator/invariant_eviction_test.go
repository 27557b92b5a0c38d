package allocator

import (
	"slices"
	"time"
)

// checkWarned holds a kill to the notices that the master has had.
func (m *machine) checkWarned(e *Kill) {
	must(e.Cause != "", "a kill has no cause")
	if !slices.Contains([]Cause{CauseGuarantee, CauseFairShare, CausePriority, CauseTaint, CauseDrain}, e.Cause) {
		must(m.a.tasks[e.Task] == nil || m.a.tasks[e.Task].doomed(), "a task is killed for no notice, and for no group")
		return
	}
	warned := slices.ContainsFunc(ofKind[*Notice](m.live), func(n *Notice) bool {
		return slices.ContainsFunc(n.Victims, func(v Victim) bool { return v.Task == e.Task && !v.Deadline.After(m.now) })
	})
	must(warned, "task %s is killed before its deadline", e.Task)
}

// checkFullGrace looks at the tasks that a notice is the first to name. A drain
// may give less time, and so may a framework that names a substitute, or adds a
// task to a group that is under notice.
func (m *machine) checkFullGrace(e *Notice, call string) {
	grace := m.a.settings.grace
	if e.Negotiable {
		grace = m.a.settings.reclaimGrace
	}
	for _, v := range e.Victims {
		g := m.a.tasks[v.Task].group
		latecomer := g != nil && g.name == reportedGroup
		if !m.warned[v.Task] && !latecomer && e.Cause != CauseDrain && call != "Substitute" {
			mustEqual(v.Deadline.Sub(m.now), grace, "the time that a task is given")
		}
		m.warned[v.Task] = true
	}
}

// auditRound checks what only a round is bound to put right.
func auditRound(a *Allocator) {
	must(len(a.holds) <= a.settings.maxHolds, "there are too many holds")
	must(!slices.ContainsFunc(a.holds, func(h *hold) bool { return !h.job.class.aged }), "a job has a hold before its time")
	for ag := range a.claims.outlooks.All() {
		must(a.news.rejudge || ag.outlook.leaving.Contains(&ag.outlook.unmet), "the berths on %s lack what no victim will free", ag.ID)
	}
	for _, t := range a.tasks {
		if t.binding != nil || t.killed != "" {
			continue
		}
		must(!t.doomed() || t.leaving, "task %s outlives its group", t.id)
		for _, w := range []*warning{t.claimed, t.ordered} {
			must(w == nil || w.deadline > a.now, "task %s outlives its deadline", t.id)
		}
		must(t.claimed == nil || t.doomed() || t.victim != nil || a.news.again, "task %s is under a notice that no claim needs", t.id)
		must(t.ordered != nil || !a.mustLeave(t, false), "task %s has had no strict notice", t.id)
		reason := t.doomed() || slices.ContainsFunc(t.withGroup(), func(mate *task) bool { return a.mustLeave(mate, true) })
		must(t.ordered == nil || reason, "task %s is under a strict notice for no reason", t.id)
	}
}

func (a *Allocator) mustLeave(t *task, throttleAside bool) bool {
	u := t.agent.upkeep
	if u == nil {
		return false
	}
	drained := u.draining() && time.Duration(u.drainBy-a.now) <= a.settings.grace
	return drained || u.toleratedUntil(t) <= a.now && (throttleAside || u.admitted || a.settings.unthrottled)
}
