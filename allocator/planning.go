package allocator

import (
	"iter"
	"slices"

	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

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
		mate.candidate = v
		if mate.request != nil && (i == 0 || mate.request.spec.Priority > v.priority) {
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
