package allocator

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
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

// planning is what the plans of one round share. It is all worked out on demand.
type planning struct {
	count  uint64
	trials uint64
	queues map[*client]*queue
	// painless holds all offers and the tasks that are nearly done.
	painless *queue
	// surplus lists agents on which claims may leave room over. It only grows.
	surplus         []*agent
	surveyed        bool
	shielded        bool
	mostUnderNotice roletree.Limit
	// effort counts the victims looked at since the last claim. Once that has cost
	// as much, reach is worked out: the most that could be freed on any agent.
	effort int
	reach  vec.V
	// unexposed have left laneHolding, since all that they hold is covered.
	unexposed []*client
}

// A queue is victims in the order in which they are taken.
type queue struct {
	victims []*victim
	head    int // those before it belong to claims
}

func (a *Allocator) beginPlanning() {
	a.planning = planning{
		count: a.planning.count + 1, trials: a.planning.trials,
		mostUnderNotice: roletree.NewLimit(&a.ledger.Names, a.settings.reclaim.MaxUnderNotice),
	}
}

func (a *Allocator) endPlanning() {
	for _, c := range a.planning.unexposed {
		a.ledger.Later.Shares.Enter(c.Later.Share, laneHolding, 0)
	}
	a.planning = planning{count: a.planning.count, trials: a.planning.trials}
}

func (a *Allocator) queueOf(c *client) *queue {
	q := a.planning.queues[c]
	if q != nil {
		return q
	}
	q = a.newQueue(c.offers.All(), c.tasks.All(), c.tasks.Len())
	if a.planning.queues == nil {
		a.planning.queues = map[*client]*queue{}
	}
	a.planning.queues[c] = q
	if !a.settings.reclaim.ByPriority && !slices.ContainsFunc(q.victims, (*victim).exposed) {
		a.ledger.Later.Shares.Leave(c.Later.Share, laneHolding)
		a.planning.unexposed = append(a.planning.unexposed, c)
	}
	return q
}

// exposed reports whether the victim is uncovered anywhere that it has rivals.
func (v *victim) exposed() bool {
	n := v.client.Later.Quota
	for share := v.client.Later.Share.Parent; !n.IsRoot(); n, share = n.Parent, share.Parent {
		if share.HasSiblings() && !n.Covers(v.sum.Scalars, nil) {
			return true
		}
	}
	return false
}

// beyondReach reports that no evictions could free some amounts on one agent.
func (a *Allocator) beyondReach(amounts vec.V) bool {
	pl := &a.planning
	if pl.reach == nil && pl.effort > len(a.tasks)+len(a.agents) && !a.settings.reclaim.ByPriority {
		pl.reach = vec.V{}
		var room vec.V
		for ag := range a.fleet.All() {
			room.Set(ag.Total.Scalars)
			for t := range ag.tasks.All() {
				if v := t.candidate; t.victim == nil && v != nil && v.planning == pl.count && !v.awaited && (v.immunity != 0 || !v.exposed()) {
					room.Add(t.bundle.Scalars, -1)
				}
			}
			pl.reach.Raise(room)
		}
	}
	return pl.reach != nil && !pl.reach.Covers(amounts)
}

func (a *Allocator) painlessQueue() *queue {
	if a.planning.painless == nil {
		due := a.timers.dated.Until(a.now.Add(max(a.settings.reclaimGrace, a.settings.killTimeout)))
		for _, n := range a.notices {
			if n.claim == nil {
				for w := range n.warnings.All() {
					due = append(due, w.task)
				}
			}
		}
		due = slices.DeleteFunc(due, func(t *task) bool { return !a.nearlyDone(t) })
		q := a.newQueue(a.offers.newestFirst(), slices.Values(due), len(due))
		q.victims = slices.DeleteFunc(q.victims, func(v *victim) bool { return !v.painless() })
		a.planning.painless = q
	}
	return a.planning.painless
}

func (a *Allocator) newQueue(offers iter.Seq[*offer], tasks iter.Seq[*task], size int) *queue {
	q := &queue{victims: a.listVictims(make([]*victim, 0, size), offers, tasks)}
	slices.SortFunc(q.victims, compareVictims)
	return q
}

// listVictims appends, once each, the victims that no claim has.
func (a *Allocator) listVictims(victims []*victim, offers iter.Seq[*offer], tasks iter.Seq[*task]) []*victim {
	a.planning.trials++
	list := func(v *victim) {
		if v.listed != a.planning.trials && v.claim == nil {
			v.listed, victims = a.planning.trials, append(victims, v)
		}
	}
	for o := range offers {
		list(a.offerVictim(o))
	}
	for t := range tasks {
		if t.victim == nil {
			list(a.taskVictim(t))
		}
	}
	return victims
}

func (a *Allocator) offerVictim(o *offer) *victim {
	if v := o.candidate; v != nil && v.planning == a.planning.count {
		return v
	}
	v := newVictim(o.client, nil, o.withGang())
	v.planning = a.planning.count
	for i, mate := range v.offers {
		if mate.candidate = v; mate.request != nil && (i == 0 || mate.request.spec.Priority > v.priority) {
			v.priority = mate.request.spec.Priority
		}
	}
	return v
}

func (a *Allocator) taskVictim(t *task) *victim {
	if v := t.candidate; v != nil && v.planning == a.planning.count {
		return v
	}
	v := newVictim(t.client, t.withGroup(), nil)
	v.planning, v.awaited, v.noticed = a.planning.count, true, true
	for _, mate := range v.tasks {
		mate.candidate = v
		v.awaited, v.noticed = v.awaited && a.nearlyDone(mate), v.noticed && mate.claimed != nil
		switch {
		case mate.victim != nil, mate.binding != nil, mate.killed != "" && mate.due == never:
			v.immunity = objectBusy
		case mate.started.Add(a.settings.reclaim.MinRuntime) > a.now:
			v.immunity |= objectYoung
		}
	}
	if v.awaited {
		v.immunity &^= objectYoung
	} else if v.immunity == 0 {
		a.price(v)
	}
	return v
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

// shielded reports whether a victim is protected at or below a level of the tree.
func (a *Allocator) shielded(v *victim, level *roletree.Node) bool {
	for t := range v.live() {
		if !t.protected {
			continue
		}
		if !a.planning.shielded {
			a.raiseShields()
		}
		for n := t.client.Later.Quota; n.Depth >= level.Depth; n = n.Parent {
			if t.shield.At(n) {
				return true
			}
		}
	}
	return false
}

// raiseShields counts protected tasks against the guarantees above them, oldest
// first, and a group's all at once.
func (a *Allocator) raiseShields() {
	a.planning.shielded = true
	tasks := collect(&a.protected)
	slices.SortStableFunc(tasks, func(x, y *task) int { return cmp.Compare(x.started, y.started) })
	consumed, done := map[*roletree.Node]vec.V{}, map[*group]bool{}
	for _, t := range tasks {
		if done[t.group] {
			continue
		}
		done[t.group] = t.group != nil
		mates := slices.DeleteFunc(t.withGroup(), func(mate *task) bool { return !mate.protected })
		sum := newVictim(t.client, mates, nil).sum
		var shield roletree.Coverage
		for n := t.client.Later.Quota.Lowest(); !n.IsRoot(); n = n.Parent {
			after := slices.Clone(consumed[n])
			if after.Add(sum.Scalars, 1); n.Shields(sum.Scalars, after) {
				consumed[n], shield = after, shield.With(n)
			}
		}
		for _, mate := range mates {
			mate.shield = shield
		}
	}
}
