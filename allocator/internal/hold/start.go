package hold

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
)

// outranked returns a hold of a job's own client that has a lower priority: one on an
// agent that suits a member or, for nil, one that only gathers room under a limit.
func (pr *Planner) outranked(j *cluster.Job, member *cluster.Request) *cluster.Hold {
	for _, h := range pr.HoldsUnder(j.Client.Now.Quota.Parent) {
		switch {
		case h.Job.Client != j.Client || h.Job.Priority >= j.Priority:
		case member == nil && j.Hold == nil && len(h.Spaces) == 0:
			return h
		case member != nil && len(h.Spaces) > 0 && pr.fit.Suits(h.Spaces[0].Agent, member):
			return h
		}
	}
	return nil
}

// takeOver gives a job the place of a hold that it outranks, and reports whether it could.
func (pr *Planner) takeOver(who *cluster.Applicant) bool {
	h := pr.outranked(who.Job, who.Request)
	if h == nil || pr.fit.FitsNow(*who) {
		return false
	}
	agents := pr.poolOf(h)
	old := h.Detach()
	found := pr.findSite(*who, agents)
	h.Attach(old)
	if found == nil {
		return false
	}
	younger := pr.youngerThan(h)
	pr.EndHold(h)
	pr.start(who, found)
	pr.putLast(younger) // or they would come first for the agents that it was given
	return true
}

func (pr *Planner) youngerThan(h *cluster.Hold) []*cluster.Hold {
	return slices.Clone(pr.Holds[slices.Index(pr.Holds, h)+1:])
}

// putLast makes those of some holds that still stand the youngest, in the same order.
func (pr *Planner) putLast(holds []*cluster.Hold) {
	holds = slices.DeleteFunc(holds, func(h *cluster.Hold) bool { return h.Job.Hold != h })
	if len(holds) == 0 {
		return
	}
	moving := map[*cluster.Hold]bool{}
	for _, h := range holds {
		moving[h] = true
	}
	older := slices.DeleteFunc(slices.Clone(pr.Holds), func(h *cluster.Hold) bool { return moving[h] })
	pr.ReorderHolds(append(older, holds...))
	pr.divide()
}

// start gives a job a hold, in place of any that only gathered room under a limit.
func (pr *Planner) start(who *cluster.Applicant, at *site) {
	j := who.Job
	var behind []*cluster.Hold
	if j.Hold != nil {
		// It is the youngest to have agents, but keeps its place under its limits.
		behind = slices.DeleteFunc(pr.youngerThan(j.Hold), func(h *cluster.Hold) bool { return len(h.Spaces) > 0 })
		pr.EndHold(j.Hold)
	} else {
		pr.Demand.UpdateRecord(j.Client.Role, func(r *cluster.RoleRecord) { r.Holds++ })
	}
	h := &cluster.Hold{Job: j, Coverage: who.Coverage, Until: at.until, Yielding: at.yielding, Grown: pr.Now}
	pr.FileHold(h)
	pr.move(h, who, at)
	pr.putLast(behind)
	pr.divide()
	pr.Note(cluster.SpaceTaken)
}
