package allocator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/resources"
)

// recoveryEnd returns when the wait for agents ends by itself, or never.
func (a *Allocator) recoveryEnd() timers.Time {
	if !a.recovering {
		return timers.Never
	}
	return a.recoveringSince.Add(a.state.Settings.Recovery)
}

func (a *Allocator) endRecovery() {
	a.recovering = false
	a.state.Note(cluster.ObstacleLifted)
}

// SyncAgent makes an agent what its report says: it adds or updates the agent,
// releases the tasks that have ended, takes on those that are new, and returns those
// that are no longer there, which are [Lost]. Tasks may be of frameworks that have not
// been added, and may pass limits, or the agent's own total. Repeating a report changes
// nothing. Any change but an end or a checkpoint rescinds the agent's offers; one that
// could crowd out an accept that waits for a hook rejects it.
func (a *Allocator) SyncAgent(report AgentReport) (lost []TaskID, err error) {
	if a.inHook {
		return nil, ErrInHook
	}
	if err := cmp.Or(checkID("agent", report.Agent.ID), report.checkListed()); err != nil {
		return nil, err
	}
	ag := a.state.Agents[report.Agent.ID]
	n := a.newsIn(report, ag)
	total, err := a.checkReport(&n, ag)
	if err != nil {
		return nil, err
	}
	if ag == nil {
		ag = a.addAgent(report.Agent, total)
	}
	a.endReported(ag, &n)
	lost = a.conform(ag, &n, total)
	a.recordSaves(n.Tasks)
	a.heardFrom(ag, &n)
	a.settle()
	return lost, nil
}

// conform gives an agent the resources and tasks of a report, and returns the tasks that are lost.
func (a *Allocator) conform(ag *cluster.Agent, report *news, total *ledger.Bundle) (lost []TaskID) {
	missing, known := a.compare(ag, report)
	if known && len(missing) == 0 && ag.Total.Resources.Equal(report.Agent.Resources) && ag.Total.Devices.Equal(total.Devices) && ag.Attributes.Equal(report.Agent.Attributes) {
		return nil
	}
	a.rescindAll(&ag.Offers, CauseAgentChanged)
	if !known || !onlyGrows(ag, report.Agent, total) {
		a.clearAgent(ag, CauseAgentChanged)
	}
	for _, t := range missing {
		lost = append(lost, TaskID(t.ID))
	}
	a.lose(missing, CauseAgentChanged)
	a.state.UpdateAgent(ag, report.Agent.Attributes, total)
	a.adopt(ag, report.Tasks)
	a.state.Note(cluster.GroundsChanged)
	return lost
}

func (a *Allocator) checkReport(report *news, ag *cluster.Agent) (*ledger.Bundle, error) {
	used, err := usedSince(report, ag)
	if err != nil {
		return nil, fmt.Errorf("agent %q: %w", report.Agent.ID, err)
	}
	for _, r := range report.Tasks {
		err := a.checkReported(r, ag)
		if err == nil {
			used, err = addApart(used, r.Task.Resources)
		}
		if err != nil {
			return nil, fmt.Errorf("agent %q: task %.64q: %w", report.Agent.ID, r.Task.ID, err)
		}
	}
	if err := a.state.AdmitResources(report.Agent.Resources, used); err != nil {
		return nil, fmt.Errorf("agent %q: %w", report.Agent.ID, err)
	}
	if i := a.state.Ledger.Overdrawn.Overflows(a.state.Ledger.Bundle(used).Scalars, 1); i >= 0 {
		return nil, fmt.Errorf("agent %q: %w: its tasks' use of %s would overflow", report.Agent.ID, ErrLimit, a.state.Ledger.Names.Name(i))
	}
	return a.checkAgent(report.Agent, ag)
}

func (a *Allocator) checkReported(r ReportedTask, ag *cluster.Agent) error {
	if err := cmp.Or(checkID("framework", r.Framework), r.Role.Validate(), r.Task.validate()); err != nil {
		return err
	}
	if !r.Started.IsZero() && !a.state.Started {
		return fmt.Errorf("%w: its start needs the time; call Advance first", ErrInvalid)
	}
	if r.Task.Resources.IsEmpty() {
		return fmt.Errorf("%w: it has no resources", ErrInvalid)
	}
	if _, err := a.taskDevices(r.Task.Devices, r.Task.Resources); err != nil {
		return err
	}
	if err := cmp.Or(checkID("request", cmp.Or(r.Task.Request, "-")), checkID("group", cmp.Or(r.Group, "-"))); err != nil {
		return err
	}
	if t := a.state.Tasks[cluster.TaskID(r.Task.ID)]; t != nil && (t.Agent != ag || t.Binding != nil || FrameworkID(t.FrameworkID()) != r.Framework || t.Client.Role != r.Role) {
		return fmt.Errorf("%w: it is %s on agent %q for framework %q in role %q", ErrExists, stateOf(t), t.Agent.ID, t.FrameworkID(), t.Client.Role)
	}
	return nil
}

