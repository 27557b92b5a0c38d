package allocator

import (
	"fmt"

	"github.com/tender/tender/allocator/internal/cluster"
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
// finishes while under notice, or has [Failed].
func (a *Allocator) ReleaseAs(id TaskID, outcome Outcome) error {
	t, err := a.task(id)
	if err != nil {
		return err
	}
	if err := outcome.validate(); err != nil {
		return fmt.Errorf("task %q: %w", id, err)
	}
	a.end(t, outcome)
	return nil
}

func (o Outcome) validate() error {
	if o != Finished && o != Evicted && o != Failed {
		return fmt.Errorf("%w: outcome %.32q is not finished, evicted or failed", ErrInvalid, o)
	}
	return nil
}

func usualOutcome(t *cluster.Task) Outcome {
	if t.Leaving || t.Doomed() {
		return Evicted
	}
	return Finished
}

func (a *Allocator) end(t *cluster.Task, outcome Outcome) {
	recyclable := a.state.Recyclable(t)
	if t.Binding != nil {
		a.reject(t.Binding, refusal{cause: CauseTaskReleased})
	} else {
		a.release(t, outcome)
	}
	a.settle()
	if recyclable {
		a.state.Recycle(t)
	}
}

func (a *Allocator) release(t *cluster.Task, outcome Outcome) { a.releaseFor(t, outcome, "") }

// releaseFor is release for a task that did not end by itself, or on notice.
func (a *Allocator) releaseFor(t *cluster.Task, outcome Outcome, cause Cause) {
	if outcome != Outcome(cluster.Rejected) {
		a.recordEnd(t, outcome, cause)
	}
	t.SetServing(false)
	ag, freedFor, doomed := t.Agent, a.state.DropVictim(t), t.Doomed()
	a.state.Unwarn(t.Negotiable, cluster.Gone)
	a.state.Unwarn(t.Strict, cluster.Gone)
	t.Killed = ""
	t.NoteLeaving()
	a.state.StopClocks(t)
	if outcome == Finished && !doomed {
		a.state.RecordRun(t)
	}
	group := t.Group
	a.state.LeaveGroup(t, cluster.Outcome(outcome))
	if r := t.Request; r != nil && r.Job != nil && r.Job.Elastic() && group != nil && group.Broken {
		a.rescindGang(r.Job, CauseGangBroken) // offers of surplus must not become a new minimum
	}
	a.state.Ledger.Discharge(&ag.Agent, &t.Client.Account, t.Bundle)
	if outcome != Outcome(cluster.Rejected) {
		a.fit.Packers.Ended(t)
	}
	a.unfileTask(t, outcome, doomed)
	if outcome != Evicted {
		a.state.Note(cluster.GroundsChanged)
	}
	if ag.Restrictions.Evicting() && (outcome == Finished || outcome == Failed) {
		a.state.LookAgain(ag)
	}
	if ag.Claims != nil {
		a.state.Credit(ag, freedFor)
	}
	a.state.Reopen(ag)
	a.prune(t.Client)
}

func (a *Allocator) unfileTask(t *cluster.Task, outcome Outcome, doomed bool) {
	a.state.UnfileTask(t)
	if r := t.Request; r != nil {
		if r.Job != nil {
			a.state.Settle(t, cluster.Outcome(outcome), doomed)
			a.state.Dwindled(r.Job)
		}
		if a.state.Recount(r); r.Job != nil && r.Job.Offered > 0 {
			a.trimOffers(r)
		}
	}
}

// Shrink frees part of a running task's resources. Freeing all releases it. Of a
// scalar that devices back it must keep part of one or whole ones; [Allocator.Task] tells which.
func (a *Allocator) Shrink(id TaskID, by resources.Resources) error {
	t, err := a.runningTask(id)
	if err != nil {
		return err
	}
	rest, err := t.Bundle.Resources.Sub(by)
	if err == nil {
		err = checkShrunk(t, rest)
	}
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
	t.Bundle = a.state.Ledger.Bundle(rest).WithDevices(keptDevices(t, rest))
	a.state.Ledger.Impose(&t.Agent.Agent, &t.Client.Account, t.Bundle)
	a.seatTasks(t.Agent)
	if v != nil {
		a.state.ExpectToLeave(t, v, 1)
		a.state.Credit(t.Agent, v.Claim)
	}
	a.state.Edited(t.Agent)
	a.state.Note(cluster.GroundsChanged)
	a.state.Freed(t.Agent)
	return nil
}
