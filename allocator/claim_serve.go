package allocator

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
)

// serveClaims makes the offers that claims are ready for, or have no need to wait for.
func (a *Allocator) serveClaims() {
	if a.state.Claims.All.Len() == 0 {
		return
	}
	stuck := map[*cluster.Job]bool{}
	for _, c := range cluster.Collect(&a.state.Claims.All) {
		j := c.Job
		if !c.Link.Linked() || !j.Client.Eligible || j.Backoff.Until > a.state.Now || j.Client.Framework.AtCap(j.Size) {
			continue
		}
		ready := c.Ready()
		if ready || !stuck[j] && a.fit.AnyFor(j.Wanted[0].Shape) {
			if served := a.serveClaim(c, ready); !ready && !served {
				stuck[j] = true
			}
			a.queue.RefileJobs()
		}
	}
}

func (a *Allocator) serveClaim(c *cluster.Claim, ready bool) bool {
	a.state.SuspendClaim(c)
	a.state.Pass++ // suspending it has made room under quota
	var spots []cluster.Spot
	var obstacle fit.Obstacle
	if who := a.fit.Applicant(c.Job); ready {
		spots, obstacle = a.fit.PlaceInSpots(who, c.Spots)
	} else {
		spots = a.fit.Place(who)
	}
	if len(spots) == 0 {
		a.state.ResumeClaim(c)
		if obstacle.Blocks() { // waiting for victims will not remove it
			a.state.FailClaim(c)
		}
		return false
	}
	var won cluster.Win
	if c.Cause != "" {
		won = cluster.Win{Claim: c.Seq, Coverage: c.Coverage}
	}
	a.state.DropClaim(c)
	a.offerSpots(c.Job, spots, won)
	return true
}
