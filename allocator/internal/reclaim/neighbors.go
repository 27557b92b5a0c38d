package reclaim

import (
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/placement"
)

// takeObjectors takes the tasks and offers that the present request's Away rules
// object to around an agent. It returns those that it took, and whether that was all.
func (s *search) takeObjectors(ag *cluster.Agent) (taken []*candidate, all bool) {
	if !s.evictsNeighbors || s.reviewing {
		return nil, true
	}
	r := s.who.Request
	for i := range r.Neighbors {
		n := &r.Neighbors[i]
		if n.Rule != placement.Away || n.Prefer || !n.Count.Near(&ag.Host) {
			continue
		}
		for _, c := range s.objectorsTo(n, ag) {
			if c.chosen {
				continue
			}
			if c.taken || !s.mode.allows(c) || !s.take(c) {
				return taken, false
			}
			s.hasRight = s.hasRight || !c.awaited
			taken = append(taken, c)
		}
	}
	return taken, true
}

// objectorsTo returns what a rule objects to in an agent's domain, but for the victims of claims.
func (s *search) objectorsTo(n *cluster.Neighbor, ag *cluster.Agent) (objectors []*candidate) {
	domain := []*cluster.Agent{ag}
	if value, _ := ag.Domain(n.Attribute); n.Attribute != "" {
		domain = slices.Collect(maps.Keys(s.Labelled(cluster.Label{Name: n.Attribute, Value: value})))
	}
	for _, other := range domain {
		s.steps += other.Tasks.Len()
		for t := range other.Tasks.All() {
			if t.Victim == nil && n.Repels(t.Labels) {
				objectors = append(objectors, s.taskCandidate(t))
			}
		}
		for o := range other.Offers.All() {
			if o.Request != nil && n.Repels(o.Request.Spec.Labels) {
				objectors = append(objectors, s.offerCandidate(o))
			}
		}
	}
	slices.SortFunc(objectors, compareCandidates)
	return objectors
}

// repelled reports whether a spot's Away rule needs a victim gone.
func (s *search) repelled(c *candidate) bool {
	if !s.evictsNeighbors {
		return false
	}
	for ag, labels := range c.labels() {
		if slices.ContainsFunc(s.spots, func(spot cluster.Spot) bool { return spot.Repels(ag, labels) }) {
			return true
		}
	}
	return false
}
