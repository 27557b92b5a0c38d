package allocator

import (
	"slices"
)

// prune spares every victim that the claimant fits without, the last taken first.
func (p *plan) prune() {
	kept := len(p.victims)
	for _, v := range slices.Backward(p.victims) {
		if v.sunk() || !p.spare(v) {
			kept--
			p.victims[kept] = v
		}
	}
	p.victims = p.victims[kept:]
}

// spare drops a victim if the spots that it cleared can go elsewhere.
func (p *plan) spare(v *victim) bool {
	var moved []*spot
	p.count(v, -1)
	for ag, held := range v.portions() {
		c := p.changes[ag]
		c.gained.Sub(held)
		for len(c.spots) > 0 && !p.gross(ag).Contains(&c.spent) {
			moved = append(moved, p.vacate(ag))
		}
	}
	before := len(p.spots)
	fits := !slices.ContainsFunc(moved, func(s *spot) bool { return !p.placeFree(s.request) }) && !p.short()
	fresh := p.spots[before:]
	p.spots = p.spots[:before]
	if fits {
		for i, s := range moved {
			p.changes[fresh[i].agent].replace(fresh[i], s)
		}
		return true
	}
	for _, s := range slices.Backward(fresh) {
		p.vacate(s.agent)
	}
	p.count(v, 1)
	p.gain(v)
	for _, s := range slices.Backward(moved) {
		p.occupy(s)
	}
	return false
}

// replace has an old spot, which the plan lists, take the place of a fresh one.
func (c *change) replace(fresh, old *spot) {
	*old = *fresh
	for i := len(c.spots) - 1; ; i-- {
		if c.spots[i] == fresh {
			c.spots[i] = old
			return
		}
	}
}
