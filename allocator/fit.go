package allocator

import (
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/resources"
)

// A seeker is who looks for space: a task of a request, or a whole-offer client.
type seeker struct {
	client   *client
	job      *job
	request  *request
	coverage roletree.Coverage
	duration time.Duration // 0 if unknown
	// ration is the bound by which quota last ruled out an agent, or nil.
	ration *bound
}

func (a *Allocator) seeker(j *job) seeker {
	return seeker{client: j.client, job: j, request: j.wanted[0], coverage: a.coverage(j), duration: j.duration}
}

// A barrier is why an agent will not do. The zero value is none.
type barrier struct {
	kind ReasonKind
	name string
}

func (b barrier) stands() bool { return b.kind != "" }

// shuts returns what keeps some work off an agent, however much is free there.
func (a *Allocator) shuts(ag *agent, constraint placement.Constraint, gpu bool, tolerations []placement.Toleration) barrier {
	switch {
	case ag.hasGPUs && !gpu && !a.settings.shareGPUAgents:
		return barrier{kind: ReasonGPU}
	case !constraint.IsZero() && !constraint.Match(ag.Attributes):
		return barrier{ReasonConstraint, constraint.String()}
	case ag.upkeep != nil:
		return ag.upkeep.repels(tolerations)
	}
	return barrier{}
}

// shutsOut is shuts for a shape.
func (a *Allocator) shutsOut(ag *agent, s *shape) barrier {
	switch own := s.constraints[1]; {
	case !ag.active:
		return barrier{kind: ReasonInactive}
	case !own.IsZero() && !own.Match(ag.Attributes):
		return barrier{ReasonConstraint, own.String()}
	}
	return a.shuts(ag, s.constraints[0], s.gpu, s.tolerations)
}

// defers returns what keeps a task off an agent for now, space aside.
func (a *Allocator) defers(ag *agent, who *seeker) barrier {
	if ag.upkeep.draining() && !a.endsBy(who.duration, ag.upkeep.drainBy) {
		return barrier{kind: ReasonDrain}
	}
	r := who.request
	for i := range r.neighbors {
		if n := &r.neighbors[i]; !n.allows(&ag.Host) {
			return barrier{ReasonNeighbor, n.name}
		}
	}
	if bar := a.spoils(ag, who); bar.stands() || len(a.hooks.filter) == 0 {
		return bar
	}
	return a.hookFilters(ag, r)
}

// excludes returns what keeps a task off an agent, space aside.
func (a *Allocator) excludes(ag *agent, who *seeker) barrier {
	if bar := a.shutsOut(ag, who.request.shape); bar.stands() {
		return bar
	}
	return a.defers(ag, who)
}

// endsBy reports whether work that starts now is known to end by a time.
func (a *Allocator) endsBy(duration time.Duration, t tick) bool {
	return duration > 0 && t != never && a.now.Add(duration) <= t
}

// fit returns what a task would get of an agent's free resources, or why it
// gets none. The caller has asked shutsOut, and checked the shape against quota.
func (a *Allocator) fit(ag *agent, who *seeker) (*bundle, barrier) {
	r, c := who.request, who.client
	b := a.carve(a.usable(ag, who), ag, r)
	switch {
	case b == nil && len(ag.held) > 0 && a.carve(&ag.Free, ag, r) != nil:
		return nil, barrier{kind: ReasonHold}
	case b == nil:
		return nil, barrier{kind: ReasonCapacity}
	case ag.filters.Blocks(&c.filters, b.Resources) != nil:
		return nil, barrier{kind: ReasonFiltered}
	}
	if bar := a.defers(ag, who); bar.stands() {
		return nil, bar
	}
	// Reservations and mount disks make what counts against quota depend on the agent.
	if !a.unbounded(c) && (b != r.shape.bundle || who.job.size > 1 || c.hasReservations()) {
		if limit, over := a.exceeds(c, b.Unreserved, a.heldAgainst(who)); over {
			who.ration = new(limit)
			return nil, barrier{limit.kind(), a.ledger.Names.Name(limit.resource)}
		}
	}
	return b, barrier{}
}

// carve returns the resources that one task would take from some space on an
// agent, or nil if it does not fit.
func (a *Allocator) carve(from *space, ag *agent, r *request) *bundle {
	s := r.shape
	if s.plain && (!ag.Total.Mixed || len(ag.Total.Owners) == 0 || !r.client.hasReservations()) {
		if from.Loose.Covers(s.bundle.Loose) {
			return s.bundle
		}
		if !ag.Total.Mixed {
			return nil
		}
	}
	if !ag.Total.Mixed && !from.Loose.Covers(s.bundle.Loose) {
		return nil
	}
	pool := ledger.Union(a.ledger.Resources(from), ag.Total.Shared).
		Filter(func(item resources.Item) bool { return ledger.Usable(item, r.client.role) })
	taken, rest, err := pool.Take(s.bundle.Resources)
	if err != nil {
		return nil
	}
	ports, _, err := rest.TakePorts(s.ports)
	if err != nil {
		return nil
	}
	return a.ledger.Bundle(ledger.Union(taken, ports))
}

// copies returns how many tasks of a request fit in some space, up to most. If
// into is not nil, it adds their resources to it.
func (a *Allocator) copies(from *space, ag *agent, r *request, most int, into *space) int {
	if each := r.shape.bundle; r.shape.plain && !ag.Total.Mixed {
		for i, amount := range each.Loose {
			if have := from.Loose.At(i); have < amount {
				return 0
			} else if amount > 0 && most > 1 {
				most = int(min(int64(most), have/amount))
			}
		}
		if into != nil {
			into.Loose.Add(each.Loose, int64(most))
		}
		return most
	}
	left := space{Loose: slices.Clone(from.Loose), Fixed: from.Fixed}
	for n := range most {
		b := a.carve(&left, ag, r)
		if b == nil {
			return n
		}
		if left.Sub(&b.Space); into != nil {
			into.Add(&b.Space)
		}
	}
	return most
}

// affordable reports whether quota and the cluster's totals leave a job any chance.
func (a *Allocator) affordable(who *seeker) bool {
	c, j := who.client, who.job
	if c.framework.atCap(j.size) {
		return false
	}
	if j.size == 1 && a.unbounded(c) || c.hasReservations() {
		return true
	}
	aside := a.heldAgainst(who)
	for i, amount := range j.extra {
		if amount > a.ledger.Now.Roles.Spare(i) {
			return false
		}
	}
	_, over := a.exceeds(c, j.extra, aside)
	return !over
}
