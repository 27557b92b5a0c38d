package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
)

// An order is why a task must leave its agent, and by when.
type order struct {
	cause    cluster.Cause
	deadline timers.Time
}

// inspections is what one round remembers of the agents that it has inspected.
type inspections struct {
	done map[*cluster.Agent]bool
	// ordered holds deadlines by which all of a group's tasks are known to have been told
	// to leave. It saves each agent of a gang from telling them all again.
	ordered map[*cluster.Group]timers.Time
}

// noticeEvictions sends and withdraws the strict notices of taints and drains.
func (a *Allocator) noticeEvictions() {
	a.stopShortGangs()
	in := inspections{map[*cluster.Agent]bool{}, map[*cluster.Group]timers.Time{}}
	a.inspectDue(in)
	for ag := range a.state.Throttle.Admit(a.state.Now) {
		ag.Restrictions.Admitted = true
		a.inspect(ag, in)
	}
	a.rollDrains()
	a.inspectDue(in)
}

func (a *Allocator) inspectDue(in inspections) {
	for ag := range a.state.Timers.Evictions.Due(a.state.Now) {
		a.inspect(ag, in)
	}
}

// inspect brings an agent's strict notices up to date, and sets its timer for
// when they next change.
func (a *Allocator) inspect(ag *cluster.Agent, in inspections) {
	u := ag.Restrictions
	next, throttled := timers.Never, timers.Never
	orders, groups := map[*cluster.Task]order{}, map[*cluster.Group]order{}
	var leaving, shrunk []*cluster.Task
	for t := range ag.Tasks.All() {
		if t.Binding != nil || t.Killed != "" {
			continue
		}
		until := u.ToleratedUntil(t)
		if until > a.state.Now {
			next = min(next, until)
		} else if !u.Admitted && !a.state.Settings.Unthrottled {
			throttled, until = min(throttled, until), timers.Never
		}
		o := a.orderFor(t, until <= a.state.Now)
		if by, known := in.ordered[t.Group]; known && by <= o.deadline && len(u.Notices) == 0 {
			continue
		}
		switch {
		case o.deadline == timers.Never:
		case t.Elastic():
			shrunk = append(shrunk, t)
			if earlier, listed := orders[t]; !listed {
				orders[t], leaving = o, append(leaving, t)
			} else if o.deadline < earlier.deadline {
				orders[t] = o
			}
		default:
			leaving = spread(t, o, orders, groups, leaving)
		}
	}
	here, elsewhere := breakers(shrunk, orders)
	for _, t := range here {
		leaving = spread(t, orders[t], orders, groups, leaving)
	}
	if len(u.Notices) > 0 {
		clear(in.ordered) // it may lift or put off the orders that it gave
	}
	// Two agents may each have the breaker of a gang on the other, and must not call on each other for ever.
	if changed := a.serveOrders(ag, leaving, orders); changed || !in.done[ag] {
		for _, t := range elsewhere {
			a.state.LookAgain(t.Agent)
		}
	}
	in.done[ag] = true
	for g, o := range groups {
		in.ordered[g] = o.deadline
	}
	a.state.FindEvictingTaints(ag)
	a.inspectAgainAt(ag, next, throttled)
}

// inspectAgainAt sets an agent's timer, and has it wait for the throttle from a time. Either may be never.
func (a *Allocator) inspectAgainAt(ag *cluster.Agent, next, throttled timers.Time) {
	u := ag.Restrictions
	if u.Draining() && a.drainNoticeAt(u) > a.state.Now {
		next = min(next, a.drainNoticeAt(u))
	}
	a.state.Timers.Evictions.Set(&u.Timer, ag, next, ag.Seq)
	if throttled == timers.Never {
		a.state.Throttle.Cancel(ag.Zone, &u.ThrottleTicket)
	} else {
		a.state.Throttle.Wait(ag.Zone, &u.ThrottleTicket, ag, throttled, ag.Seq)
	}
}

