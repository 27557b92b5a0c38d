package reclaim

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
)

// prune spares every victim that the claimant fits without, the last taken first.
func (p *Plan) prune() {
	kept := len(p.Victims)
	for _, v := range slices.Backward(p.Victims) {
		if v.Sunk() || !p.spare(v) {
			kept--
			p.Victims[kept] = v
		}
	}
	p.Victims = p.Victims[kept:]
}

// spare drops a victim if the spots that it cleared can go elsewhere.
func (p *Plan) spare(v *cluster.Victim) bool {
	var moved []*cluster.Spot
	p.count(v, -1)
	for ag, held := range v.Portions() {
		c := p.changes[ag]
		c.gained.Sub(held)
		for len(c.spots) > 0 && !p.gross(ag).Contains(&c.spent) {
			moved = append(moved, p.vacate(ag))
		}
	}
	before := len(p.Spots)
	fits := !slices.ContainsFunc(moved, func(s *cluster.Spot) bool { return !p.placeFree(s.Request) }) && !p.short()
	fresh := p.Spots[before:]
	p.Spots = p.Spots[:before]
	if fits {
		for i, s := range moved {
			p.changes[fresh[i].Agent].replace(fresh[i], s)
		}
		return true
	}
	for _, s := range slices.Backward(fresh) {
		p.vacate(s.Agent)
	}
	p.count(v, 1)
	p.gain(v)
	for _, s := range slices.Backward(moved) {
		p.occupy(s)
	}
	return false
}

// replace has an old spot, which the plan lists, take the place of a fresh one.
func (c *change) replace(fresh, old *cluster.Spot) {
	*old = *fresh
	for i := len(c.spots) - 1; ; i-- {
		if c.spots[i] == fresh {
			c.spots[i] = old
			return
		}
	}
}
