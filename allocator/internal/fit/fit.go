package fit

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/roles"
)

func (fd *Finder) Applicant(j *cluster.Job) cluster.Applicant {
	return cluster.Applicant{Client: j.Client, Job: j, Request: j.Wanted[0], Coverage: fd.Coverage(j), Duration: j.Duration}
}

// An Obstacle is why an agent will not do. The zero value is none.
type Obstacle struct {
	Kind Kind
	Name string
}

func (b Obstacle) Blocks() bool { return b.Kind != "" }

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

// ShutsOut is shuts for a shape.
func (fd *Finder) ShutsOut(ag *cluster.Agent, s *cluster.Shape) Obstacle {
	switch own := s.Constraints[1]; {
	case !ag.Active:
		return Obstacle{Kind: ByInactive}
	case !own.IsZero() && !own.Match(ag.Attributes):
		return Obstacle{ByConstraint, own.String()}
	}
	return fd.Shuts(ag, s.Constraints[0], s.GPU, s.Tolerations)
}

// Defers returns what keeps a task off an agent for now, space aside.
func (fd *Finder) Defers(ag *cluster.Agent, who *cluster.Applicant) Obstacle {
	if ag.Restrictions.Draining() && !fd.EndsBy(who.Duration, ag.Restrictions.DrainBy) {
		return Obstacle{Kind: ByDrain}
	}
	r := who.Request
	for i := range r.Neighbors {
		if n := &r.Neighbors[i]; !n.Allows(&ag.Host) {
			return Obstacle{ByNeighbor, n.Name}
		}
	}
	if bar := fd.spoils(ag, who); bar.Blocks() || fd.Hooks.Filter == nil {
		return bar
	}
	return fd.Hooks.Filter(ag, r)
}

// Excludes returns what keeps a task off an agent, space aside.
func (fd *Finder) Excludes(ag *cluster.Agent, who *cluster.Applicant) Obstacle {
	if bar := fd.ShutsOut(ag, who.Request.Shape); bar.Blocks() {
		return bar
	}
	return fd.Defers(ag, who)
}

// TakeFree returns what a task would get of an agent's free resources, or why it
// gets none. The caller has asked shutsOut, and checked the shape against quota.
func (fd *Finder) TakeFree(ag *cluster.Agent, who *cluster.Applicant) (*ledger.Bundle, Obstacle) {
	r, c := who.Request, who.Client
	b := fd.Carve(fd.Usable(ag, who), ag, r)
	switch {
	case b == nil && len(ag.Held) > 0 && fd.Fits(&ag.Free, ag, r):
		return nil, Obstacle{Kind: ByHold}
	case b == nil:
		return nil, Obstacle{Kind: ByCapacity}
	case ag.Filters.Blocks(&c.Filters, b.Resources) != nil:
		return nil, Obstacle{Kind: ByFiltered}
	}
	if bar := fd.Defers(ag, who); bar.Blocks() {
		return nil, bar
	}
	// Reservations and mount disks make what counts against quota depend on the agent.
	if !fd.Unbounded(c) && (b != r.Shape.Bundle || who.Job.Size > 1 || c.HasReservations()) {
		if limit, over := fd.Exceeds(c, b.Unreserved, fd.HeldAgainst(who)); over {
			who.QuotaBound = new(limit)
			return nil, Obstacle{KindOf(limit), fd.Ledger.Names.Name(limit.Resource)}
		}
	}
	return b, Obstacle{}
}

// Affordable reports whether quota and the cluster's totals leave a job any chance.
func (fd *Finder) Affordable(who *cluster.Applicant) bool {
	c, j := who.Client, who.Job
	if c.Framework.AtCap(j.Size) {
		return false
	}
	if j.Size == 1 && fd.Unbounded(c) || c.HasReservations() {
		return true
	}
	aside := fd.HeldAgainst(who)
	for i, amount := range j.Extra {
		if amount > fd.Ledger.Now.Roles.Spare(i) {
			return false
		}
	}
	_, over := fd.Exceeds(c, j.Extra, aside)
	return !over
}

// A Hooks is the master's own say in where work goes. A hook that is absent is nil.
type Hooks struct {
	// Filter returns what keeps a request off an agent.
	Filter func(*cluster.Agent, *cluster.Request) Obstacle
	// Score rates an agent for a request, or says what keeps it off.
	Score func(*cluster.Agent, *cluster.Request) (int64, Obstacle)
	// Limits returns the limit of each quota hook on a role above a client.
	Limits func(*cluster.Client, roles.Path) []roletree.Limit
	// Limiters names the quota hooks.
	Limiters []string
}

// Placing reports whether any hook has a say in the choice of agents.
func (p *Hooks) Placing() bool { return p.Filter != nil || p.Score != nil }

// spoils returns the rule of a claim that a task would break by going to an agent.
// Unlike tasks, a claim is protected from newcomers: it has victims to answer for.
func (fd *Finder) spoils(ag *cluster.Agent, who *cluster.Applicant) Obstacle {
	labels := who.Request.Spec.Labels
	if labels.IsEmpty() {
		return Obstacle{}
	}
	for b := range fd.Claims.WithRules.All() {
		for _, n := range b.Request.Neighbors {
			own, inDomain := ag.Domain(n.Attribute)
			theirs, _ := b.Agent.Domain(n.Attribute)
			if n.Rule == placement.Away && inDomain && own == theirs && b.Claim.Job != who.Job && n.Tasks.Match(labels) {
				return Obstacle{ByNeighbor, "not where a claim must be " + n.Name}
			}
		}
	}
	return Obstacle{}
}
