package allocator

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/resources"
)

// Report returns the task as its agent should report it to [Allocator.SyncAgent].
// Store it with the task at its launch, and again after [Allocator.UpdateTask].
func (t TaskInfo) Report() ReportedTask {
	return ReportedTask{
		Task: Task{
			ID: t.ID, Resources: t.Resources, Devices: slices.Clone(t.Devices), Request: t.Request, Priority: t.Priority,
			Protected: t.Protected, Duration: t.Duration, Labels: t.Labels, Tolerations: slices.Clone(t.Tolerations),
		},
		Framework: t.Framework, Role: t.Role, Group: t.Group, Started: t.Started,
		Checkpoint: t.Checkpoint, Save: t.Save, Restore: t.Restore,
	}
}

// AwaitReports keeps every present agent from being offered until it has been through
// [Allocator.SyncAgent], and rescinds all offers. A master calls it after [Restore] and
// [Allocator.Advance], since tasks may have started that the snapshot knows nothing of.
// If [Config.Recovery] is set, its wait begins too, and counts the agents that report.
//
// An agent that never reports keeps its tasks, until the master removes it.
func (a *Allocator) AwaitReports() error {
	if a.inHook {
		return ErrInHook
	}
	for ag := range a.state.AgentList.All() {
		a.state.Await(ag)
		a.rescindAll(&ag.Offers, CauseAgentChanged)
	}
	a.recovering, a.recoveringSince = a.state.Settings.Quorum > 0, a.state.Now
	a.settle()
	return nil
}

// agentsBack returns how many agents count towards the end of recovery.
func (a *Allocator) agentsBack() int { return len(a.state.Agents) - a.state.Unreported }

// news is a report, less what has been overtaken since it was made.
type news struct {
	AgentReport
	// asOf is when it was made, or never if it is of this moment.
	asOf timers.Time
	// partial says that it may have had tasks to take on, but is too old to tell.
	partial bool
}

// newsIn returns what a report still has to say about an agent, which may be nil.
func (a *Allocator) newsIn(report AgentReport, ag *cluster.Agent) news {
	n := news{AgentReport: report, asOf: timers.Never}
	if report.AsOf.IsZero() || !a.state.Started {
		return n
	}
	n.asOf = a.state.TickOf(report.AsOf)
	n.Tasks = slices.Clone(n.Tasks)
	if ag != nil && report.AsOf.Before(ag.Reports.Latest) {
		// Of a report that a newer one has overtaken, only the ends still hold.
		n.Agent, n.Tasks, n.asOf, n.partial = a.describeAgent(ag), nil, -timers.Never, true
		return n
	}
	a.dropReleased(&n)
	if ag != nil && report.AsOf.Before(ag.Reports.Edited) {
		a.keepEdits(&n, ag)
	}
	return n
}

// dropReleased leaves out the tasks that have been released since a report was made.
func (a *Allocator) dropReleased(n *news) {
	doubtful := map[cluster.TaskID]bool{}
	for _, r := range n.Tasks {
		// A task that has started since may have taken over the ID of the one reported.
		id := cluster.TaskID(r.Task.ID)
		if t := a.state.Tasks[id]; t == nil || t.Started >= n.asOf {
			doubtful[id] = true
		}
	}
	released, sure := a.state.Releases.Since(n.asOf, doubtful)
	n.partial = !sure && len(released) < len(doubtful)
	if !sure {
		released = doubtful
	}
	n.Tasks = slices.DeleteFunc(n.Tasks, func(r ReportedTask) bool { return released[cluster.TaskID(r.Task.ID)] })
}

// keepEdits keeps a report from undoing the reservations, volumes and shrinking that came after it.
func (a *Allocator) keepEdits(n *news, ag *cluster.Agent) {
	n.Agent = a.describeAgent(ag)
	for i, r := range n.Tasks {
		if t := a.state.Tasks[cluster.TaskID(r.Task.ID)]; t != nil {
			info := a.describeTask(t)
			n.Tasks[i].Task.Resources, n.Tasks[i].Task.Devices = info.Resources, info.Devices
		}
	}
}

