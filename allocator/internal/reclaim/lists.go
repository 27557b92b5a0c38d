package reclaim

import (
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
)

// known returns the session's candidate for a holding, or nil if it has none yet.
func (pr *Planner) known(h *cluster.Holding) *candidate {
	if h.Reclaim.Stamp != pr.stamp {
		return nil
	}
	return pr.candidates.at(h.Reclaim.Index)
}

// listOf returns a client's candidates, the first to be taken first.
func (pr *Planner) listOf(client *cluster.Client) []*candidate {
	if list, listed := pr.lists[client]; listed {
		// Claims take from the front, and the next search need not step over those again.
		for len(list) > 0 && list[0].taken {
			list = list[1:]
			pr.lists[client] = list
		}
		return list
	}
	list := make([]*candidate, 0, client.Offers.Len()+client.Tasks.Len())
	for o := range client.Offers.All() {
		if c := pr.offerCandidate(o); c.first == &o.Holding {
			list = append(list, c)
		}
	}
	var wholes map[*cluster.Group]bool
	for t := range client.Tasks.All() {
		if t.Victim != nil {
			continue
		}
		c := pr.taskCandidate(t)
		if c.first == &t.Holding {
			list = append(list, c)
		}
		if c.kind == surplus && !wholes[t.Group] {
			if wholes == nil {
				wholes = map[*cluster.Group]bool{}
			}
			wholes[t.Group] = true
			if whole := pr.elasticCandidate(t.Group); whole != nil {
				list = append(list, whole)
			}
		}
	}
	slices.SortFunc(list, compareCandidates)
	pr.steps += stepsPerCandidate * len(list)
	pr.listingSteps += stepsPerCandidate * len(list)
	if pr.lists == nil {
		pr.lists = map[*cluster.Client][]*candidate{}
	}
	pr.lists[client] = list
	return list
}

func (pr *Planner) offerCandidate(o *cluster.Offer) *candidate {
	if c := pr.known(&o.Holding); c != nil {
		return c
	}
	offers := o.WithGang()
	if r := o.Request; r != nil && r.Job.Gang != "" && r.Job.MinimumOffered() {
		offers = r.Job.AllOffers() // the surplus cannot start without the rest
	}
	c, index := pr.candidates.next()
	c.setSeveral(nil, offers)
	for _, mate := range offers {
		mate.Reclaim = cluster.Mark{Stamp: pr.stamp, Index: index}
	}
	return c
}

// taskCandidate returns the least that must be taken with a task that no claim has.
func (pr *Planner) taskCandidate(t *cluster.Task) *candidate {
	if c := pr.known(&t.Holding); c != nil {
		return c
	}
	c, index := pr.candidates.next()
	switch {
	case t.Group == nil:
		c.setTask(t)
	case t.Elastic():
		c.setTask(t)
		c.kind = surplus
	default:
		c.setGroup(pr.mustGoWith(t.Group))
	}
	for _, mate := range c.tasks() {
		if mate == t || !mate.Elastic() {
			mate.Reclaim = cluster.Mark{Stamp: pr.stamp, Index: index}
		}
	}
	pr.appraise(c)
	return c
}

// elasticCandidate returns a whole elastic gang, or nil if it has a rigid member, which stands for it.
func (pr *Planner) elasticCandidate(g *cluster.Group) *candidate {
	for t := range g.Tasks.All() {
		if !t.Elastic() && t.Victim == nil {
			return nil
		}
	}
	tasks := pr.mustGoWith(g)
	if len(tasks) == 0 {
		return nil
	}
	c, _ := pr.candidates.next()
	c.setGroup(tasks)
	pr.appraise(c)
	return c
}

// mustGoWith returns the tasks that breaking a group would stop, the rigid ones first. It leaves
// out the elastic ones that claims have already, or that are nearly done and so candidates in any mode.
func (pr *Planner) mustGoWith(g *cluster.Group) []*cluster.Task {
	var tasks, surplusTasks []*cluster.Task
	for t := range g.Tasks.All() {
		switch {
		case !t.Elastic():
			tasks = append(tasks, t)
		case t.Victim == nil && !pr.NearlyDone(t):
			surplusTasks = append(surplusTasks, t)
		}
	}
	return append(tasks, surplusTasks...)
}

// setGroup makes the candidate the tasks of a group.
func (c *candidate) setGroup(tasks []*cluster.Task) {
	c.setSeveral(tasks, nil)
	c.kind = rigid
	if tasks[len(tasks)-1].Elastic() {
		c.kind = elastic
	}
}

// appraise works out whether a candidate's tasks may be taken at all, and the work that
// they would lose. One that is still under notice has been told to save, and costs no more.
func (pr *Planner) appraise(c *candidate) {
	c.awaited, c.noticed = true, true
	for _, t := range c.tasks() {
		c.awaited = c.awaited && pr.NearlyDone(t)
		c.noticed = c.noticed && t.Negotiable != nil
		switch {
		case t.Victim != nil, t.Binding != nil, t.Killed != "" && t.Due == timers.Never:
			c.immunity |= Busy
		case t.Started.Add(pr.Settings.Reclaim.MinRuntime) > pr.Now:
			c.immunity |= Young
		}
	}
	if c.awaited {
		c.immunity &^= Young
		return
	}
	if c.immunity != 0 {
		return
	}
	for _, t := range c.tasks() {
		cost, allowed := pr.workLost(t), true
		if c.kind == surplus {
			cost = 0 // its gang goes on, and keeps the work
		}
		if pr.price != nil {
			cost, allowed = pr.price(t, cost, 0)
		}
		if !allowed {
			c.immunity |= Vetoed
		}
		if !c.noticed {
			c.cost += cost
		}
	}
}

// NearlyDone reports whether a task is due within the grace period, or is
// stopping and has not overstayed.
func (pr *Planner) NearlyDone(t *cluster.Task) bool {
	if t.Killed != "" {
		return t.Due != timers.Never
	}
	soon := pr.Now.Add(pr.Settings.ReclaimGrace)
	return t.Due != timers.Never && t.Due <= soon || t.Strict != nil && t.Strict.Deadline <= soon || t.Negotiable != nil && t.Doomed()
}

// saves reports whether a task can save its work on notice.
func (pr *Planner) saves(t *cluster.Task) bool { return t.Save <= pr.Settings.ReclaimGrace }

// workLost returns a task's dominant share, times the seconds that evicting it would waste.
func (pr *Planner) workLost(t *cluster.Task) float64 {
	seconds := float64(pr.Now-t.Checkpoint) / float64(time.Second)
	if pr.saves(t) {
		seconds = (float64(t.Save) + float64(t.Restore)) / float64(time.Second)
	}
	return float64(t.Bundle.Scalars.Dominant(pr.Ledger.Counted()) * seconds)
}
