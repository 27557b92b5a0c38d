package allocator

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/resources"
)

type task struct {
	holding
	id          TaskID
	seq         uint64
	priority    int
	protected   bool
	labels      placement.Attributes
	tolerations []placement.Toleration
	duration    time.Duration // 0 if unknown
	group       *group

	started, checkpoint tick
	save, restore       time.Duration

	binding *binding // while it is starting
	// claimed and ordered are its places in a negotiable and in a strict notice.
	claimed, ordered *warning
	killed           Cause

	leaving            bool // it is under notice or killed
	shield             roletree.Coverage
	dueTimer, ageTimer *timers.Timer[task]

	onAgent, ofClient, forRequest, inGroup, amongProtected list.Link[task]
}

// The other ways in which a task ends. Neither counts against its request.
const (
	lost     Outcome = "lost"
	rejected Outcome = "rejected"
)

// newTask returns a task that has no resources yet, and inherits from a request
// that may be nil.
func (a *Allocator) newTask(spec *Task, f *framework, r *request) *task {
	t := &task{
		id: spec.ID, seq: a.nextSeq(), priority: spec.Priority, protected: spec.Protected, labels: spec.Labels,
		tolerations: f.spec.Tolerations, duration: spec.Duration, started: a.now, checkpoint: a.now, save: forever,
	}
	if r != nil && r.job != nil {
		t.priority, t.duration = cmp.Or(t.priority, r.spec.Priority), cmp.Or(t.duration, r.hints.duration)
		t.protected, t.tolerations = t.protected || r.spec.Protected, r.tolerations
		if t.labels.IsEmpty() {
			t.labels = r.spec.Labels
		}
	}
	if len(spec.Tolerations) > 0 {
		t.tolerations = slices.Concat(spec.Tolerations, t.tolerations)
	}
	if a.settings.ignoreHints {
		t.duration = 0
	}
	return t
}

// enlist files a task whose resources have been charged.
func (a *Allocator) enlist(t *task) {
	a.tasks[t.id] = t
	t.agent.tasks.Push(&t.onAgent, t)
	t.client.tasks.Push(&t.ofClient, t)
	if t.protected {
		a.protected.Push(&t.amongProtected, t)
	}
	a.inhabit(t.agent, t.request, t.labels, 1)
	if r := t.request; r != nil {
		r.tasks.Push(&t.forRequest, t)
		a.recount(r)
	}
}

// run starts the clocks of a task that is running.
func (a *Allocator) run(t *task) {
	if t.duration > 0 {
		a.setDue(t, t.started.Add(t.duration))
	}
	a.watchAge(t)
	if t.agent.upkeep != nil {
		a.lookAgain(t.agent)
		a.inquire(t.agent, t.client.framework)
	}
	a.news.changed = true
}

// watchAge wakes reclaim when time alone makes a task easier to take: when it
// has run for the minimum time, and when it is nearly done.
func (a *Allocator) watchAge(t *task) {
	if !a.settings.reclaim.Enabled {
		return
	}
	next := never
	if grown := t.started.Add(a.settings.reclaim.MinRuntime); grown > a.now {
		next = grown
	}
	if t.due != never && t.due > a.now.Add(a.settings.reclaimGrace) {
		next = min(next, t.due-tick(a.settings.reclaimGrace))
	}
	if t.ageTimer == nil && next != never {
		t.ageTimer = new(timers.Timer[task])
	}
	if t.ageTimer != nil {
		a.timers.aging.Set(t.ageTimer, t, next, t.seq)
	}
}

func (a *Allocator) setDue(t *task, due tick) {
	if t.due == due {
		return
	}
	switch {
	case t.due == never:
		t.agent.dated++
	case due == never:
		t.agent.dated--
	}
	if t.due, a.news.replan, a.news.changed = due, true, true; t.dueTimer == nil {
		t.dueTimer = new(timers.Timer[task])
	}
	a.timers.dated.Set(t.dueTimer, t, due, t.seq)
	a.watchAge(t)
}

// outliveHints stops expecting the tasks that should have ended by now.
func (a *Allocator) outliveHints() {
	for t := range a.timers.dated.Due(a.now) {
		a.setDue(t, never)
		if v := t.victim; v != nil && v.awaited {
			a.endClaim(v.claim)
		}
		a.news.changed = true
	}
}

// Release frees a task's resources. The task counts as [Evicted] if it was under
// notice or killed, and otherwise as [Finished]. A repeat frees nothing, and
// returns [ErrNotFound]. Releasing a task that is still starting rejects its accept.
func (a *Allocator) Release(id TaskID) error {
	t, err := a.task(id)
	if err != nil {
		return err
	}
	a.end(t, t.usualOutcome())
	return nil
}

