package reclaim

import (
	"cmp"
	"math"
	"slices"

	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
)

// progress is how far the search for a free spot has got for one request. What has
// not fitted fits later only if it is listed among the roomy agents again.
type progress struct {
	roomy    int
	free     capacity.Cursor[cluster.Agent]
	leftover capacity.Cursor[leftover]
}

// placeFree books a spot that needs no further victim, where the request minds it least.
func (s *search) placeFree(r *cluster.Request) bool {
	s.who.Request = r
	p := &progress{}
	if s.who.Job.Size > 1 {
		if s.progress == nil {
			s.progress = map[*cluster.Request]*progress{}
		}
		p = cmp.Or(s.progress[r], p)
		s.progress[r] = p
	}
	ag := s.firstFree(p, math.MaxInt)
	if ag == nil {
		return false
	}
	if reluctance := s.fit.Reluctance(ag, &s.who); reluctance > 0 {
		ag = cmp.Or(s.firstFree(&progress{}, reluctance), ag)
	}
	s.book(cluster.Spot{Request: r, Agent: ag, Need: s.fit.Carve(s.future(s.siteOf(ag)), ag, r)})
	return true
}

// firstFree returns an agent that the present request fits with less than some reluctance, or nil.
func (s *search) firstFree(p *progress, reluctance int) *cluster.Agent {
	shape := s.who.Request.Shape
	fits := func(ag *cluster.Agent) bool {
		return !s.fit.Check(ag, &s.who, s.future(s.siteOf(ag))).Blocks() && s.fit.Reluctance(ag, &s.who) < reluctance
	}
	for ; p.roomy < len(s.roomy); p.roomy++ {
		if fits(s.roomy[p.roomy]) {
			return s.roomy[p.roomy]
		}
	}
	if s.fit.FirstFor(shape) != nil && !s.fit.Cornered(&s.who) {
		if ag := s.Index.First(&p.free, shape.Query(), func(ag *cluster.Agent) bool { return shape.MayFit(ag) && fits(ag) }); ag != nil {
			return ag
		}
	}
	// What other claims leave over may be a younger one's.
	if s.reviewing || s.Claims.All.Len() == 0 {
		return nil
	}
	if l := s.leftoverIndex().First(&p.leftover, shape.Query(), func(l *leftover) bool { return l.free.Covers(shape.Bundle.Scalars) && fits(l.agent) }); l != nil {
		return l.agent
	}
	return nil
}

// prune spares every victim that the claimant fits without, the last in order first.
func (s *search) prune() {
	if len(s.victims) == 0 {
		return
	}
	s.scratch.order = append(s.scratch.order[:0], s.victims...)
	order := s.scratch.order
	if !s.reviewing {
		slices.SortStableFunc(order, s.inOrder)
	}
	var spotsOn map[*cluster.Agent][]int
	if len(s.spots) > 1 {
		spotsOn = map[*cluster.Agent][]int{}
		for i, spot := range s.spots {
			spotsOn[spot.Agent] = append(spotsOn[spot.Agent], i)
		}
	}
	for _, c := range slices.Backward(order) {
		if !c.sunk() && !s.repelled(c) {
			s.spare(c, spotsOn)
		}
	}
	s.victims = slices.DeleteFunc(s.victims, func(c *candidate) bool { return !c.chosen })
}

// spare drops a victim if the spots that it cleared can go elsewhere. The spots of
// a gang are indexed by agent.
func (s *search) spare(c *candidate, spotsOn map[*cluster.Agent][]int) {
	s.giveUp(c)
	var buffer [4]int
	moved := buffer[:0]
	for ag := range c.portions() {
		for t := s.siteOf(ag); t.spots > 0 && !s.gross(t).Contains(&t.spent); {
			i := 0
			if spotsOn != nil {
				i = spotsOn[ag][t.spots-1]
			}
			s.occupy(s.spots[i], -1)
			moved = append(moved, i)
		}
	}
	// One member cannot be moved without the others, if they have rules on each other.
	j := s.who.Job
	fits := len(moved) == 0 || len(j.Wanted) == 1 || !fit.Intricate(j)
	before := len(s.spots)
	for _, i := range moved {
		fits = fits && s.placeFree(s.spots[i].Request)
	}
	fits = fits && !s.short()
	fresh := s.spots[before:]
	s.spots = s.spots[:before]
	if fits {
		s.move(moved, fresh, spotsOn)
		return
	}
	for _, spot := range fresh {
		s.occupy(spot, -1)
	}
	s.count(c, 1)
	s.gain(c)
	for _, i := range moved {
		s.occupy(s.spots[i], 1)
	}
}

// move replaces some spots, which are the last on their agents, by fresh ones.
func (s *search) move(moved []int, fresh []cluster.Spot, spotsOn map[*cluster.Agent][]int) {
	for _, i := range moved {
		if ag := s.spots[i].Agent; spotsOn != nil {
			spotsOn[ag] = spotsOn[ag][:len(spotsOn[ag])-1]
		}
	}
	for k, i := range moved {
		s.spots[i] = fresh[k]
		if spotsOn != nil {
			spotsOn[fresh[k].Agent] = append(spotsOn[fresh[k].Agent], i)
		}
	}
}