func (a *Allocator) drainNoticeAt(u *cluster.Restrictions) timers.Time {
	return u.DrainBy - timers.Time(a.state.Settings.Grace)
}

// orderFor returns the earlier of a task's reasons to leave, or a deadline of never.
func (a *Allocator) orderFor(t *cluster.Task, tainted bool) order {
	o := order{deadline: timers.Never}
	if tainted {
		o = order{cluster.CauseTaint, a.state.Now.Add(a.state.Settings.Grace)}
		if w := t.Strict; w != nil && w.Notice.Cause == cluster.CauseTaint {
			o.deadline = w.Deadline
		}
	}
	if u := t.Agent.Restrictions; u.Draining() && a.drainNoticeAt(u) <= a.state.Now && u.DrainBy <= o.deadline {
		o = order{cluster.CauseDrain, u.DrainBy}
		if w := t.Strict; u.DrainBy < a.state.Now && (w == nil || w.Deadline != u.DrainBy) {
			o.deadline = a.state.Now
		}
	}
	if m := t.Move; m != nil && m.Ordered && m.By < o.deadline {
		o = order{cluster.CauseDrain, m.By}
	}
	return o
}

// spread gives an order to a task and its group, unless they have an earlier one.
func spread(t *cluster.Task, o order, orders map[*cluster.Task]order, groups map[*cluster.Group]order, leaving []*cluster.Task) []*cluster.Task {
	if g := t.Group; g != nil {
		if earlier, ok := groups[g]; ok && earlier.deadline <= o.deadline {
			return leaving
		}
		groups[g] = o
	}
	for _, mate := range t.WithGroup() {
		earlier, listed := orders[mate]
		if !listed && mate.Killed == "" && mate.Binding == nil {
			leaving = append(leaving, mate)
		}
		if !listed || o.deadline < earlier.deadline {
			orders[mate] = o
		}
	}
	return leaving
}

// serveOrders reports whether it gave, moved or lifted any task's deadline.
func (a *Allocator) serveOrders(ag *cluster.Agent, leaving []*cluster.Task, orders map[*cluster.Task]order) (changed bool) {
	for _, n := range ag.Restrictions.Notices {
		for w := range n.Warnings.All() {
			if _, stands := orders[w.Task]; !stands && !w.Task.Doomed() {
				a.liftOrder(w, ag)
				changed = true
			}
		}
	}
	for _, t := range leaving {
		o := orders[t]
		// Another agent of its group may have given it an order already.
		if w := t.Strict; w == nil || w.Notice.Agent == ag || o.deadline < w.Deadline {
			changed = changed || w == nil || o.deadline != w.Deadline
			a.state.Warn(t, a.strictNotice(ag, t.Client.Framework, o.cause), o.deadline)
			a.state.Note(cluster.VictimsChanged) // a claim may now wait for it
			a.state.WatchAge(t)
		}
	}
	return changed
}

// liftOrder lifts an agent's order to a task, whose own agent may then give one.
func (a *Allocator) liftOrder(w *cluster.Warning, by *cluster.Agent) {
	a.state.Unwarn(w, cluster.Spared)
	if w.Task.Elastic() && w.Task.Agent == by {
		a.reconsiderGroup(w.Task.Group, by)
	}
	if v := w.Task.Victim; v != nil && v.Awaited && !a.reclaim.NearlyDone(w.Task) {
		a.state.EndClaim(v.Claim)
	}
	if own := w.Task.Agent; own != by && own.Restrictions != nil {
		a.state.LookAgain(own)
	}
}

func (a *Allocator) strictNotice(ag *cluster.Agent, f *cluster.Framework, cause cluster.Cause) *cluster.Notice {
	u := ag.Restrictions
	if i := slices.IndexFunc(u.Notices, func(n *cluster.Notice) bool { return n.Framework == f && n.Cause == cause }); i >= 0 {
		return u.Notices[i]
	}
	n := a.state.NewNotice(f, cause)
	n.Strict, n.Agent, u.Notices = true, ag, append(u.Notices, n)
	return n
}
