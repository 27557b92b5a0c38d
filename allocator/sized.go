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
	if a.queue.MayFit(t.Class) && j.Client.Eligible {
		spots = a.fit.Place(a.fit.CoveredApplicant(j, t.Coverage))
	}
	if len(spots) == 0 {
		a.queue.PassOver(t.Class)
		return true
	}
	held := j.Hold != nil
	a.offerSpots(j, spots, cluster.Win{})
	if held {
		// The next in line gets its hold before others can take what it needs.
		a.holds.Grant(hold.UnlessItFits)
		a.queue.Open()
	}
	return true
}

// offerSpots turns spots that have been charged into offers.
func (a *Allocator) offerSpots(j *cluster.Job, spots []cluster.Spot, won cluster.Win) {
	gangSize := 0
	if j.Gang != "" && !j.Surplus {
		gangSize = len(spots)
	}
	for _, s := range spots {
		h := cluster.Holding{Agent: s.Agent, Client: j.Client, Bundle: s.Need, Request: s.Request, Won: won, Due: timers.Never}
		if d := s.Request.Hints.Duration; d > 0 {
			h.Due = a.state.Now.Add(d)
		} else if guess := a.state.Guess(j.Client); guess > 0 {
			h.Guessed = a.state.Now.Add(guess)
		}
		a.issue(h, gangSize)
	}
	// Others may want to be with it, or be covered now that it has more of its guarantee.
	if a.state.Demand.Attractions > 0 || a.state.Ledger.Now.Roles.Partial() {
		a.state.Note(cluster.ObstacleLifted)
	}
	if j.Hold != nil {
		a.state.Requeue(j)
		a.state.EndHold(j.Hold)
	}
	a.queue.RefileJobs()
}
