package reclaim

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
)

// Resume makes a plan for a claim that has been suspended, with no other victims than
// some of these, or returns nil. If judge, each needs its reason again.
func (p *Plan) Resume(c *cluster.Claim, victims []*cluster.Victim, judge bool) *Plan {
	p.Planning.surveyed = true // what other claims leave over may be a younger one's
	for _, v := range victims {
		if v.Measure(); v.First == nil {
			continue
		}
		if !judge || !v.Judged() {
			p.count(v, 1)
		} else if !p.takeLawfully(v) {
			continue
		}
		p.add(v)
	}
	found := p.Who.Client.Eligible && p.reberth(c.Spots) && !p.short()
	if found {
		p.prune()
		found = !judge || p.lawful(p.Victims)
	}
	if p.finish(found); !found {
		return nil
	}
	return p
}

// reberth keeps the spots that will still do, and finds others for the rest.
func (p *Plan) reberth(spots []*cluster.ClaimedSpot) bool {
	var moved []*cluster.Request
	for _, b := range spots {
		p.Who.Request, p.change(b.Agent).settled = b.Request, true
		refused := b.Agent.Filters.Blocks(&p.Who.Client.Filters, b.Need.Resources) != nil
		if !refused && !p.fit.Excludes(b.Agent, &p.Who).Blocks() && p.future(b.Agent).Contains(&b.Need.Space) {
			p.book(&cluster.Spot{Request: b.Request, Agent: b.Agent, Need: b.Need})
		} else {
			moved = append(moved, b.Request)
		}
	}
	return !slices.ContainsFunc(moved, func(r *cluster.Request) bool { return !p.placeFree(r) })
}

// ReplanAlone resumes a claim while younger claims are still in the books. It
// asks no reason again.
func (pr *Planner) ReplanAlone(c *cluster.Claim, victims []*cluster.Victim) *Plan {
	pr.BeginPlanning()
	defer pr.EndPlanning()
	p := pr.NewPlan(c.Job)
	p.before = c.Seq
	return p.Resume(c, victims, false)
}
