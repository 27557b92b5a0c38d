package allocator

import "slices"

// An order is why a task must leave its agent, and by when.
type order struct {
	cause    Cause
	deadline tick
}

// lookAgain has the next round work out who must leave an agent.
func (a *Allocator) lookAgain(ag *agent) {
	a.timers.evictions.Set(&ag.upkeep.timer, ag, a.now, ag.seq)
}

// evicting reports whether tasks have been, or are waiting to be, told to leave.
func (u *upkeep) evicting() bool { return u != nil && (len(u.notices) > 0 || u.ticket.Running()) }

// noticeEvictions sends and withdraws the strict notices of taints and drains.
func (a *Allocator) noticeEvictions() {
	for ag := range a.timers.evictions.Due(a.now) {
		a.inspect(ag)
	}
	for ag := range a.throttle.Admit(a.now) {
		ag.upkeep.admitted = true
		a.inspect(ag)
	}
}

// inspect brings an agent's strict notices up to date, and sets its timer for
// when they next change.
func (a *Allocator) inspect(ag *agent) {
	u := ag.upkeep
	next, throttled := never, never
	if u.draining() && a.drainNoticeAt(u) > a.now {
		next = a.drainNoticeAt(u)
	}
	orders, groups := map[*task]order{}, map[*group]order{}
	var leaving []*task
	for t := range ag.tasks.All() {
		if t.binding != nil || t.killed != "" {
			continue
		}
		until := u.toleratedUntil(t)
		if until > a.now {
			next = min(next, until)
		} else if !u.admitted && !a.settings.unthrottled {
			throttled, until = min(throttled, until), never
		}
		if o := a.orderFor(t, until <= a.now); o.deadline != never {
			leaving = spread(t, o, orders, groups, leaving)
		}
	}
	a.serveOrders(ag, leaving, orders)
	a.timers.evictions.Set(&u.timer, ag, next, ag.seq)
	if throttled == never {
		a.throttle.Cancel(ag.zone, &u.ticket)
	} else {
		a.throttle.Wait(ag.zone, &u.ticket, ag, throttled, ag.seq)
	}
}

func (a *Allocator) drainNoticeAt(u *upkeep) tick { return u.drainBy - tick(a.settings.grace) }

// orderFor returns the earlier of a task's reasons to leave, or a deadline of never.
func (a *Allocator) orderFor(t *task, tainted bool) order {
	o := order{deadline: never}
	if tainted {
		o = order{CauseTaint, a.now.Add(a.settings.grace)}
		if w := t.ordered; w != nil && w.notice.cause == CauseTaint {
			o.deadline = w.deadline
		}
	}
	if u := t.agent.upkeep; u.draining() && a.drainNoticeAt(u) <= a.now && u.drainBy <= o.deadline {
		o = order{CauseDrain, u.drainBy}
		if w := t.ordered; u.drainBy < a.now && (w == nil || w.deadline != u.drainBy) {
			o.deadline = a.now
		}
	}
	return o
}

// spread gives an order to a task and its group, unless they have an earlier one.
func spread(t *task, o order, orders map[*task]order, groups map[*group]order, leaving []*task) []*task {
	if g := t.group; g != nil {
		if earlier, ok := groups[g]; ok && earlier.deadline <= o.deadline {
			return leaving
		}
		groups[g] = o
	}
	for _, mate := range t.withGroup() {
		if _, listed := orders[mate]; !listed && mate.killed == "" {
			leaving = append(leaving, mate)
		}
		orders[mate] = o
	}
	return leaving
}

func (a *Allocator) serveOrders(ag *agent, leaving []*task, orders map[*task]order) {
	for _, n := range ag.upkeep.notices {
		for w := range n.warnings.All() {
			if _, stands := orders[w.task]; !stands && !w.task.doomed() {
				a.pardon(w, ag)
			}
		}
	}
	for _, t := range leaving {
		o := orders[t]
		// Another agent of its group may have given it an order already.
		if w := t.ordered; w == nil || w.notice.agent == ag || o.deadline < w.deadline {
			a.warn(t, a.strictNotice(ag, t.client.framework, o.cause), o.deadline)
			a.news.changed = true // a claim may now wait for it
			a.watchAge(t)
		}
	}
}

// pardon lifts an agent's order to a task, whose own agent may then give one.
func (a *Allocator) pardon(w *warning, by *agent) {
	a.unwarn(w, spared)
	if v := w.task.victim; v != nil && v.awaited && !a.nearlyDone(w.task) {
		a.endClaim(v.claim)
	}
	if own := w.task.agent; own != by && own.upkeep != nil {
		a.lookAgain(own)
	}
}

func (a *Allocator) strictNotice(ag *agent, f *framework, cause Cause) *notice {
	u := ag.upkeep
	if i := slices.IndexFunc(u.notices, func(n *notice) bool { return n.framework == f && n.cause == cause }); i >= 0 {
		return u.notices[i]
	}
	n := a.newNotice(f, cause)
	n.strict, n.agent, u.notices = true, ag, append(u.notices, n)
	return n
}
