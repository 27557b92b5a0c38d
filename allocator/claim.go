package allocator

import (
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/reclaim"
	"github.com/tender/tender/allocator/internal/timers"
)

// makeClaims plans for the jobs that have waited long enough, in fair order.
func (a *Allocator) makeClaims() {
	a.queue.RefileJobs()
	stale := a.state.Take(cluster.StalePlans)
	if !a.state.Settings.Reclaim.Enabled || a.state.Settings.Reclaim.ObserveOnly {
		return
	}
	s := a.newSweep(stale)
	if s == nil {
		return
	}
	a.reclaim.Begin()
	var made []*cluster.Claim
	before, entangled := a.state.Seq, false
	for t := s.next(); t != nil; t = s.next() {
		p := a.planFor(t)
		if p == nil {
			s.passOver(t)
			continue
		}
		s.forgive(p)
		entangled = entangled || slices.ContainsFunc(p.Victims, affectsOthers) || len(made) > 0 && made[0].Job.Client != p.Who.Client
		j := p.Who.Job
		had := j.Claims.Len()
		made = append(made, a.claim(p))
		if j.Claims.Len() <= had { // its gang had no use for both this claim and another
			a.pauseClaims(j)
			a.queue.RefileJobs()
		}
	}
	s.finish()
	a.spareNeedless(made)
	a.reclaim.End()
	if entangled {
		a.reviewAfter(before)
	}
	if len(made) > 0 {
		a.serveClaims()
	}
}

// affectsOthers reports whether taking a victim changes how others are judged: offers go
// at once, and an elastic gang is left with less surplus.
func affectsOthers(v *cluster.Victim) bool {
	return len(v.Offers) > 0 || slices.ContainsFunc(v.Tasks, (*cluster.Task).Elastic)
}

// reviewAfter judges the claims made since a seq, which may have undone each other or older ones.
func (a *Allocator) reviewAfter(seq uint64) {
	fresh := slices.DeleteFunc(cluster.Collect(&a.state.Claims.All), func(c *cluster.Claim) bool { return c.Seq <= seq })
	a.reviewClaims()
	for _, c := range fresh {
		if !c.Link.Linked() {
			a.pauseClaims(c.Job)
		}
	}
	a.queue.RefileJobs()
}

// pauseClaims has a job back off, after a claim that has not outlived the round that made it.
// Otherwise the same claim could be made and dropped for ever.
func (a *Allocator) pauseClaims(j *cluster.Job) {
	if pause := &j.ClaimBackoff; pause.Until <= a.state.Now {
		a.state.BackOff(pause)
		pause.Until = max(pause.Until, a.state.Now.Add(time.Second))
		a.state.TouchJob(j)
	}
}

// planFor returns a plan for a job of a class, or nil. They differ only in when they
// were declared and began to wait, so it tries another only if one of those was in the way.
func (a *Allocator) planFor(t *cluster.Ticket) *reclaim.Plan {
	var failed []attempt
	for j := t.Job; j != nil; j = nextHopeful(t.Class, failed) {
		p, why := a.reclaim.Plan(j, t.Coverage)
		if p != nil {
			return p
		}
		a.awaitAffordable(j, why.Affordable)
		if t.Class.Ranked.Len() == 1 || why.Objections&(reclaim.Won|reclaim.Costly) == 0 {
			break
		}
		failed = append(failed, attempt{j, why})
	}
	return nil
}

// An attempt is a job for which there was no plan.
type attempt struct {
	job *cluster.Job
	reclaim.Failure
}

// mayBeBeatenBy reports whether what stopped an attempt might not stop another job of its class.
func (f attempt) mayBeBeatenBy(j *cluster.Job) bool {
	return f.OldestWin != 0 && j.Declared > f.OldestWin || f.Objections&reclaim.Costly != 0 && j.Since < f.job.Since
}

func nextHopeful(k *cluster.Class, failed []attempt) (next *cluster.Job) {
	for j := range k.Ranked.All() {
		hopeless := slices.ContainsFunc(failed, func(f attempt) bool { return !f.mayBeBeatenBy(j) })
		if !hopeless && (next == nil || j.Precedes(next)) {
			next = j
		}
	}
	return next
}

// awaitAffordable has a job tried again when its wait will justify the loss of its plan, which may be never.
func (a *Allocator) awaitAffordable(j *cluster.Job, at timers.Time) {
	if at == timers.Never {
		at = 0
	}
	if at != j.Reclaim.Affordable {
		j.Reclaim.Affordable = at
		a.state.TouchJob(j)
	}
}

// claim carries out a plan for a new claim.
func (a *Allocator) claim(p *reclaim.Plan) *cluster.Claim {
	c := &cluster.Claim{Seq: a.state.NextSeq(), Job: p.Who.Job, Coverage: p.Who.Coverage}
	a.reclaim.Applying(p)
	a.state.FileClaim(c)
	a.commit(c, p)
	a.state.ExtendClaim(c, a.state.Now.Add(a.state.Settings.ReclaimGrace))
	a.queue.RefileJobs()
	// One claim can open the way for another that has already been tried, or for
	// an offer: a request may want to be with its spots.
	a.state.Note(cluster.ObstacleLifted)
	return c
}

// spareNeedless moves the claims of this round, where it can, into the room that
// later ones leave over. Their victims have not yet been told.
func (a *Allocator) spareNeedless(made []*cluster.Claim) {
	for _, c := range made[:max(0, len(made)-1)] {
		if !c.Link.Linked() || !slices.ContainsFunc(c.Victims, func(v *cluster.Victim) bool { return !v.Painless() }) {
			continue
		}
		a.state.SuspendClaim(c)
		var p *reclaim.Plan
		if !c.Supports() {
			p = a.reclaim.PlanWithoutVictims(c.Job)
		}
		if p == nil {
			a.state.ResumeClaim(c)
			continue
		}
		a.state.DropClaim(c)
		a.claim(p)
	}
}

// commit makes a plan that of a claim that is new, or has been suspended.
func (a *Allocator) commit(c *cluster.Claim, p *reclaim.Plan) {
	kept := map[*cluster.Victim]bool{}
	for _, v := range p.Victims {
		kept[v] = true
	}
	for _, v := range c.Victims {
		if !kept[v] {
			a.state.LetGo(v)
		}
	}
	old := c.Spots
	c.Spots, c.Victims = make([]*cluster.ClaimedSpot, len(p.Spots)), nil
	for i, s := range p.Spots {
		c.Spots[i] = &cluster.ClaimedSpot{Spot: s, Claim: c}
	}
	for _, v := range p.Victims {
		c.Adopt(v)
	}
	a.state.EnterClaim(c, 1)
	for _, s := range c.Spots {
		a.state.Secure(s, p.Who.Coverage)
	}
	a.rescindFor(c, p.Victims)
	for _, s := range old {
		a.state.Freed(s.Agent)
	}
	c.RecountHeld()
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
