package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/reclaim"
)

// advanceClaims ends, corrects and serves the claims that are under way.
func (a *Allocator) advanceClaims() {
	a.queue.RefileJobs()
	for c := range a.state.Timers.Claims.Due(a.state.Now) {
		a.timeOut(c)
	}
	if a.claimOutlastsDrain() {
		a.state.Note(cluster.GroundsChanged)
	}
	// A claim that is served elsewhere lets go of victims that younger ones may have relied on.
	claims := &a.state.Claims.All
	for stale := a.state.Take(cluster.StaleClaims); stale && claims.Len() > 0; {
		a.reviewClaims()
		reviewed := claims.Len()
		a.serveClaims()
		stale = claims.Len() < reviewed
	}
}

// claimOutlastsDrain reports whether time alone has spoilt a claim's spot: its task
// would no longer end before the agent is drained.
func (a *Allocator) claimOutlastsDrain() bool {
	for ag := range a.state.Claims.Agents.All() {
		if !ag.Restrictions.Draining() {
			continue
		}
		for _, spot := range ag.Claims.Spots {
			if a.state.DrainsTooSoon(ag, a.fit.Applicant(spot.Claim.Job).Duration) {
				return true
			}
		}
	}
	return false
}

// timeOut ends a claim whose victims have not left, unless a late round has
// yet to kill them.
func (a *Allocator) timeOut(c *cluster.Claim) {
	if len(c.Notices) > 0 {
		a.state.ExtendClaim(c, a.state.Now)
		return
	}
	a.state.FailClaim(c)
}

// reviewClaims judges every claim again, oldest first, counting only the older ones.
func (a *Allocator) reviewClaims() {
	a.queue.RefileJobs()
	claims := cluster.Collect(&a.state.Claims.All)
	for _, c := range claims {
		a.state.EnterClaim(c, -1)
	}
	a.reclaim.Begin()
	for _, c := range claims {
		a.state.Unsecure(c)
		switch p := a.reclaim.Revise(c); {
		case p == nil:
			a.state.DropClaim(c)
		case unchanged(c, p):
			a.state.ResumeClaim(c)
			a.state.TopUp(c, p.Who.Coverage)
		default:
			a.commit(c, p)
		}
	}
	a.reclaim.End()
	a.queue.RefileJobs()
}

// unchanged reports whether a revised plan has all the spots and victims of its claim.
func unchanged(c *cluster.Claim, p *reclaim.Plan) bool {
	remaining := 0
	for _, v := range c.Victims {
		if !v.Gone() {
			remaining++
		}
	}
	return remaining == len(p.Victims) && slices.EqualFunc(c.Spots, p.Spots, func(x *cluster.ClaimedSpot, y cluster.Spot) bool { return x.Spot == y })
}
