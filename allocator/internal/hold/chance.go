package hold

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// digestOf returns the digest of a client that has a backlog, with its first job known.
func (pr *Planner) digestOf(c *cluster.Client) *cluster.Digest {
	d := &c.Backlog.Digest
	if d.First != nil {
		return d
	}
	first := c.Backlog.Classes.First().First()
	d.First, d.Priority, d.Extra = first, first.Priority, nil
	for k := range c.Backlog.Classes.All() {
		j := k.First()
		if j.Precedes(d.First) {
			d.First = j
		}
		d.Priority = max(d.Priority, j.Priority)
		d.Extra.Raise(j.Extra)
	}
	return d
}

// allHopeless reports that no job in any backlog can have a site until the agents change.
func (pr *Planner) allHopeless() bool {
	for c := range pr.Demand.Backlogged.All() {
		if c.Backlog.Digest.Hopeless == pr.SizeEpoch() {
			continue
		}
		for k := range c.Backlog.Classes.All() {
			if k.Hold != (cluster.Prospect{Sizes: pr.SizeEpoch()}) || slices.ContainsFunc(k.First().Wanted, mindsNeighbors) {
				return false
			}
		}
		c.Backlog.Digest.Hopeless = pr.SizeEpoch()
	}
	return true
}

// mindsNeighbors reports whether other tasks, or their claims, may keep a request off an agent.
func mindsNeighbors(r *cluster.Request) bool {
	return len(r.Neighbors) > 0 || !r.Spec.Labels.IsEmpty()
}

// allHaveChance reports that hasChance would rule out no job of an eligible client.
func (g *granting) allHaveChance(c *cluster.Client) bool {
	own := c.Now.Quota
	return len(g.Holds) == 0 || len(g.pools.taken) == 0 && !own.UnderLimit()
}

// anyHasChance reports false if hasChance would rule out every job of an eligible client.
func (g *granting) anyHasChance(c *cluster.Client) bool {
	outranked := func(h *cluster.Hold) bool { return h.Job.Client == c && h.Job.Priority < g.digestOf(c).Priority }
	if g.anyMayBeOpen(c) || slices.ContainsFunc(g.HoldsUnder(c.Now.Quota.Parent), outranked) {
		return true
	}
	if !c.Now.Quota.UnderLimit() {
		return false
	}
	for n := c.Now.Quota.Parent; !n.IsRoot(); n = n.Parent {
		if g.mayGather(n, g.digestOf(c).Extra) {
			return true
		}
	}
	return false
}

// anyMayBeOpen is mayBeOpen for any class in a client's backlog.
func (pr *Planner) anyMayBeOpen(c *cluster.Client) bool {
	if len(pr.pools.taken) == 0 {
		return true
	}
	d := &c.Backlog.Digest
	if d.Pools == pr.pools.epoch {
		return d.Open
	}
	d.Open, d.Pools = false, pr.pools.epoch
	for k := range c.Backlog.Classes.All() {
		if pr.mayBeOpen(k.Shape) {
			d.Open = true
			break
		}
	}
	return d.Open
}

// mayGather reports false if no job that wants at most some amounts could begin to gather room under a role's limit.
func (pr *Planner) mayGather(role *roletree.Node, most vec.V) bool {
	for i, amount := range most {
		if amount <= 0 || !role.Limited(i) {
			continue
		}
		rivals := 0
		for _, h := range pr.HoldsUnder(role) {
			amount += h.Job.Extra.At(i)
			if len(h.Spaces) == 0 && h.Job.Extra.At(i) > 0 {
				rivals++
			}
		}
		if amount > role.Left(i) && rivals < pr.Settings.MaxHolds {
			return true
		}
	}
	return false
}

// classHasChance is hasChance for a class's first job. It seldom needs to look at the job.
func (g *granting) classHasChance(k *cluster.Class) bool {
	own := k.Client.Now.Quota
	return (own.UnderLimit() || g.mayBeLeft(k.Shape) || len(g.HoldsUnder(own.Parent)) > 0) && g.hasChance(k.First())
}

// hasChance rules out, cheaply, most of the jobs that can have no hold, or no better one.
func (g *granting) hasChance(j *cluster.Job) bool {
	if !j.Client.Eligible || j.Hold != nil && len(j.Hold.Spaces) > 0 {
		return false
	}
	who := g.fit.Applicant(j)
	if role := g.shortUnder(&who); role != nil {
		return j.Hold == nil && g.gatherers(role, j) < g.Settings.MaxHolds || g.outranked(j, nil) != nil
	}
	return g.mayBeLeft(j.Wanted[0].Shape) || g.outranked(j, j.Wanted[0]) != nil
}
