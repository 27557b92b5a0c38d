package allocator

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/reclaim"
)

// makeClaims plans for the jobs that have waited long enough, in fair order.
func (a *Allocator) makeClaims() {
	a.queue.RefileJobs()
	if !a.state.Take(cluster.StalePlans) {
		return
	}
	if a.state.Demand.MayClaim.Len() > 0 && !a.state.Settings.Reclaim.ObserveOnly {
		a.openClaims()
		for t := a.queue.FirstIn(cluster.ForClaims); t != nil; t = a.queue.FirstIn(cluster.ForClaims) {
			a.claimFor(t.Class)
		}
		a.reclaim.EndPlanning()
	}
	a.serveClaims()
}

func (a *Allocator) openClaims() {
	a.reclaim.BeginPlanning()
	for k := range a.state.Demand.MayClaim.All() {
		if c := k.Client; c.Eligible && !c.Framework.AtCap(k.Size) {
			a.queue.Stand(k, cluster.ForClaims, a.fit.Coverage(k.First()))
		}
	}
}

func (a *Allocator) claimFor(k *cluster.Class) {
	j := k.First()
	p, newest := a.reclaim.PlanFor(j, k)
	if p == nil && newest != 0 {
		// A task that won its place is safe from this job, but not from a later one.
		j = firstDeclaredAfter(k, newest)
		if j != nil {
			p, _ = a.reclaim.PlanFor(j, nil)
		}
	}
	if p == nil {
		a.queue.StepOut(k, cluster.ForClaims)
		delete(a.reclaim.Planning.Memos, k)
		return
	}
	c := &cluster.Claim{Seq: a.state.NextSeq(), Job: j, Coverage: p.Who.Coverage}
	a.state.FileClaim(c)
	a.commit(c, p)
	a.reclaim.NoteSurplus(p)
	a.reclaim.Planning.Reach, a.reclaim.Planning.Effort = nil, 0
	a.state.ExtendClaim(c, a.state.Now.Add(a.state.Settings.ReclaimGrace))
	a.queue.RefileJobs()
	// One claim can open the way for another that has already been tried, or for
	// an offer: a request may want to be with its spots.
	a.state.Note(cluster.ObstacleLifted)
}

func firstDeclaredAfter(k *cluster.Class, seq uint64) (first *cluster.Job) {
	for _, j := range k.Ranked.Items() {
		if j.Declared > seq && (first == nil || j.Precedes(first)) {
			first = j
		}
	}
	return first
}

// commit makes a plan that of a claim that is new, or has been suspended.
func (a *Allocator) commit(c *cluster.Claim, p *reclaim.Plan) {
	for _, v := range p.Victims {
		v.Chosen = true
	}
	for _, v := range c.Victims {
		if !v.Chosen {
			a.state.LetGo(v)
		}
	}
	old := c.Spots
	c.Spots, c.Victims = make([]*cluster.ClaimedSpot, len(p.Spots)), nil
	for i, s := range p.Spots {
		c.Spots[i] = &cluster.ClaimedSpot{Spot: *s, Claim: c}
	}
	for _, v := range p.Victims {
		c.Adopt(v)
	}
	a.state.EnterClaim(c, 1)
	for _, b := range c.Spots {
		a.state.Secure(b, p.Who.Coverage)
	}
	a.rescindFor(c, p.Victims)
	for _, b := range old {
		a.state.Freed(b.Agent)
	}
	for _, b := range c.Spots {
		b.Agent.RecountHeld()
	}
	a.warnVictims(c)
}

func (a *Allocator) rescindFor(c *cluster.Claim, victims []*cluster.Victim) {
	a.state.Claims.Favored = c
	for _, v := range victims {
		for _, o := range v.Offers {
			a.takeBack(o, Cause(v.Cause))
		}
	}
	a.state.Claims.Favored = nil
}
