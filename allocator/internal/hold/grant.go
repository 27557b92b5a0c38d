package hold

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/roletree"
)

// A GrantRule says what to do when the next in line has room already.
type GrantRule bool

// The rules.
const (
	UnlessItFits GrantRule = false // it has yet to be tried, in its fair turn
	EvenIfItFits GrantRule = true  // it was tried, and something else is in its way
)

// A granting is one pass over the jobs that may get a hold.
type granting struct {
	*Planner
	rule GrantRule
	// promised counts the open agents that a job earlier in line is waiting to have.
	promised int
	// left has the other open agents, once any is promised.
	left vacancies
	// upset says that a new hold may have given a chance to a job that was passed over:
	// it has taken that job's hold, or left it short under a limit.
	upset bool
}

// Grant gives holds to the jobs that are next in line.
func (pr *Planner) Grant(rule GrantRule) {
	pr.queue.RefileJobs()
	if pr.allHopeless() {
		return
	}
	pr.divide()
	for again := true; again; {
		pr.stamps++
		g := granting{Planner: pr, rule: rule}
		// A new hold sets its role back, perhaps behind a job that had to stand aside.
		again = g.pass() && (g.promised > 0 || g.upset)
	}
}

// pass tries each job in turn, and reports whether any got a hold.
func (g *granting) pass() (granted bool) {
	clients, full := g.Demand.Backlogged.All(), g.isFull()
	if full {
		clients = g.holders
	}
	for line := g.lineUp(clients); !line.isEmpty(); {
		if !full && g.isFull() {
			g.upset = true // the next pass will have few jobs to look at
			break
		}
		j := line.pop()
		if !g.hasChance(j) {
			continue
		}
		k, had := j.Class, j.Hold
		alone := k.Ranked.Len() == 1
		g.try(j)
		if j.Hold != had {
			granted, g.upset = true, g.upset || j.Client.Now.Quota.UnderLimit()
		}
		if j.Hold != nil && !alone {
			g.queue.RefileJobs() // a job with a hold has a class of its own
			line.add(k.First())
		}
	}
	g.queue.RefileJobs()
	return granted
}

// isFull reports that a job can get a hold only by taking one over from its own framework.
func (pr *Planner) isFull() bool {
	return len(pr.pools.taken) > 0 && len(pr.pools.open.agents) == 0 && !pr.Ledger.Now.Roles.HasLimits()
}

// holders yields the clients that have a hold.
func (pr *Planner) holders(yield func(*cluster.Client) bool) {
	met := map[*cluster.Client]bool{}
	for _, h := range pr.Holds {
		c := h.Job.Client
		if !met[c] && c.Backlog.Classes.Len() > 0 && !yield(c) {
			return
		}
		met[c] = true
	}
}

func (g *granting) try(j *cluster.Job) {
	if !g.qualifies(j) {
		return
	}
	who := g.fit.Applicant(j)
	if g.hopeless(&who) {
		return
	}
	if role := g.shortUnder(&who); role != nil {
		g.gatherUnder(role, &who)
		return
	}
	if g.takeOver(&who) {
		g.upset = true
		return
	}
	agents := g.leftFor(j)
	if len(agents) == 0 {
		if len(g.pools.taken)+g.promised == 0 {
			g.remember(&who, 0)
		}
		return
	}
	if g.rule == UnlessItFits && g.fit.FitsNow(who) {
		g.promise(agents)
		return
	}
	if g.blocked(&who) {
		g.promise(agents)
		return
	}
	if found := g.surveySite(who, agents); found != nil {
		g.start(&who, found)
		return
	}
	// If only older holds are in its way, younger ones must not take their place for ever.
	if len(g.pools.taken) > 0 && g.couldStart(who) {
		if g.Settings.MaxHolds == 1 { // otherwise it also matters where they are
			g.remember(&who, g.pools.epoch)
		}
		g.promise(agents)
	} else if g.promised == 0 {
		g.remember(&who, 0)
	}
}

// gatherUnder gives a job a hold on room under a role's limit, unless no agents could take it.
func (g *granting) gatherUnder(role *roletree.Node, who *cluster.Applicant) {
	if !g.hasAnySite(*who) {
		g.remember(who, 0)
		return
	}
	if g.gatherers(role, who.Job) >= g.Settings.MaxHolds {
		g.EndHold(g.outranked(who.Job, nil))
	}
	g.start(who, g.limitSite(who))
}

