package reclaim

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// A Failure says why a job has no plan.
type Failure struct {
	Objections Objection
	// OldestWin is the oldest claim through which a task in the way won its place, or 0.
	// A job that was declared after it might fare better.
	OldestWin uint64
	// Affordable is when the job will have waited long enough for the loss of a plan, or never.
	Affordable timers.Time
}

const (
	// A plan that loses more than so many seconds of the claimant's own size is weighed
	// against the others, and yields to one that loses under a part as much.
	dearSeconds = 600
	farLess     = 0.25
	// Past so many seconds, a smaller saving is enough.
	ruinousSeconds = 24 * 60 * 60
	wellLess       = 0.5
)

// A choice is the searches for one job's plan.
type choice struct {
	*Planner
	who        cluster.Applicant
	mode       mode
	metSurplus bool
	Failure
}

// Plan returns the plan for a job's next task, or its gang. If there is none, it says why.
func (pr *Planner) Plan(j *cluster.Job, coverage roletree.Coverage) (*Plan, Failure) {
	pr.steps += stepsPerJob
	c := choice{Planner: pr, who: pr.fit.CoveredApplicant(j, coverage), Failure: Failure{Affordable: timers.Never}}
	if pr.hopeless(&c.who) {
		return nil, c.Failure
	}
	if pr.onlyPrefers(c.who) {
		c.Objections = Preference
		return nil, c.Failure
	}
	p := c.inOrder()
	if p != nil && losesWork(p) {
		p = c.gentlest(p)
	}
	if p == nil || len(p.Victims) == 0 && !pr.mustWait(p) {
		return nil, c.Failure
	}
	return pr.verify(p), c.Failure
}

// hopeless reports that no eviction could help a job, which it finds out without a look at any victim.
func (pr *Planner) hopeless(who *cluster.Applicant) bool {
	j, shape := who.Job, who.Request.Shape
	if pr.Index.Exceeds(shape.Bundle.Scalars) || !pr.Ledger.Total.Covers(j.Uses) {
		return true
	}
	if len(j.Wanted) > 1 {
		return false
	}
	inService := func(ag *cluster.Agent) bool {
		return !pr.DrainsTooSoon(ag, who.Duration) && pr.fit.Suits(ag, who.Request)
	}
	return pr.fit.Cornered(who) || pr.fit.Pinned(shape) && !slices.ContainsFunc(shape.Pins.Agents, inService)
}

// PlanWithoutVictims returns a plan that uses only what other claims leave over, or nil.
func (pr *Planner) PlanWithoutVictims(j *cluster.Job) *Plan {
	s := pr.newSearch(pr.fit.Applicant(j), mode{})
	if !pr.anyLeftover(s.who.Request.Shape) {
		return nil
	}
	s.pledge(j.Uses, j.Extra, 1)
	s.findPainless()
	p := s.finish(s.findSpots() && len(s.victims) == 0 && !s.short())
	if p == nil {
		return nil
	}
	return pr.verify(p)
}

// onlyPrefers reports whether a job would fit now, if its preferences did not bind it.
func (pr *Planner) onlyPrefers(who cluster.Applicant) bool {
	for _, r := range who.Job.Wanted {
		for i := range r.Neighbors {
			if n := &r.Neighbors[i]; n.Prefer && pr.fit.Binds(n, &who) {
				who.Relaxed = true
				return pr.fit.FitsNow(who)
			}
		}
	}
	return false
}

// mustWait reports whether a plan without victims relies on other claims. If it does
// not, it is for the offers of a round to serve, or for a hold to keep out.
func (pr *Planner) mustWait(p *Plan) bool {
	if pr.Claims.All.Len() == 0 {
		return false
	}
	var extra vec.V
	spent := map[*cluster.Agent]*ledger.Space{}
	for _, spot := range p.Spots {
		spent[spot.Agent] = cmp.Or(spent[spot.Agent], new(ledger.Space))
		spent[spot.Agent].Add(&spot.Need.Space)
		extra.Add(spot.Need.Unreserved, 1)
		if !pr.Usable(spot.Agent, &p.Who).Contains(spent[spot.Agent]) {
			return true
		}
	}
	_, over := pr.fit.Exceeds(p.Who.Client, extra, nil)
	return over
}

func (c *choice) try(m mode) *Plan {
	s := c.newSearch(c.who, m)
	p := s.run()
	c.Objections |= s.objections
	c.metSurplus = c.metSurplus || s.metSurplus
	if s.oldestWin != 0 && (c.OldestWin == 0 || s.oldestWin < c.OldestWin) {
		c.OldestWin = s.oldestWin
	}
	return p
}

// inOrder returns the plan that the reverse of the fair order gives, or nil. It shrinks
// elastic gangs before it breaks any group, and takes last the tasks that a request needs.
func (c *choice) inOrder() *Plan {
	p := c.try(c.mode)
	if p != nil && c.metSurplus && breaksGroup(p) {
		if shrinking := c.try(mode{spareGroups: true}); shrinking != nil {
			c.mode.spareGroups = true
			return shrinking
		}
	}
	for _, m := range []mode{{breakElastic: true}, {despiteAvailability: true}, {breakElastic: true, despiteAvailability: true}} {
		mayBreak := c.Objections&Minimum != 0 || c.metSurplus
		if p == nil && (mayBreak || !m.breakElastic) && (c.Objections&Needed != 0 || !m.despiteAvailability) {
			c.mode, p = m, c.try(m)
		}
	}
	if p != nil && c.mode.breakElastic {
		return c.breakFewer(p)
	}
	return p
}