// addApart adds a task's resources to those of others, with which it may share
// no port, set member or unshared volume.
func addApart(used, more resources.Resources) (resources.Resources, error) {
	counted := more.Filter(func(item resources.Item) bool { return item.Kind() != resources.KindScalar })
	if both := used.Intersect(counted); !both.IsEmpty() {
		return used, fmt.Errorf("%w: another task uses %.200q too", ErrInvalid, both)
	}
	return used.Add(more)
}

// compare returns the running tasks that a report leaves out, and whether all
// those in it are known just as they are reported.
func (a *Allocator) compare(ag *cluster.Agent, report *news) (missing []*cluster.Task, known bool) {
	known = true
	reported := make(map[TaskID]bool, len(report.Tasks))
	for _, r := range report.Tasks {
		t := a.state.Tasks[cluster.TaskID(r.Task.ID)]
		reported[r.Task.ID], known = true, known && t != nil && a.runsAsReported(t, &r.Task)
	}
	for t := range ag.Tasks.All() {
		if t.Binding == nil && t.Started < report.asOf && !reported[TaskID(t.ID)] {
			missing = append(missing, t)
		}
	}
	return missing, known
}

// adopt charges the reported tasks that are new or have changed. If there are
// any, the agent must have been cleared.
func (a *Allocator) adopt(ag *cluster.Agent, reported []ReportedTask) {
	reported = slices.SortedFunc(slices.Values(reported), func(x, y ReportedTask) int { return cmp.Compare(x.Task.ID, y.Task.ID) })
	// All that have changed are discharged first, since one may have another's ports.
	reported = slices.DeleteFunc(reported, func(r ReportedTask) bool {
		t := a.state.Tasks[cluster.TaskID(r.Task.ID)]
		if t == nil || a.runsAsReported(t, &r.Task) {
			return t != nil
		}
		a.state.Ledger.Discharge(&ag.Agent, &t.Client.Account, t.Bundle)
		return false
	})
	for _, r := range reported {
		t := a.state.Tasks[cluster.TaskID(r.Task.ID)]
		if t == nil {
			t = a.adoptTask(ag, r)
		}
		t.Bundle = a.reportedBundle(t, &r.Task)
		a.state.Ledger.Impose(&ag.Agent, &t.Client.Account, t.Bundle)
	}
	a.seatTasks(ag)
	a.state.Freed(ag)
}

func (a *Allocator) adoptTask(ag *cluster.Agent, reported ReportedTask) *cluster.Task {
	f := a.knownFramework(reported.Framework)
	c := a.client(f, reported.Role)
	var r *cluster.Request
	if reported.Task.Request != "" {
		r = f.Request(cluster.RequestID(reported.Task.Request))
	}
	t := a.newTask(&reported.Task)
	t.Holding = cluster.Holding{Agent: ag, Client: c, Request: r, Due: timers.Never}
	if !reported.Started.IsZero() {
		t.Started = min(max(a.state.TickOf(reported.Started), -timers.Never/2), a.state.Now)
		t.Checkpoint = t.Started
	}
	a.state.FileTask(t)
	if reported.Group != "" {
		a.state.JoinGroup(t, c.GroupNamed(reported.Group))
	}
	a.state.Ledger.Now.Shares.Grant(c.Now.Share)
	a.state.StartClocks(t)
	if r != nil {
		r.Reported = true
		a.state.Regroup(r)
	}
	if r != nil && r.Job != nil {
		a.trimOffers(r)
	}
	return t
}

// RaiseEpoch starts a higher epoch and rescinds every offer. A master calls it
// when it takes over, so that no ID that it makes was ever made before.
func (a *Allocator) RaiseEpoch(epoch uint64) error {
	if a.inHook {
		return ErrInHook
	}
	if epoch <= a.state.Epoch {
		return fmt.Errorf("%w: epoch %d is not above %d", ErrInvalid, epoch, a.state.Epoch)
	}
	a.state.Epoch = epoch
	for a.state.Offers.Live > 0 {
		a.takeBack(a.state.Offers.Oldest(), CauseNewEpoch)
	}
	a.settle()
	return nil
}