// ReleaseAs is [Allocator.Release] with the outcome stated, as for a task that
// finishes while under notice.
func (a *Allocator) ReleaseAs(id TaskID, outcome Outcome) error {
	t, err := a.task(id)
	if err != nil {
		return err
	}
	if outcome != Finished && outcome != Evicted {
		return fmt.Errorf("task %q: %w: outcome %.32q is neither finished nor evicted", id, ErrInvalid, outcome)
	}
	a.end(t, outcome)
	return nil
}

func (t *task) usualOutcome() Outcome {
	if t.leaving {
		return Evicted
	}
	return Finished
}

func (a *Allocator) end(t *task, outcome Outcome) {
	if t.binding != nil {
		a.reject(t.binding, refusal{cause: CauseTaskReleased})
	} else {
		a.release(t, outcome)
	}
	a.settle()
}

func (a *Allocator) release(t *task, outcome Outcome) {
	ag, freedFor := t.agent, a.dropVictim(t)
	a.unwarn(t.claimed, gone)
	a.unwarn(t.ordered, gone)
	t.killed = ""
	t.noteLeaving()
	a.setDue(t, never)
	if t.ageTimer != nil {
		a.timers.aging.Stop(t.ageTimer)
	}
	a.leaveGroup(t, outcome)
	a.ledger.Discharge(&ag.Agent, &t.client.Account, t.bundle)
	a.delist(t, outcome)
	if outcome == Evicted {
		a.counters.TasksEvicted++
	} else {
		a.news.rejudge = true
	}
	if ag.upkeep.evicting() && outcome == Finished {
		a.lookAgain(ag)
	}
	if ag.outlook != nil {
		a.credit(ag, freedFor)
	}
	a.reopen(ag)
	a.prune(t.client)
}

func (a *Allocator) delist(t *task, outcome Outcome) {
	delete(a.tasks, t.id)
	t.agent.tasks.Remove(&t.onAgent)
	t.client.tasks.Remove(&t.ofClient)
	a.protected.Remove(&t.amongProtected)
	a.inhabit(t.agent, t.request, t.labels, -1)
	if r := t.request; r != nil {
		if r.tasks.Remove(&t.forRequest); outcome == Finished && r.job != nil {
			r.finished++
		}
		if a.recount(r); r.job != nil && r.job.offered > 0 {
			a.trimOffers(r)
		}
	}
}

// Shrink frees part of a running task's resources. Freeing all releases it.
func (a *Allocator) Shrink(id TaskID, by resources.Resources) error {
	t, err := a.runningTask(id)
	if err != nil {
		return err
	}
	rest, err := t.bundle.Resources.Sub(by)
	if err != nil {
		return fmt.Errorf("task %q: %w", id, err)
	}
	if rest.IsEmpty() {
		a.end(t, t.usualOutcome())
		return nil
	}
	v := t.victim
	if v != nil {
		a.expect(t, v, -1)
	}
	a.ledger.Discharge(&t.agent.Agent, &t.client.Account, t.bundle)
	t.bundle = a.ledger.Bundle(rest)
	a.ledger.Impose(&t.agent.Agent, &t.client.Account, t.bundle)
	if v != nil {
		a.expect(t, v, 1)
		a.credit(t.agent, v.claim)
	}
	a.news.rejudge = true
	a.freed(t.agent)
	return nil
}

// UpdateTask records what a framework reports about a running task.
func (a *Allocator) UpdateTask(update TaskUpdate) error {
	t, err := a.runningTask(update.ID)
	if err != nil {
		return err
	}
	if err := validateTolerations(update.Tolerations); err != nil {
		return fmt.Errorf("task %q: %w", t.id, err)
	}
	if !update.Checkpoint.IsZero() && a.started {
		t.checkpoint = max(t.checkpoint, min(a.tickOf(update.Checkpoint), a.now))
	}
	t.save, t.restore = update.Save.Or(t.save), update.Restore.Or(t.restore)
	if update.Tolerations != nil {
		if t.tolerations = slices.Clone(update.Tolerations); t.agent.upkeep != nil {
			a.lookAgain(t.agent)
		}
	}
	return nil
}

// task is the first step of every call about a task.
func (a *Allocator) task(id TaskID) (*task, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	if t := a.tasks[id]; t != nil {
		return t, nil
	}
	return nil, notFound("task", id)
}

func (a *Allocator) runningTask(id TaskID) (*task, error) {
	t, err := a.task(id)
	if err == nil && t.binding != nil {
		return nil, fmt.Errorf("%w: task %q has not been launched yet", ErrInvalid, id)
	}
	return t, err
}

// noteLeaving follows a change in whether a task is under notice or killed.
func (t *task) noteLeaving() {
	switch leaving := t.claimed != nil || t.ordered != nil || t.killed != ""; {
	case leaving && !t.leaving:
		t.client.framework.leaving++
	case !leaving && t.leaving:
		t.client.framework.leaving--
	default:
		return
	}
	t.leaving = !t.leaving
}

func (t *task) frameworkID() FrameworkID { return t.client.framework.spec.ID }

func byTaskSeq(x, y *task) int { return cmp.Compare(x.seq, y.seq) }
