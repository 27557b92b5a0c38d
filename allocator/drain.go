package allocator

import (
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/resources"
)

// Drain empties agents by a time. Until its notices go out, they take only tasks that are
// known to end by then. What is still running gets a strict notice [Config.Grace] before it,
// whatever its protection or a hook says. The tasks of a request that sets
// MinAvailable begin to move at once, as that allows. The agents stay closed until
// [Allocator.CancelDrain]. It returns the tasks that remain, in the order of
// their IDs, and may be repeated to see them again or to move the time.
func (a *Allocator) Drain(ids []resources.AgentID, by time.Time) (remaining []TaskID, err error) {
	agents, err := a.agentList(ids)
	if err != nil {
		return nil, err
	}
	if by.IsZero() {
		return nil, fmt.Errorf("%w: the time of the drain is not set", ErrInvalid)
	}
	if !a.state.Started {
		return nil, fmt.Errorf("%w: a drain needs the time; call Advance first", ErrInvalid)
	}
	deadline := min(max(a.state.TickOf(by), 0), timers.Never-1)
	for _, ag := range agents {
		if u := ag.Restrict(); u.DrainBy != deadline {
			u.DrainBy = deadline
			a.state.LookAgain(ag)
			a.state.Reshaped(ag)
			a.refileMoves(ag)
			a.rescindIf(ag, CauseDrain, func(o *cluster.Offer) bool { return o.Due > deadline })
			a.rejectIf(ag, CauseDrain, func(t *cluster.Task) bool { return !t.Binding.EndsBy(t.Duration, deadline) })
		}
		for t := range ag.Tasks.All() {
			remaining = append(remaining, TaskID(t.ID))
		}
	}
	a.settle()
	slices.Sort(remaining)
	return slices.Compact(remaining), nil
}

// CancelDrain puts agents back in service. The next round withdraws the notices.
func (a *Allocator) CancelDrain(ids ...resources.AgentID) error {
	agents, err := a.agentList(ids)
	if err != nil {
		return err
	}
	for _, ag := range agents {
		if ag.Restrictions.Draining() {
			ag.Restrictions.DrainBy = timers.Never
			a.state.LookAgain(ag)
			a.state.Reshaped(ag)
			a.refileMoves(ag)
		}
	}
	a.settle()
	return nil
}

func (a *Allocator) agentList(ids []resources.AgentID) (agents []*cluster.Agent, err error) {
	if a.inHook {
		return nil, ErrInHook
	}
	agents = make([]*cluster.Agent, len(ids))
	for i, id := range ids {
		agents[i], err = a.agent(id)
		if err != nil {
			return nil, err
		}
	}
	return agents, nil
}
