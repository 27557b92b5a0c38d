package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// claimBook holds the claims that are under way.
type claimBook struct {
	all      list.List[claim] // oldest first
	outlooks list.List[agent]
	choosy   list.List[berth] // of requests that have rules on neighbours
	// noticed is what their victims use, but for those that are only awaited.
	noticed vec.V
	// orphans are tasks that a claim has let go. They stay under notice until
	// a round has passed, so that another claim can take them with the same deadline.
	orphans []*task
	// favored is the claim that offers are being rescinded for.
	favored *claim
}

// A claim takes resources back for one task or one gang.
type claim struct {
	seq      uint64
	job      *job
	coverage roletree.Coverage
	// cause is why it took its first victim. It is empty if it has taken none,
	// and only uses what older claims leave over.
	cause   Cause
	berths  []*berth
	victims []*victim
	notices []*notice

	timer       timers.Timer[claim]
	link, ofJob list.Link[claim]
}

// makeClaims plans for the jobs that have waited long enough, in fair order.
func (a *Allocator) makeClaims() {
	if !a.news.changed {
		return
	}
	a.refileJobs()
	a.news.changed = false
	if a.demand.ripe.Len() > 0 && !a.settings.reclaim.ObserveOnly {
		a.openClaims()
		for t := a.firstIn(forClaims); t != nil; t = a.firstIn(forClaims) {
			a.claimFor(t.class)
		}
		a.endPlanning()
	}
	a.serveClaims()
}

func (a *Allocator) openClaims() {
	a.beginPlanning()
	for k := range a.demand.ripe.All() {
		if c := k.client; c.eligible && !c.framework.atCap(k.size) {
			a.stand(k, forClaims, a.coverage(k.first()))
		}
	}
}

func (a *Allocator) claimFor(k *class) {
	j := k.first()
	p, newest := a.planFor(j, k)
	if p == nil && newest != 0 {
		// A task that won its place is safe from this job, but not from a later one.
		j = firstDeclaredAfter(k, newest)
		if j != nil {
			p, _ = a.planFor(j, nil)
		}
	}
	if p == nil {
		a.stepOut(k, forClaims)
		k.memo = nil
		return
	}
	c := &claim{seq: a.nextSeq(), job: j, coverage: p.who.coverage}
	a.fileClaim(c)
	a.commit(c, p)
	a.noteSurplus(p)
	a.planning.reach, a.planning.effort = nil, 0
	a.extendClaim(c, a.now.Add(a.settings.reclaimGrace))
	a.refileJobs()
	// One claim can open the way for another that has already been tried, or for
	// an offer: a request may want to be with its berths.
	a.ease()
}

func firstDeclaredAfter(k *class, seq uint64) (first *job) {
	for _, j := range k.ranked.Items() {
		if j.declared > seq && (first == nil || j.precedes(first)) {
			first = j
		}
	}
	return first
}

func (a *Allocator) fileClaim(c *claim) {
	a.claims.all.Push(&c.link, c)
	c.job.claims.Push(&c.ofJob, c)
	a.touchJob(c.job)
}

// commit makes a plan that of a claim that is new, or has been lifted.
func (a *Allocator) commit(c *claim, p *plan) {
	for _, v := range p.victims {
		v.chosen = true
	}
	for _, v := range c.victims {
		if !v.chosen {
			a.letGo(v)
		}
	}
	old := c.berths
	c.berths, c.victims = make([]*berth, len(p.spots)), nil
	for i, s := range p.spots {
		c.berths[i] = &berth{spot: *s, claim: c}
	}
	for _, v := range p.victims {
		c.adopt(v)
	}
	a.promise(c, 1)
	for _, b := range c.berths {
		a.secure(b, p.who.coverage)
	}
	a.rescindFor(c, p.victims)
	for _, b := range old {
		a.freed(b.agent)
	}
	for _, b := range c.berths {
		b.agent.recountHeld()
	}
	a.warnVictims(c)
}

func (c *claim) adopt(v *victim) {
	if c.cause == "" {
		c.cause = v.cause
	}
	if v.claim == nil {
		for _, t := range v.tasks {
			t.victim = v
		}
	}
	v.claim, v.chosen = c, false
	if len(v.offers) == 0 {
		c.victims = append(c.victims, v)
	}
}

func (a *Allocator) rescindFor(c *claim, victims []*victim) {
	a.claims.favored = c
	for _, v := range victims {
		for _, o := range v.offers {
			a.takeBack(o, v.cause)
		}
	}
	a.claims.favored = nil
}

// extendClaim gives a claim until the kill timeout after some time.
func (a *Allocator) extendClaim(c *claim, from tick) {
	if end := from.Add(a.settings.killTimeout); !c.timer.Running() || end > c.timer.At() {
		a.timers.claims.Set(&c.timer, c, end, c.seq)
	}
}

// endClaim abandons a claim. Younger ones may have relied on its victims.
func (a *Allocator) endClaim(c *claim) {
	a.lift(c)
	a.discard(c)
	a.news.rejudge = true
}

// discard forgets a claim that has been lifted.
func (a *Allocator) discard(c *claim) {
	a.claims.all.Remove(&c.link)
	c.job.claims.Remove(&c.ofJob)
	a.timers.claims.Stop(&c.timer)
	a.touchJob(c.job)
	for _, v := range c.victims {
		a.letGo(v)
	}
	for _, n := range c.notices {
		n.claim = nil
	}
	for _, b := range c.berths {
		a.freed(b.agent)
	}
	a.loosen() // its place under quota, and among neighbours, is free again
}

// endClaimsOn ends the claims that have a berth or a victim on an agent.
func (a *Allocator) endClaimsOn(ag *agent) {
	for ag.outlook != nil && len(ag.outlook.berths) > 0 {
		a.endClaim(ag.outlook.berths[0].claim)
	}
	if ag.outlook == nil {
		return
	}
	for t := range ag.tasks.All() {
		if t.victim != nil {
			a.endClaim(t.victim.claim)
		}
	}
}

// trimClaims ends, youngest first, the claims that a job has no tasks waiting for.
func (a *Allocator) trimClaims(j *job) {
	for j.claims.Len() > j.waiting {
		a.endClaim(j.claims.Last())
	}
	c := j.claims.First()
	if c == nil || j.gang == "" {
		return
	}
	berths := map[*request]int{}
	for _, b := range c.berths {
		berths[b.request]++
	}
	if j.doomed > 0 || slices.ContainsFunc(j.members, func(r *request) bool { return berths[r] != r.waiting }) {
		a.endClaim(c)
	}
}
