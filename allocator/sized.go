package allocator

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/hold"
	"github.com/tender/tender/allocator/internal/timers"
)

// serveSized tries the first job of the pass, and reports whether there was one.
func (a *Allocator) serveSized() bool {
	t := a.queue.Next()
	if t == nil {
		return false
	}
	j := t.Job
	var spots []cluster.Spot
	if j.Client.Eligible {
		spots = a.fit.Place(cluster.Applicant{Client: j.Client, Job: j, Request: j.Wanted[0], Coverage: t.Coverage, Duration: j.Duration})
	}
	if len(spots) == 0 {
		a.queue.PassOver(t.Class)
		return true
	}
	held := j.Hold != nil
	a.offerSpots(j, spots, cluster.Win{})
	if held {
		// The next in line gets its hold before others can take what it needs.
		a.holds.GrantHolds(hold.UnlessItFits)
		a.queue.Open()
	}
	return true
}

// offerSpots turns spots that have been charged into offers.
func (a *Allocator) offerSpots(j *cluster.Job, spots []cluster.Spot, won cluster.Win) {
	gangSize := 0
	if j.Gang != "" {
		gangSize = len(spots)
	}
	for _, s := range spots {
		due := timers.Never
		if d := s.Request.Hints.Duration; d > 0 {
			due = a.state.Now.Add(d)
		}
		a.issue(cluster.Holding{Agent: s.Agent, Client: j.Client, Bundle: s.Need, Request: s.Request, Won: won, Due: due}, gangSize)
	}
	if a.state.Demand.Attractions > 0 {
		a.state.Note(cluster.ObstacleLifted)
	}
	if j.Hold != nil {
		j.ExpiredHolds = 0
		a.state.EndHold(j.Hold)
	}
	a.queue.RefileJobs()
}
