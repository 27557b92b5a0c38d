package allocator

import (
	"fmt"
	"slices"

	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// upkeep is what keeps work off an agent that is not in full service.
type upkeep struct {
	taints  []taint
	drainBy tick // never, unless it is being drained
	window  *Window
	// admitted says that the throttle has let eviction for its taints begin.
	admitted  bool
	notices   []*notice
	inquiries map[FrameworkID]*inquiry

	counted                 bool // as tainted, in its zone
	timer, ticket, askTimer timers.Timer[agent]
}

type taint struct {
	placement.Taint
	text  string
	since tick
}

func (ag *agent) maintained() *upkeep {
	if ag.upkeep == nil {
		ag.upkeep = &upkeep{drainBy: never}
	}
	return ag.upkeep
}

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
	u, added := ag.maintained(), taint{mark, mark.String(), a.now}
	if slices.ContainsFunc(u.taints, func(t taint) bool { return t.text == added.text }) {
		return nil
	}
	u.taints = append(slices.DeleteFunc(u.taints, func(t taint) bool { return t.Key == mark.Key && t.Effect == mark.Effect }), added)
	a.retainted(ag)
	a.rescindIf(ag, CauseTaint, func(o *offer) bool { return u.repels(o.tolerations()).stands() })
	a.rejectIf(ag, CauseTaint, func(t *task) bool { return u.repels(t.tolerations).stands() })
	a.settle()
	return nil
}

// Untaint removes an agent's taints with that key, if it has any. The next round
// withdraws the notices that they caused.
func (a *Allocator) Untaint(id resources.AgentID, key string) error {
	ag, err := a.agent(id)
	if err != nil || ag.upkeep == nil {
		return err
	}
	ag.upkeep.taints = slices.DeleteFunc(ag.upkeep.taints, func(t taint) bool { return t.Key == key })
	a.retainted(ag)
	return nil
}

func (a *Allocator) retainted(ag *agent) {
	a.countInZone(ag)
	a.lookAgain(ag)
	a.reshaped(ag)
}

func (o *offer) tolerations() []placement.Toleration {
	if o.request != nil {
		return o.request.tolerations
	}
	return o.client.framework.spec.Tolerations
}

// repels returns a taint that keeps new work off the agent: one that is not
// tolerated, or that would evict the work in the end.
func (u *upkeep) repels(tolerations []placement.Toleration) barrier {
	for _, t := range u.taints {
		length, tolerated := placement.Tolerance(t.Taint, tolerations)
		if t.Effect == placement.NoSchedule && !tolerated || t.Effect == placement.NoExecute && length != forever {
			return barrier{ReasonTaint, t.text}
		}
	}
	return barrier{}
}

// discourages reports whether other agents are to be tried first.
func (u *upkeep) discourages(tolerations []placement.Toleration) bool {
	return u != nil && slices.ContainsFunc(u.taints, func(t taint) bool {
		_, tolerated := placement.Tolerance(t.Taint, tolerations)
		return t.Effect == placement.PreferNoSchedule && !tolerated
	})
}

// toleratedUntil returns when a task must leave for the agent's taints, or never.
func (u *upkeep) toleratedUntil(t *task) tick {
	until := never
	for _, mark := range u.taints {
		if mark.Effect == placement.NoExecute {
			length, _ := placement.Tolerance(mark.Taint, t.tolerations)
			until = min(until, mark.since.Add(length))
		}
	}
	return until
}

// dropUpkeep forgets the upkeep of an agent whose tasks have gone.
func (a *Allocator) dropUpkeep(ag *agent) {
	u := ag.upkeep
	if u == nil {
		return
	}
	a.dropInquiries(ag, CauseAgentRemoved)
	a.timers.evictions.Stop(&u.timer)
	for _, n := range u.notices {
		n.agent = nil
		for w := range n.warnings.All() {
			if !w.task.doomed() {
				a.pardon(w, ag)
			}
		}
	}
}
