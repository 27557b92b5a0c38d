package reclaim

import (
	"iter"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// Planning is what the plans of one round share. It is all worked out on demand.
type Planning struct {
	count  uint64
	trials uint64
	queues map[*cluster.Client]*victimList
	Memos  map[*cluster.Class]*searchProgress
	// painless holds all offers and the tasks that are nearly done.
	painless *victimList
	// surplus lists agents on which claims may leave room over. It only grows.
	surplus         []*cluster.Agent
	surveyed        bool
	shielded        bool
	mostUnderNotice roletree.Limit
	// Effort counts the victims looked at since the last claim. Once that has cost
	// as much, reach is worked out: the most that could be freed on any agent.
	Effort int
	Reach  vec.V
	// Unexposed have left LaneHolding, since all that they hold is covered.
	Unexposed []*cluster.Client
}

// A victimList is victims in the order in which they are taken.
type victimList struct {
	victims []*cluster.Victim
	head    int // those before it belong to claims
}

func (pr *Planner) BeginPlanning() {
	pr.Planning = Planning{
		Memos: map[*cluster.Class]*searchProgress{}, count: pr.Planning.count + 1, trials: pr.Planning.trials,
		mostUnderNotice: roletree.NewLimit(&pr.Ledger.Names, pr.Settings.Reclaim.MaxUnderNotice),
	}
}

func (pr *Planner) EndPlanning() {
	for _, c := range pr.Planning.Unexposed {
		pr.Ledger.Later.Shares.Enter(c.Later.Share, cluster.LaneHolding, 0)
	}
	pr.Planning = Planning{count: pr.Planning.count, trials: pr.Planning.trials}
}

func (pr *Planner) queueOf(c *cluster.Client) *victimList {
	q := pr.Planning.queues[c]
	if q != nil {
		return q
	}
	q = pr.newQueue(c.Offers.All(), c.Tasks.All(), c.Tasks.Len())
	if pr.Planning.queues == nil {
		pr.Planning.queues = map[*cluster.Client]*victimList{}
	}
	pr.Planning.queues[c] = q
	if !pr.Settings.Reclaim.ByPriority && !slices.ContainsFunc(q.victims, exposed) {
		pr.Ledger.Later.Shares.Leave(c.Later.Share, cluster.LaneHolding)
		pr.Planning.Unexposed = append(pr.Planning.Unexposed, c)
	}
	return q
}

// exposed reports whether the victim is uncovered anywhere that it has rivals.
func exposed(v *cluster.Victim) bool {
	n := v.Client.Later.Quota
	for share := v.Client.Later.Share.Parent; !n.IsRoot(); n, share = n.Parent, share.Parent {
		if share.HasSiblings() && !n.Covers(v.Sum.Scalars, nil) {
			return true
		}
	}
	return false
}

// beyondReach reports that no evictions could free some amounts on one agent.
func (pr *Planner) beyondReach(amounts vec.V) bool {
	pl := &pr.Planning
	if pl.Reach == nil && pl.Effort > len(pr.Tasks)+len(pr.Agents) && !pr.Settings.Reclaim.ByPriority {
		pl.Reach = vec.V{}
		var room vec.V
		for ag := range pr.AgentList.All() {
			room.Set(ag.Total.Scalars)
			for t := range ag.Tasks.All() {
				if v := t.Candidate; t.Victim == nil && v != nil && v.Planning == pl.count && !v.Awaited && (v.Immunity != 0 || !exposed(v)) {
					room.Add(t.Bundle.Scalars, -1)
				}
			}
			pl.Reach.Raise(room)
		}
	}
	return pl.Reach != nil && !pl.Reach.Covers(amounts)
}

func (pr *Planner) painlessQueue() *victimList {
	if pr.Planning.painless == nil {
		due := pr.Timers.Dated.Until(pr.Now.Add(max(pr.Settings.ReclaimGrace, pr.Settings.KillTimeout)))
		for _, n := range pr.Notices {
			if n.Claim == nil {
				for w := range n.Warnings.All() {
					due = append(due, w.Task)
				}
			}
		}
		due = slices.DeleteFunc(due, func(t *cluster.Task) bool { return !pr.NearlyDone(t) })
		q := pr.newQueue(pr.Offers.NewestFirst(), slices.Values(due), len(due))
		q.victims = slices.DeleteFunc(q.victims, func(v *cluster.Victim) bool { return !v.Painless() })
		pr.Planning.painless = q
	}
	return pr.Planning.painless
}

func (pr *Planner) newQueue(offers iter.Seq[*cluster.Offer], tasks iter.Seq[*cluster.Task], size int) *victimList {
	q := &victimList{victims: pr.listVictims(make([]*cluster.Victim, 0, size), offers, tasks)}
	slices.SortFunc(q.victims, compareVictims)
	return q
}

// listVictims appends, once each, the victims that no claim has.
func (pr *Planner) listVictims(victims []*cluster.Victim, offers iter.Seq[*cluster.Offer], tasks iter.Seq[*cluster.Task]) []*cluster.Victim {
	pr.Planning.trials++
	list := func(v *cluster.Victim) {
		if v.Listed != pr.Planning.trials && v.Claim == nil {
			v.Listed, victims = pr.Planning.trials, append(victims, v)
		}
	}
	for o := range offers {
		list(pr.offerVictim(o))
	}
	for t := range tasks {
		if t.Victim == nil {
			list(pr.taskVictim(t))
		}
	}
	return victims
}

func (pr *Planner) offerVictim(o *cluster.Offer) *cluster.Victim {
	if v := o.Candidate; v != nil && v.Planning == pr.Planning.count {
		return v
	}
	v := cluster.NewVictim(o.Client, nil, o.WithGang())
	v.Planning = pr.Planning.count
	for i, mate := range v.Offers {
		mate.Candidate = v
		if mate.Request != nil && (i == 0 || mate.Request.Spec.Priority > v.Priority) {
			v.Priority = mate.Request.Spec.Priority
		}
	}
	return v
}

func (pr *Planner) taskVictim(t *cluster.Task) *cluster.Victim {
	if v := t.Candidate; v != nil && v.Planning == pr.Planning.count {
		return v
	}
	v := cluster.NewVictim(t.Client, t.WithGroup(), nil)
	v.Planning, v.Awaited, v.Noticed = pr.Planning.count, true, true
	for _, mate := range v.Tasks {
		mate.Candidate = v
		v.Awaited, v.Noticed = v.Awaited && pr.NearlyDone(mate), v.Noticed && mate.Negotiable != nil
		switch {
		case mate.Victim != nil, mate.Binding != nil, mate.Killed != "" && mate.Due == timers.Never:
			v.Immunity = ObjectBusy
		case mate.Started.Add(pr.Settings.Reclaim.MinRuntime) > pr.Now:
			v.Immunity |= ObjectYoung
		}
	}
	if v.Awaited {
		v.Immunity &^= ObjectYoung
	} else if v.Immunity == 0 {
		pr.appraise(v)
	}
	return v
}

// scratch is memory that calls reuse.
type scratch struct {
	victims        []*cluster.Victim
	usable, future ledger.Space
}