// usedSince returns what the tasks use that stay on an agent, which may be nil, only
// because they were launched after a report was made.
func usedSince(n *news, ag *cluster.Agent) (used resources.Resources, err error) {
	if ag == nil || n.asOf == timers.Never || len(n.Tasks) == 0 {
		return used, nil
	}
	listed := map[TaskID]bool{}
	for _, r := range n.Tasks {
		listed[r.Task.ID] = true
	}
	for t := range ag.Tasks.All() {
		if err == nil && t.Binding == nil && t.Started >= n.asOf && !listed[TaskID(t.ID)] {
			used, err = used.Add(t.Bundle.Resources)
		}
	}
	return used, err
}

// checkListed checks the IDs of a report's tasks, and its ends.
func (report *AgentReport) checkListed() error {
	seen := make(map[TaskID]bool, len(report.Tasks))
	check := func(id TaskID, err error) error {
		if err = cmp.Or(checkID("task", id), err); err == nil && seen[id] {
			err = fmt.Errorf("%w: it is listed twice", ErrInvalid)
		}
		if err != nil {
			return fmt.Errorf("agent %q: task %.64q: %w", report.Agent.ID, id, err)
		}
		seen[id] = true
		return nil
	}
	for _, r := range report.Tasks {
		if err := check(r.Task.ID, nil); err != nil {
			return err
		}
	}
	for _, e := range report.Ended {
		if err := check(e.ID, e.Outcome.validate()); err != nil {
			return err
		}
	}
	return nil
}

// endReported releases the tasks that a report says have ended. Failures go first,
// since a task that finishes or is evicted may only have followed its group.
func (a *Allocator) endReported(ag *cluster.Agent, n *news) {
	ended := slices.SortedFunc(slices.Values(n.Ended), func(x, y EndedTask) int {
		return cmp.Or(cluster.CompareBools(y.Outcome == Failed, x.Outcome == Failed), cmp.Compare(x.ID, y.ID))
	})
	for _, e := range ended {
		t := a.state.Tasks[cluster.TaskID(e.ID)]
		if t == nil || t.Agent != ag || t.Binding != nil {
			continue
		}
		if !a.isSuccessorOf(t, n.AsOf) {
			a.release(t, e.Outcome)
		}
	}
}

// isSuccessorOf reports whether a task has taken over the ID of one that ended by a time.
func (a *Allocator) isSuccessorOf(t *cluster.Task, asOf time.Time) bool {
	if asOf.IsZero() || !a.state.TimeOf(t.Started).After(asOf) {
		return false
	}
	released, sure := a.state.Releases.Since(-timers.Never, map[cluster.TaskID]bool{t.ID: true})
	return released[t.ID] || !sure
}

// heardFrom records that an agent has reported.
func (a *Allocator) heardFrom(ag *cluster.Agent, n *news) {
	if n.asOf != timers.Never && n.AsOf.After(ag.Reports.Latest) {
		// A clock that runs ahead must not make the reports after it seem old.
		ag.Reports.Latest = a.state.TimeOf(min(n.asOf, a.state.Now))
	}
	if !n.partial {
		a.state.EndAwait(ag)
	}
	if a.recovering && a.agentsBack() >= a.state.Settings.Quorum {
		a.endRecovery()
	}
}

// recordSaves takes on what a report says of its tasks' checkpoints.
func (a *Allocator) recordSaves(reported []ReportedTask) {
	for _, r := range reported {
		t := a.state.Tasks[cluster.TaskID(r.Task.ID)]
		checkpoint := t.Checkpoint
		if !r.Checkpoint.IsZero() && a.state.Started {
			checkpoint = max(checkpoint, min(a.state.TickOf(r.Checkpoint), a.state.Now))
		}
		save, restore := r.Save.Or(t.Save), r.Restore.Or(t.Restore)
		if checkpoint != t.Checkpoint || save != t.Save || restore != t.Restore {
			t.Checkpoint, t.Save, t.Restore = checkpoint, save, restore
			a.state.Note(cluster.VictimsChanged)
			a.state.Note(cluster.GroundsChanged)
		}
	}
}

// describeSaves fills in what a task's framework has said of its checkpoints.
func (a *Allocator) describeSaves(t *cluster.Task, info *TaskInfo) {
	if t.Checkpoint != t.Started {
		info.Checkpoint = a.state.TimeOf(t.Checkpoint)
	}
	if t.Save != cluster.Forever {
		info.Save = For(t.Save)
	}
	if t.Restore != 0 {
		info.Restore = For(t.Restore)
	}
}