// hasAnySite is couldStart that tries a few agents first, since any site will do.
func (pr *Planner) hasAnySite(who cluster.Applicant) bool {
	few := siteSearch{Planner: pr, who: who, alone: true}
	for ag := range pr.fit.Suited(who.Request) {
		if few.agents = append(few.agents, ag); len(few.agents) > 16*who.Job.Size {
			return few.run() != nil || pr.couldStart(who)
		}
	}
	return len(few.agents) > 0 && pr.couldStart(who)
}

func (g *granting) promise(agents []*cluster.Agent) {
	for _, ag := range agents {
		ag.Hold.Marked = g.stamps
	}
	first := g.promised == 0
	g.promised += len(agents)
	const fewOf = 32
	switch {
	case first:
		g.left = vacancies{agents: slices.Collect(g.openAgents())}
	case len(agents)*fewOf < len(g.left.agents):
		return // the list may as well keep so few
	}
	g.left.strikeOff(g.isGone, g.Settings.ShareGPUAgents)
}

func (g *granting) isGone(ag *cluster.Agent) bool {
	return ag.Hold.Marked == g.stamps || g.isTaken(ag)
}

// mayBeLeft reports false if no agent that is open, and not promised, is large enough for a shape.
func (g *granting) mayBeLeft(s *cluster.Shape) bool {
	return g.mayBeOpen(s) && (g.promised == 0 || g.left.mayTake(s))
}

// leftFor returns, oldest first, the agents that suit a job, are open, and are not promised.
func (g *granting) leftFor(j *cluster.Job) []*cluster.Agent {
	among := g.openAgents()
	if g.promised > 0 {
		among = slices.Values(g.left.agents)
	}
	return slices.DeleteFunc(g.suited(j, among), g.isGone)
}

// remember notes that a job has no site: while the pools stay as they are or, for 0, whatever they are.
func (g *granting) remember(who *cluster.Applicant, pools uint64) {
	passing := who.Client.Filters.Len() > 0 || who.Client.HasReservations() || !g.Ledger.Overdrawn.IsZero() || g.promised > 0
	if !passing {
		who.Job.Class.Hold = cluster.Prospect{Sizes: g.SizeEpoch(), Rules: g.fit.RuleChanges(*who), Pools: pools}
	}
}

// remembered reports whether the grounds on which a job was last found no site still hold.
func (pr *Planner) remembered(who *cluster.Applicant) bool {
	last := who.Job.Class.Hold
	return last.Sizes == pr.SizeEpoch() && last.Rules == pr.fit.RuleChanges(*who)
}

func (pr *Planner) hopeless(who *cluster.Applicant) bool {
	j := who.Job
	return pr.Index.Exceeds(who.Request.Shape.Bundle.Scalars) || len(j.Wanted) == 1 && pr.fit.Cornered(who) ||
		j.Class.Hold.Pools == 0 && pr.remembered(who)
}

func (pr *Planner) blocked(who *cluster.Applicant) bool {
	return who.Job.Class.Hold.Pools == pr.pools.epoch && pr.remembered(who)
}

// couldStart reports whether a job would have a site, if there were no other hold.
func (pr *Planner) couldStart(who cluster.Applicant) bool {
	s := siteSearch{Planner: pr, who: who, agents: pr.suited(who.Job, pr.AgentList.All()), alone: true}
	return s.run() != nil
}

// qualifies reports whether a waiting job could be within its limits, and others'
// guarantees, in an empty cluster, and is within those of the hooks now.
func (pr *Planner) qualifies(j *cluster.Job) bool {
	c := j.Client
	if !c.Eligible || !pr.Ledger.Total.Covers(j.Uses) {
		return false
	}
	_, short := pr.fit.FirstShort(j.Extra, func(i int) cluster.Bound {
		b := pr.fit.HookRoom(c, c.Now, i)
		b.Room = min(b.Room, pr.Ledger.Now.Roles.Ceiling(c.Now.Quota, i))
		for n := c.Now.Quota.Parent; !n.IsRoot(); n = n.Parent {
			b.Room += n.Own.Reserved.At(i) // which it may use instead, and which is counted already
		}
		return b
	})
	return !short
}
