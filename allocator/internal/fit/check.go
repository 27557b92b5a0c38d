package fit

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/roletree"
)

// Applicant returns a job's next task, or its gang, as one who looks for room.
func (fd *Finder) Applicant(j *cluster.Job) cluster.Applicant {
	return fd.CoveredApplicant(j, fd.Coverage(j))
}

// CoveredApplicant is [Finder.Applicant] for a job whose coverage is known.
func (fd *Finder) CoveredApplicant(j *cluster.Job, coverage roletree.Coverage) cluster.Applicant {
	who := cluster.Applicant{Client: j.Client, Job: j, Request: j.Wanted[0], Coverage: coverage, Duration: j.Duration, Expected: j.Duration}
	if who.Expected == 0 {
		who.Expected = fd.Guess(j.Client)
	}
	return who
}

// Check is the one rule for whether a task may go to an agent. Rounds, holds, claims
// and explanations differ only in the room that they pass: what is free now, at some
// time, or after evictions. With no room it asks about everything but space.
func (fd *Finder) Check(ag *cluster.Agent, who *cluster.Applicant, room *ledger.Space) Obstacle {
	r := who.Request
	if ag.Overcommitted() {
		return Obstacle{Kind: ByOvercommitted}
	}
	if obstacle := fd.ShutsOut(ag, r.Shape); obstacle.Blocks() {
		return obstacle
	}
	if room != nil {
		if obstacle := fd.CheckRoom(ag, who, room); obstacle.Blocks() {
			return obstacle
		}
	}
	if fd.DrainsTooSoon(ag, who.Duration) {
		return Obstacle{Kind: ByDrain}
	}
	if obstacle := fd.checkNeighbors(ag, who); obstacle.Blocks() || fd.Hooks.Filter == nil {
		return obstacle
	}
	return fd.Hooks.Filter(ag, r)
}

// CheckRoom is the part of [Finder.Check] that depends on the room, for a caller
// that tries several rooms on an agent that has passed the rest.
func (fd *Finder) CheckRoom(ag *cluster.Agent, who *cluster.Applicant, room *ledger.Space) Obstacle {
	if !fd.Fits(room, ag, who.Request) {
		return Obstacle{Kind: ByCapacity}
	}
	if !ag.Filters.IsEmpty() && ag.Filters.Blocks(&who.Client.Filters, fd.Carve(room, ag, who.Request).Resources) != nil {
		return Obstacle{Kind: ByFiltered}
	}
	return Obstacle{}
}

// Suits reports whether a task of a request could go to an agent that was empty and had no neighbours.
func (fd *Finder) Suits(ag *cluster.Agent, r *cluster.Request) bool {
	return ag.Total.Scalars.Covers(r.Shape.Bundle.Scalars) && !fd.ShutsOut(ag, r.Shape).Blocks() && fd.Fits(&ag.Total.Space, ag, r)
}

// Shuts returns what keeps some work off an agent, however much is free there.
func (fd *Finder) Shuts(ag *cluster.Agent, constraint placement.Constraint, gpu bool, tolerations []placement.Toleration) Obstacle {
	switch {
	case ag.HasGPUs && !gpu && !fd.Settings.ShareGPUAgents:
		return Obstacle{Kind: ByGPU}
	case !constraint.IsZero() && !constraint.Match(ag.Attributes):
		return Obstacle{ByConstraint, constraint.String()}
	case ag.Restrictions != nil:
		if taint := ag.Restrictions.Repels(tolerations); taint != "" {
			return Obstacle{ByTaint, taint}
		}
	}
	return Obstacle{}
}

// ShutsOut is [Finder.Shuts] for a shape.
func (fd *Finder) ShutsOut(ag *cluster.Agent, s *cluster.Shape) Obstacle {
	switch own := s.Constraints[1]; {
	case !ag.Active:
		return Obstacle{Kind: ByInactive}
	case !own.IsZero() && !own.Match(ag.Attributes):
		return Obstacle{ByConstraint, own.String()}
	}
	return fd.Shuts(ag, s.Constraints[0], s.GPU, s.Tolerations)
}
