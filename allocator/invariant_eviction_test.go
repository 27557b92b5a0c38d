package allocator

import (
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
)

// checkWarned holds a kill to the notices that the master has had.
func (m *machine) checkWarned(e *Kill) {
	must(e.Cause != "", "a kill has no cause")
	if !slices.Contains([]Cause{CauseGuarantee, CauseFairShare, CausePriority, CauseTaint, CauseDrain}, e.Cause) {
		must(m.a.state.Tasks[cluster.TaskID(e.Task)] == nil || m.a.state.Tasks[cluster.TaskID(e.Task)].Doomed(), "a task is killed for no notice, and for no group")
		return
	}
	warned := slices.ContainsFunc(ofKind[*Notice](m.live), func(n *Notice) bool {
		return slices.ContainsFunc(n.Victims, func(v Victim) bool { return v.Task == e.Task && !v.Deadline.After(m.now) })
	})
	must(warned, "task %s is killed before its deadline", e.Task)
}

// checkFullGrace looks at the tasks that a notice is the first to name. A drain
// may give less time, and so may a framework that names a substitute, or adds a
// task to a group that is under notice. So may an elastic gang that loses its surplus
// while some of its tasks are under a taint's notice.
func (m *machine) checkFullGrace(e *Notice, call string) {
	grace := m.a.state.Settings.Grace
	if e.Negotiable {
		grace = m.a.state.Settings.ReclaimGrace
	}
	for _, v := range e.Victims {
		g := m.a.state.Tasks[cluster.TaskID(v.Task)].Group
		latecomer := g != nil && (g.Name == reportedGroup || m.has(withElastic) && !e.Negotiable && e.Revision > 1)
		if !m.warned[v.Task] && !latecomer && e.Cause != CauseDrain && call != "Substitute" {
			mustEqual(v.Deadline.Sub(m.now), grace, "the time that a task is given")
		}
		m.warned[v.Task] = true
	}
}

// auditRound checks what only a round is bound to put right.
func auditRound(a *Allocator) {
	for ag := range a.state.AgentList.All() {
		must(len(ag.Held) <= a.state.Settings.MaxHolds, "too many holds compete for %s", ag.ID)
	}
	must(!slices.ContainsFunc(a.state.Holds, func(h *cluster.Hold) bool { return !h.Job.Class.MayHold }), "a job has a hold before its time")
	for ag := range a.state.Claims.Agents.All() {
		must(a.state.IsStale(cluster.StaleClaims) || ag.Claims.Leaving.Contains(&ag.Claims.Unmet), "the spots on %s lack what no victim will free", ag.ID)
	}
	for _, t := range a.state.Tasks {
		if t.Binding != nil || t.Killed != "" {
			continue
		}
		must(!t.Doomed() || t.Leaving, "task %s outlives its group", t.ID)
		for _, w := range []*cluster.Warning{t.Negotiable, t.Strict} {
			must(w == nil || w.Deadline > a.state.Now, "task %s outlives its deadline", t.ID)
		}
		must(t.Negotiable == nil || t.Doomed() || t.Victim != nil || a.state.IsStale(cluster.StaleRest), "task %s is under a notice that no claim needs", t.ID)
		must(t.Strict != nil || !a.mustLeave(t, false), "task %s has had no strict notice", t.ID)
		reason := t.Doomed() || t.Move != nil && t.Move.Ordered || slices.ContainsFunc(t.WithGroup(), func(mate *cluster.Task) bool { return a.mustLeave(mate, true) })
		must(t.Strict == nil || reason, "task %s is under a strict notice for no reason", t.ID)
	}
}

func (a *Allocator) mustLeave(t *cluster.Task, throttleAside bool) bool {
	u := t.Agent.Restrictions
	if u == nil {
		return false
	}
	drained := u.Draining() && time.Duration(u.DrainBy-a.state.Now) <= a.state.Settings.Grace
	return drained || u.ToleratedUntil(t) <= a.state.Now && (throttleAside || u.Admitted || a.state.Settings.Unthrottled)
}
