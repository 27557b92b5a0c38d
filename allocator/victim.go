package allocator

import (
	"cmp"
	"iter"
	"time"
)

// A victim is what reclaim takes as one: a task or a group, an offer or a gang's offers.
type victim struct {
	client *client
	tasks  []*task
	offers []*offer
	// awaited says that it is about to end anyway, and gets no notice.
	// volunteered says that its framework gave it up.
	awaited, volunteered bool
	cause                Cause
	claim                *claim // once one relies on it

	// The rest serves planning.
	sum      bundle // only its Scalars and Unreserved
	first    *holding
	agents   []*agent // nil if it is just one holding
	spread   map[*agent]*space
	priority int
	cost     float64
	seq      uint64
	deadline tick
	noticed  bool      // by a claim that has ended
	immunity objection // whoever asks

	planning, listed uint64
	chosen           bool
}

func newVictim(c *client, tasks []*task, offers []*offer) *victim {
	v := &victim{client: c, tasks: tasks, offers: offers, deadline: never}
	v.measure()
	return v
}

// live yields the victim's tasks, but for those that have left its claim.
func (v *victim) live() iter.Seq[*task] {
	return func(yield func(*task) bool) {
		for _, t := range v.tasks {
			if (v.claim == nil || t.victim == v) && !yield(t) {
				return
			}
		}
	}
}

// measure sums up what the victim still holds, and where.
func (v *victim) measure() {
	v.first, v.agents, v.spread = nil, nil, nil
	for t := range v.live() {
		if v.first == nil || t.priority > v.priority {
			v.priority = t.priority
		}
		v.include(&t.holding)
		v.seq = max(v.seq, t.seq)
	}
	for _, o := range v.offers {
		v.include(&o.holding)
		v.seq = max(v.seq, o.id.seq)
	}
}

func (v *victim) include(h *holding) {
	if v.first == nil {
		v.first, v.sum.Scalars, v.sum.Unreserved = h, h.bundle.Scalars, h.bundle.Unreserved
		return
	}
	if v.spread == nil {
		v.spread, v.sum.Scalars, v.sum.Unreserved = map[*agent]*space{}, nil, nil
		v.include(v.first)
	}
	if v.spread[h.agent] == nil {
		v.spread[h.agent], v.agents = new(space), append(v.agents, h.agent)
	}
	v.spread[h.agent].Add(&h.bundle.Space)
	v.sum.Scalars.Add(h.bundle.Scalars, 1)
	v.sum.Unreserved.Add(h.bundle.Unreserved, 1)
}

// portions yields the agents that the victim is on, and what it holds on each.
func (v *victim) portions() iter.Seq2[*agent, *space] {
	return func(yield func(*agent, *space) bool) {
		if v.spread == nil {
			yield(v.first.agent, &v.first.bundle.Space)
		}
		for _, ag := range v.agents {
			if !yield(ag, v.spread[ag]) {
				return
			}
		}
	}
}

// on returns what the victim holds on one of its agents.
func (v *victim) on(ag *agent) *space {
	if v.spread == nil {
		return &v.first.bundle.Space
	}
	return v.spread[ag]
}

// painless reports that taking it loses no work.
func (v *victim) painless() bool { return v.awaited || len(v.offers) > 0 }

// sunk reports that it is too late to spare it.
func (v *victim) sunk() bool {
	for t := range v.live() {
		return t.killed != "" || t.doomed()
	}
	return false
}

// compareVictims orders the victims of one client, the first to be taken first.
func compareVictims(x, y *victim) int {
	if x.painless() || y.painless() {
		return cmp.Or(compareBools(len(x.offers) == 0, len(y.offers) == 0), compareBools(!x.awaited, !y.awaited), cmp.Compare(y.seq, x.seq))
	}
	if x.priority != y.priority {
		return cmp.Compare(x.priority, y.priority)
	}
	if x.cost != y.cost {
		return cmp.Compare(x.cost, y.cost)
	}
	return cmp.Or(compareBools(y.noticed, x.noticed), cmp.Compare(y.seq, x.seq))
}

// nearlyDone reports whether a task is due within the grace period, or is
// stopping and has not overstayed.
func (a *Allocator) nearlyDone(t *task) bool {
	soon := a.now.Add(a.settings.reclaimGrace)
	if t.killed != "" {
		return t.due != never
	}
	return t.due != never && t.due <= soon || t.ordered != nil && t.ordered.deadline <= soon || t.doomed() && t.claimed != nil
}

// price works out the work that a victim would lose. One that is still under
// notice has been told to save, and costs no more.
func (a *Allocator) price(v *victim) {
	for _, t := range v.tasks {
		cost, veto := a.hookPrice(t, a.workLost(t), 0)
		if veto != nil {
			v.immunity |= objectVeto
		}
		if !v.noticed {
			v.cost += cost
		}
	}
}

func (a *Allocator) workLost(t *task) float64 {
	seconds := time.Duration(a.now - t.checkpoint).Seconds()
	if t.save <= a.settings.reclaimGrace {
		seconds = t.save.Seconds() + t.restore.Seconds()
	}
	return float64(t.bundle.Scalars.Dominant(a.ledger.Counted()) * seconds)
}
