package fit

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
)

// elsewhere finds the best agent for a task whose first choice is one that its request
// has failed on. Cursors are shared with other requests, so it uses none, and stops at
// the first agent that the request does not mind.
func (fd *Finder) elsewhere(who *cluster.Applicant) (*cluster.Agent, *ledger.Bundle) {
	r := who.Request
	if fd.Hooks.Score != nil {
		return fd.bestOf(fd.agentsFor(r.Shape), who)
	}
	var fitting []*cluster.Agent
	fd.Index.Ascend(r.Shape.Bundle.Scalars, func(ag *cluster.Agent) bool {
		if !r.Shape.MayFit(ag) {
			return true
		}
		if b, _ := fd.TakeFree(ag, who); b == nil {
			return true
		}
		fitting = append(fitting, ag)
		return r.Aversion(ag) > 0
	})
	return fd.bestOf(fitting, who)
}
