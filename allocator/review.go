package allocator

import "github.com/tender/tender/allocator/internal/cluster"

// advanceClaims ends, corrects and serves the claims that are under way.
func (a *Allocator) advanceClaims() {
	a.queue.RefileJobs()
	for c := range a.state.Timers.Claims.Due(a.state.Now) {
		a.timeOut(c)
	}
	for more := a.state.IsStale(cluster.StaleOffers | cluster.StaleClaims); more; more = a.state.IsStale(cluster.StaleClaims) {
		if a.state.IsStale(cluster.StaleClaims) {
			a.reviewClaims()
		}
		a.serveClaims()
	}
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
	if a.state.Claims.All.Len() > 0 {
		a.queue.RefileJobs()
		claims := cluster.Collect(&a.state.Claims.All)
		for _, c := range claims {
			a.state.EnterClaim(c, -1)
		}
		a.reclaim.BeginPlanning()
		for _, c := range claims {
			a.state.Unsecure(c)
			if p := a.reclaim.NewPlan(c.Job).Resume(c, c.Victims, true); p != nil {
				a.commit(c, p)
			} else {
				a.state.DropClaim(c)
			}
		}
		a.reclaim.EndPlanning()
		a.queue.RefileJobs()
	}
	a.state.Take(cluster.StaleClaims)
}
