package allocator

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/reclaim"
	"github.com/tender/tender/internal/roletree"
)

// Reclaim sweeps the covered jobs, and the rest, each within a budget of steps a round.
// A sweep that runs out goes on in the next round with the jobs that it has not tried.
const (
	covered = iota
	uncovered
)

// A sweep is this round's part of both.
type sweep struct {
	*Allocator
	active [2]bool
	// counted is how many steps of the session have been charged to either.
	counted int
	// listed is how many had gone in listing victims by then.
	listed int
	// present is the one that the last ticket belongs to.
	present    int
	tried      [2][]*cluster.Job
	unfinished [2]bool
}

func tierOf(coverage roletree.Coverage) int {
	if coverage != 0 {
		return covered
	}
	return uncovered
}

func (a *Allocator) budget() int { return a.state.Settings.Budget(len(a.state.Agents)) }

// newSweep lines up the jobs that are to be tried, or returns nil if there is no cause to.
func (a *Allocator) newSweep(stale bool) *sweep {
	d := &a.state.Demand
	if d.MayClaim.Len() == 0 {
		d.Sweeps = [2]cluster.Sweep{}
		return nil
	}
	var active [2]bool
	for tier := range d.Sweeps {
		state := &d.Sweeps[tier]
		state.Again = state.Again || stale
		state.Debt = max(0, state.Debt-a.budget())
		active[tier] = state.Again || state.Number != 0
		if active[tier] && state.Debt >= a.budget() {
			active[tier] = false
			a.state.Note(cluster.WorkLeft)
		} else if state.Number == 0 {
			state.Again = false
		}
	}
	if active == [2]bool{} {
		return nil
	}
	for k := range d.MayClaim.All() {
		j := k.First()
		if !k.Client.Eligible || k.Client.Framework.AtCap(k.Size) {
			continue
		}
		coverage := a.fit.Coverage(j)
		tier := tierOf(coverage)
		if number := d.Sweeps[tier].Number; active[tier] && (number == 0 || j.Reclaim.Sweep != number) {
			a.queue.Stand(k, cluster.ForClaims, coverage)
		}
	}
	return &sweep{Allocator: a, active: active}
}

// next returns the next ticket whose sweep has budget left, or nil.
func (s *sweep) next() *cluster.Ticket {
	s.state.Demand.Sweeps[s.present].Debt += s.reclaim.Steps() - s.counted
	s.counted, s.listed = s.reclaim.Steps(), s.reclaim.ListingSteps()
	for {
		t := s.queue.FirstIn(cluster.ForClaims)
		if t == nil {
			return nil
		}
		s.present = tierOf(t.Coverage)
		if s.state.Demand.Sweeps[s.present].Debt < s.budget() {
			return t
		}
		s.unfinished[s.present] = true
		s.queue.StepOut(t.Class, cluster.ForClaims)
	}
}

// forgive follows a plan for the last ticket. Getting a guarantee back should not be put
// off because there is much of it, so a covered job's plan is free unless it was hard to find.
func (s *sweep) forgive(p *reclaim.Plan) {
	const stepsPerSpot = 512
	if s.present == covered {
		s.counted = min(s.reclaim.Steps(), s.counted+s.reclaim.ListingSteps()-s.listed+stepsPerSpot*len(p.Spots))
	}
}

// passOver deals with the last ticket, for which there is no plan.
func (s *sweep) passOver(t *cluster.Ticket) {
	s.tried[s.present] = append(s.tried[s.present], t.Job)
	s.queue.StepOut(t.Class, cluster.ForClaims)
}

// finish records how far each sweep has got.
func (s *sweep) finish() {
	for tier := range s.state.Demand.Sweeps {
		state := &s.state.Demand.Sweeps[tier]
		if !s.active[tier] {
			continue
		}
		if s.unfinished[tier] {
			if state.Number == 0 {
				state.Number = s.state.NextSeq()
			}
			for _, j := range s.tried[tier] {
				j.Reclaim.Sweep = state.Number
			}
		} else {
			state.Number = 0
		}
		if state.Number != 0 || state.Again {
			s.state.Note(cluster.WorkLeft)
		}
	}
}
