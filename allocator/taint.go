package allocator

import (
	"fmt"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// Taint marks an agent, and ends the offers and waiting accepts there that do not tolerate it.
// A taint with the same key and effect is replaced; setting the very same taint
// again keeps the time from which tolerations count.
func (a *Allocator) Taint(id resources.AgentID, mark placement.Taint) error {
	ag, err := a.agent(id)
	if err != nil {
		return err
	}
	if err := mark.Validate(); err != nil {
		return fmt.Errorf("agent %q: %w", id, err)
	}
	u, added := ag.Restrict(), cluster.Taint{Taint: mark, Text: mark.String(), Since: a.state.Now}
	if slices.ContainsFunc(u.Taints, func(t cluster.Taint) bool { return t.Text == added.Text }) {
		return nil
	}
	if mark.Effect == placement.NoExecute && len(u.Notices) == 0 {
		u.Admitted = false // that was for an earlier taint, which may stand for good
	}
	u.Taints = append(slices.DeleteFunc(u.Taints, func(t cluster.Taint) bool { return t.Key == mark.Key && t.Effect == mark.Effect }), added)
	a.retainted(ag)
	a.rescindIf(ag, CauseTaint, func(o *cluster.Offer) bool { return u.Repels(o.Tolerations()) != "" })
	a.rejectIf(ag, CauseTaint, func(t *cluster.Task) bool { return u.Repels(t.Tolerations) != "" })
	a.settle()
	return nil
}

// Untaint removes an agent's taints with that key, if it has any. The next round
// withdraws the notices that they caused.
func (a *Allocator) Untaint(id resources.AgentID, key string) error {
	ag, err := a.agent(id)
	if err != nil || ag.Restrictions == nil {
		return err
	}
	ag.Restrictions.Taints = slices.DeleteFunc(ag.Restrictions.Taints, func(t cluster.Taint) bool { return t.Key == key })
	a.retainted(ag)
	return nil
}

func (a *Allocator) retainted(ag *cluster.Agent) {
	a.state.CountInZone(ag)
	a.state.LookAgain(ag)
	a.state.Reshaped(ag)
}

// dropRestrictions forgets the restrictions of an agent whose tasks have gone.
func (a *Allocator) dropRestrictions(ag *cluster.Agent) {
	u := ag.Restrictions
	if u == nil {
		return
	}
	a.dropInverseOffers(ag, CauseAgentRemoved)
	a.state.Timers.Evictions.Stop(&u.Timer)
	for _, n := range u.Notices {
		n.Agent = nil
		for w := range n.Warnings.All() {
			if !w.Task.Doomed() {
				a.liftOrder(w, ag)
			}
		}
	}
}
