package allocator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tender/tender/resources"
)

// recoveryEnd returns when the wait for agents ends by itself, or never.
func (a *Allocator) recoveryEnd() tick {
	if !a.recovering {
		return never
	}
	return tick(0).Add(a.settings.recovery)
}

func (a *Allocator) endRecovery() {
	a.recovering = false
	a.ease()
}

// SyncAgent makes an agent what its report says: it adds or updates the agent,
// takes on the tasks that are new, and returns those that are no longer there,
// which are [Lost]. Tasks may be of frameworks that have not been added, and may
// pass limits, or the agent's own total. Repeating a report changes nothing.
// Any change rescinds the agent's offers; one that could crowd out an accept that
// waits for a hook rejects it.
func (a *Allocator) SyncAgent(report AgentReport) (lost []TaskID, err error) {
	if a.inHook {
		return nil, ErrInHook
	}
	ag := a.agents[report.Agent.ID]
	total, err := a.checkReport(report, ag)
	if err != nil {
		return nil, err
	}
	if ag == nil {
		ag = a.addAgent(report.Agent, total)
	}
	missing, known := a.compare(ag, report)
	if known && len(missing) == 0 && ag.Total.Resources.Equal(report.Agent.Resources) && ag.Attributes.Equal(report.Agent.Attributes) {
		return nil, nil
	}
	a.rescindAll(&ag.offers, CauseAgentChanged)
	if !known || !ag.onlyGrows(report.Agent) {
		a.clearAgent(ag, CauseAgentChanged)
	}
	for _, t := range missing {
		lost = append(lost, t.id)
	}
	a.lose(missing, CauseAgentChanged)
	a.updateAgent(ag, report.Agent, total)
	a.adopt(ag, report.Tasks)
	a.news.rejudge = true
	a.settle()
	return lost, nil
}

func (a *Allocator) checkReport(report AgentReport, ag *agent) (*bundle, error) {
	if err := checkID("agent", report.Agent.ID); err != nil {
		return nil, err
	}
	var used resources.Resources
	seen := make(map[TaskID]bool, len(report.Tasks))
	for _, r := range report.Tasks {
		err := checkID("task", r.Task.ID)
		if err == nil && seen[r.Task.ID] {
			err = fmt.Errorf("%w: it is listed twice", ErrInvalid)
		}
		if err = cmp.Or(err, a.checkReported(r, ag)); err == nil {
			used, err = addApart(used, r.Task.Resources)
		}
		if err != nil {
			return nil, fmt.Errorf("agent %q: task %.64q: %w", report.Agent.ID, r.Task.ID, err)
		}
		seen[r.Task.ID] = true
	}
	if err := a.admit(report.Agent.Resources, used); err != nil {
		return nil, fmt.Errorf("agent %q: %w", report.Agent.ID, err)
	}
	if i := a.ledger.Overdrawn.Overflows(a.ledger.Bundle(used).Scalars, 1); i >= 0 {
		return nil, fmt.Errorf("agent %q: %w: its tasks' use of %s would overflow", report.Agent.ID, ErrLimit, a.ledger.Names.Name(i))
	}
	return a.checkAgent(report.Agent, ag)
}

func (a *Allocator) checkReported(r ReportedTask, ag *agent) error {
	if err := cmp.Or(checkID("framework", r.Framework), r.Role.Validate(), r.Task.validate()); err != nil {
		return err
	}
	if !r.Started.IsZero() && !a.started {
		return fmt.Errorf("%w: its start needs the time; call Advance first", ErrInvalid)
	}
	if r.Task.Resources.IsEmpty() {
		return fmt.Errorf("%w: it has no resources", ErrInvalid)
	}
	if err := cmp.Or(checkID("request", cmp.Or(r.Task.Request, "-")), checkID("group", cmp.Or(r.Group, "-"))); err != nil {
		return err
	}
	if t := a.tasks[r.Task.ID]; t != nil && (t.agent != ag || t.binding != nil || t.frameworkID() != r.Framework || t.client.role != r.Role) {
		return fmt.Errorf("%w: it is %s on agent %q for framework %q in role %q", ErrExists, t.state(), t.agent.ID, t.frameworkID(), t.client.role)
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
func (a *Allocator) compare(ag *agent, report AgentReport) (missing []*task, known bool) {
	known = true
	reported := make(map[TaskID]bool, len(report.Tasks))
	for _, r := range report.Tasks {
		t := a.tasks[r.Task.ID]
		reported[r.Task.ID], known = true, known && t != nil && t.bundle.Resources.Equal(r.Task.Resources)
	}
	for t := range ag.tasks.All() {
		if t.binding == nil && !reported[t.id] {
			missing = append(missing, t)
		}
	}
	return missing, known
}

// adopt charges the reported tasks that are new or have changed. If there are
// any, the agent must have been cleared.
func (a *Allocator) adopt(ag *agent, reported []ReportedTask) {
	reported = slices.SortedFunc(slices.Values(reported), func(x, y ReportedTask) int { return cmp.Compare(x.Task.ID, y.Task.ID) })
	// All that have changed are discharged first, since one may have another's ports.
	reported = slices.DeleteFunc(reported, func(r ReportedTask) bool {
		t := a.tasks[r.Task.ID]
		if t == nil || t.bundle.Resources.Equal(r.Task.Resources) {
			return t != nil
		}
		a.ledger.Discharge(&ag.Agent, &t.client.Account, t.bundle)
		return false
	})
	for _, r := range reported {
		t := a.tasks[r.Task.ID]
		if t == nil {
			t = a.adoptTask(ag, r)
		}
		t.bundle = a.ledger.Bundle(r.Task.Resources)
		a.ledger.Impose(&ag.Agent, &t.client.Account, t.bundle)
	}
	a.freed(ag)
}

func (a *Allocator) adoptTask(ag *agent, reported ReportedTask) *task {
	f := a.knownFramework(reported.Framework)
	c := a.client(f, reported.Role)
	var r *request
	if reported.Task.Request != "" {
		r = f.request(reported.Task.Request)
	}
	t := a.newTask(&reported.Task)
	t.holding = holding{agent: ag, client: c, request: r, due: never}
	if !reported.Started.IsZero() {
		t.started = min(max(a.tickOf(reported.Started), -never/2), a.now)
		t.checkpoint = t.started
	}
	a.enlist(t)
	if reported.Group != "" {
		a.joinGroup(t, c.group(reported.Group))
	}
	if r != nil && r.job != nil {
		a.trimOffers(r)
	}
	a.ledger.Now.Shares.Grant(c.Now.Share)
	a.run(t)
	return t
}

// RaiseEpoch starts a higher epoch and rescinds every offer. A master calls it
// when it takes over, so that no ID that it makes was ever made before.
func (a *Allocator) RaiseEpoch(epoch uint64) error {
	if a.inHook {
		return ErrInHook
	}
	if epoch <= a.epoch {
		return fmt.Errorf("%w: epoch %d is not above %d", ErrInvalid, epoch, a.epoch)
	}
	a.epoch = epoch
	for a.offers.live > 0 {
		a.takeBack(a.offers.oldest(), CauseNewEpoch)
	}
	a.settle()
	return nil
}