// breakFewer returns a plan that must break elastic gangs, or one that only shrinks some of them.
func (c *choice) breakFewer(p *Plan) *Plan {
	const mostTries = 4
	broken := brokenElastic(p)
	if len(broken) < 2 {
		return p // it has been tried with none
	}
	for _, g := range slices.Backward(broken[max(0, len(broken)-mostTries):]) {
		m := c.mode
		m.shrunk = append(slices.Clone(m.shrunk), g)
		if other := c.try(m); other != nil && other.Loss <= p.Loss && len(brokenElastic(other)) < len(brokenElastic(p)) {
			c.mode, p = m, other
		}
	}
	return p
}

// brokenElastic returns the elastic gangs that a plan takes whole.
func brokenElastic(p *Plan) (groups []*cluster.Group) {
	for _, v := range p.Victims {
		if last := len(v.Tasks) - 1; last > 0 && v.Tasks[last].Elastic() {
			groups = append(groups, v.Tasks[last].Group)
		}
	}
	return groups
}

// gentlest returns a plan that loses work, or a better one, or nil if all lose too much.
func (c *choice) gentlest(p *Plan) *Plan {
	// Having the right to evict, it may as well wait for what ends by itself.
	if len(c.painless) > 0 {
		if gentle := c.try(mode{painless: true}); gentle != nil {
			return gentle
		}
	}
	size := c.who.Job.Uses.Dominant(c.Ledger.Counted())
	affordable := c.affordable(p, size)
	if c.Settings.Reclaim.StrictOrder && !affordable {
		return nil
	}
	if c.Settings.Reclaim.StrictOrder || affordable && p.Loss <= dearSeconds*size {
		return p
	}
	m := c.mode
	m.below, m.priorities = p.Loss, highestPriorities(p)
	switch {
	case affordable && p.Loss > ruinousSeconds*size:
		m.below *= wellLess
	case affordable:
		m.below *= farLess
	}
	if cheap := c.try(m); cheap != nil && cheap.Loss < m.below && c.affordable(cheap, size) {
		return cheap
	}
	if affordable {
		return p
	}
	// The loss of some victims grows faster than the claimant's wait. That of others does not.
	if c.Affordable == timers.Never {
		m.below, m.savers = math.MaxFloat64, true
		if steady := c.try(m); steady != nil && c.affordable(steady, size) {
			return steady
		}
	}
	return nil
}

// affordable reports whether a claimant of some size has waited long enough for what
// a plan would lose for a fair share. If not, it notes when it will have.
func (c *choice) affordable(p *Plan, size float64) bool {
	rate := c.Settings.Reclaim.LossRatio * size
	if c.Settings.Reclaim.LossRatio == 0 {
		return true
	}
	var loss, growth float64
	for _, v := range p.Victims {
		if v.Cause != cluster.CauseFairShare || v.Painless() {
			continue
		}
		loss += c.lossOf(v)
		for _, t := range v.Tasks {
			if !shrinks(v.Tasks) {
				growth += c.growthOf(t)
			}
		}
	}
	excess := loss - float64(rate*time.Duration(c.Now-c.who.Job.Since).Seconds())
	if excess <= 1e-9*loss { // rounding must not put off the very second that was foretold
		return true
	}
	c.Objections |= Costly
	const longest = 1e9 // seconds; the clock does not reach much further
	if seconds := math.Ceil(excess/(rate-growth) - 1e-6); rate > growth && seconds < longest {
		c.Affordable = min(c.Affordable, c.Now.Add(max(1, time.Duration(seconds))*time.Second))
	}
	return false
}

// growthOf returns by how much the price of evicting a task rises in a second.
func (pr *Planner) growthOf(t *cluster.Task) float64 {
	if pr.saves(t) {
		return 0
	}
	growth := t.Bundle.Scalars.Dominant(pr.Ledger.Counted())
	if pr.price == nil {
		return growth
	}
	now, _ := pr.price(t, pr.workLost(t), 0)
	soon, _ := pr.price(t, pr.workLost(t)+growth, 0)
	return soon - now
}

// lossOf returns the price of a victim of a fresh plan.
func (pr *Planner) lossOf(v *cluster.Victim) float64 {
	c := candidate{}
	c.setSeveral(v.Tasks, nil)
	if shrinks(v.Tasks) {
		c.kind = surplus
	}
	pr.appraise(&c)
	for _, t := range v.Tasks {
		// A notice that another claim has left is no reason to lose what cannot be saved.
		if c.noticed && c.kind != surplus && !pr.saves(t) {
			c.cost += pr.workLost(t)
		}
	}
	return c.cost
}

func losesWork(p *Plan) bool {
	return slices.ContainsFunc(p.Victims, func(v *cluster.Victim) bool { return !v.Painless() })
}

func breaksGroup(p *Plan) bool {
	return slices.ContainsFunc(p.Victims, func(v *cluster.Victim) bool { return !v.Painless() && len(v.Tasks) > 1 })
}

// highestPriorities returns the highest priority that a plan takes in each role. A
// smaller loss is no reason to go higher.
func highestPriorities(p *Plan) map[*roletree.Node]int {
	highest := map[*roletree.Node]int{}
	for _, v := range p.Victims {
		for _, t := range v.Tasks {
			role := t.Client.Later.Quota
			if most, met := highest[role]; !v.Awaited && (!met || t.Priority > most) {
				highest[role] = t.Priority
			}
		}
	}
	return highest
}
