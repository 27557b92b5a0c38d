package allocator

import (
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/resources"
)

// Drain empties agents by a time. They take only tasks that are known to end by
// then, and what is still running gets a strict notice [Config.Grace] before it,
// whatever its protection or a hook says. They stay closed until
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
	if !a.started {
		return nil, fmt.Errorf("%w: a drain needs the time; call Advance first", ErrInvalid)
	}
	deadline := min(max(a.tickOf(by), 0), never-1)
	for _, ag := range agents {
		if u := ag.maintained(); u.drainBy != deadline {
			u.drainBy = deadline
			a.lookAgain(ag)
			a.reshaped(ag)
			a.rescindIf(ag, CauseDrain, func(o *offer) bool { return o.due > deadline })
			a.rejectIf(ag, CauseDrain, func(t *task) bool { return !t.binding.endsBy(t.duration, deadline) })
		}
		for t := range ag.tasks.All() {
			remaining = append(remaining, t.id)
		}
	}
	a.settle()
	slices.Sort(remaining)
	return slices.Compact(remaining), nil
}

// CancelDrain puts agents back in service. The next round withdraws the notices.
func (a *Allocator) CancelDrain(ids ...resources.AgentID) error {
	agents, err := a.agentList(ids)
	for _, ag := range agents {
		if ag.upkeep.draining() {
			ag.upkeep.drainBy = never
			a.lookAgain(ag)
			a.reshaped(ag)
		}
	}
	return err
}

func (a *Allocator) agentList(ids []resources.AgentID) (agents []*agent, err error) {
	if a.inHook {
		return nil, ErrInHook
	}
	agents = make([]*agent, len(ids))
	for i, id := range ids {
		agents[i], err = a.agent(id)
		if err != nil {
			return nil, err
		}
	}
	return agents, nil
}

// endsBy reports whether a task of a waiting accept is known to end by a time,
// if the hooks that it now waits for take as long as they may.
func (b *binding) endsBy(duration time.Duration, t tick) bool {
	return duration > 0 && !slices.ContainsFunc(b.waits, func(w *wait) bool { return w.timer.At().Add(duration) > t })
}

func (u *upkeep) draining() bool { return u != nil && u.drainBy != never }
