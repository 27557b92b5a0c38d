package allocator

import (
	"fmt"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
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
	a.end(t, usualOutcome(t))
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

func usualOutcome(t *cluster.Task) Outcome {
	if t.Leaving || t.Doomed() {
		return Evicted
	}
	return Finished
}

func (a *Allocator) end(t *cluster.Task, outcome Outcome) {
	if t.Binding != nil {
		a.reject(t.Binding, refusal{cause: CauseTaskReleased})
	} else {
		a.release(t, outcome)
	}
	a.settle()
}

func (a *Allocator) release(t *cluster.Task, outcome Outcome) {
	ag, freedFor := t.Agent, a.state.DropVictim(t)
	a.state.Unwarn(t.Negotiable, cluster.Gone)
	a.state.Unwarn(t.Strict, cluster.Gone)
	t.Killed = ""
	t.NoteLeaving()
	a.state.SetDue(t, timers.Never)
	if t.AgeTimer != nil {
		a.state.Timers.Aging.Stop(t.AgeTimer)
	}
	a.state.LeaveGroup(t, cluster.Outcome(outcome))
	a.state.Ledger.Discharge(&ag.Agent, &t.Client.Account, t.Bundle)
	a.unfileTask(t, outcome)
	if outcome == Evicted {
		a.counters.TasksEvicted++
	} else {
		a.state.Note(cluster.GroundsChanged)
	}
	if ag.Restrictions.Evicting() && outcome == Finished {
		a.state.LookAgain(ag)
	}
	if ag.Claims != nil {
		a.state.Credit(ag, freedFor)
	}
	a.state.Reopen(ag)
	a.prune(t.Client)
}

func (a *Allocator) unfileTask(t *cluster.Task, outcome Outcome) {
	delete(a.state.Tasks, t.ID)
	t.Agent.Tasks.Remove(&t.OnAgent)
	t.Client.Tasks.Remove(&t.OfClient)
	a.state.ProtectedTasks.Remove(&t.AmongProtected)
	a.state.AddNeighbor(t.Agent, t.Request, t.Labels, -1)
	if r := t.Request; r != nil {
		if r.Tasks.Remove(&t.ForRequest); outcome == Finished && r.Job != nil {
			r.Finished++
		}
		if a.state.Recount(r); r.Job != nil && r.Job.Offered > 0 {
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
	rest, err := t.Bundle.Resources.Sub(by)
	if err != nil {
		return fmt.Errorf("task %q: %w", id, err)
	}
	if rest.IsEmpty() {
		a.end(t, usualOutcome(t))
		return nil
	}
	v := t.Victim
	if v != nil {
		a.state.ExpectToLeave(t, v, -1)
	}
	a.state.Ledger.Discharge(&t.Agent.Agent, &t.Client.Account, t.Bundle)
	t.Bundle = a.state.Ledger.Bundle(rest)
	a.state.Ledger.Impose(&t.Agent.Agent, &t.Client.Account, t.Bundle)
	if v != nil {
		a.state.ExpectToLeave(t, v, 1)
		a.state.Credit(t.Agent, v.Claim)
	}
	a.state.Note(cluster.GroundsChanged)
	a.state.Freed(t.Agent)
	return nil
}
