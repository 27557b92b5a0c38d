package allocator

import (
	"fmt"

	"github.com/tender/tender/resources"
)

// Release frees a task's resources. The task counts as [Evicted] if it was under
// notice or killed, or its group has lost a member, and otherwise as [Finished].
// A repeat frees nothing, and returns [ErrNotFound]. Releasing a task that is
// still starting rejects its accept.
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
	if t.leaving || t.doomed() {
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
