package cluster

import (
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/throttle"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/placement"
)

// EndsBy reports whether a task of a waiting accept is known to end by a time,
// if the hooks that it now waits for take as long as they may.
func (b *Binding) EndsBy(duration time.Duration, t timers.Time) bool {
	return duration > 0 && !slices.ContainsFunc(b.Waits, func(w *Wait) bool { return w.Timer.At().Add(duration) > t })
}

// Draining reports whether the agent is being drained. The receiver may be nil.
func (u *Restrictions) Draining() bool { return u != nil && u.DrainBy != timers.Never }

// LookAgain has the next round work out who must leave an agent.
func (st *State) LookAgain(ag *Agent) {
	st.Timers.Evictions.Set(&ag.Restrictions.Timer, ag, st.Now, ag.Seq)
}

// Evicting reports whether tasks have been, or are waiting to be, told to leave.
func (u *Restrictions) Evicting() bool {
	return u != nil && (len(u.Notices) > 0 || u.ThrottleTicket.Running())
}

// Restrictions is what keeps work off an agent that is not in full service.
type Restrictions struct {
	Taints  []Taint
	DrainBy timers.Time // never, unless it is being drained
	Window  *Window
	// Admitted says that the throttle has let eviction for its taints begin.
	Admitted      bool
	Notices       []*Notice
	InverseOffers map[FrameworkID]*InverseOffer

	inZone                          throttle.Taints[Agent]
	Timer, ThrottleTicket, AskTimer timers.Timer[Agent]
}

// A Taint is a taint on an agent, with the time from which tolerations count.
type Taint struct {
	placement.Taint
	Text  string
	Since timers.Time
	// Evicts says that, when the agent was last inspected, a task had yet to be given notice for it.
	Evicts bool
}

// Restrict returns the agent's restrictions, making empty ones if it has none.
func (ag *Agent) Restrict() *Restrictions {
	if ag.Restrictions == nil {
		ag.Restrictions = &Restrictions{DrainBy: timers.Never}
	}
	return ag.Restrictions
}

// Tolerations returns those of the offer's request, or else of its framework.
func (o *Offer) Tolerations() []placement.Toleration {
	if o.Request != nil {
		return o.Request.Tolerations
	}
	return o.Client.Framework.Spec.Tolerations
}

// Repels returns a taint that keeps new work off the agent: one that is not
// tolerated, or that would evict the work in the end.
func (u *Restrictions) Repels(tolerations []placement.Toleration) (taint string) {
	for _, t := range u.Taints {
		length, tolerated := placement.Tolerance(t.Taint, tolerations)
		if t.Effect == placement.NoSchedule && !tolerated || t.Effect == placement.NoExecute && length != Forever {
			return t.Text
		}
	}
	return ""
}

// Discourages reports whether other agents are to be tried first.
func (u *Restrictions) Discourages(tolerations []placement.Toleration) bool {
	return u != nil && slices.ContainsFunc(u.Taints, func(t Taint) bool {
		_, tolerated := placement.Tolerance(t.Taint, tolerations)
		return t.Effect == placement.PreferNoSchedule && !tolerated
	})
}

// ToleratedUntil returns when a task must leave for the agent's taints, or never.
func (u *Restrictions) ToleratedUntil(t *Task) timers.Time {
	until := timers.Never
	for _, mark := range u.Taints {
		if mark.Effect == placement.NoExecute {
			until = min(until, mark.toleratedUntil(t))
		}
	}
	return until
}

func (mark *Taint) toleratedUntil(t *Task) timers.Time {
	length, _ := placement.Tolerance(mark.Taint, t.Tolerations)
	return mark.Since.Add(length)
}

// ClosesAt returns from when a draining agent takes no work of some duration, which is 0 if
// unknown. Work must be known to end in time, and start before the drain's notices go out.
func (st *State) ClosesAt(ag *Agent, duration time.Duration) timers.Time {
	switch by := ag.Restrictions.DrainBy; {
	case duration <= 0:
		return 0
	case duration > st.Settings.Grace:
		return by - timers.Time(duration) + 1
	default:
		return by - timers.Time(st.Settings.Grace)
	}
}

// DrainsTooSoon reports whether a drain keeps work of some duration off an agent.
func (st *State) DrainsTooSoon(ag *Agent, duration time.Duration) bool {
	return ag.Restrictions.Draining() && st.ClosesAt(ag, duration) <= st.Now
}
