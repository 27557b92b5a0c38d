package reclaim

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
)

// Revise judges again a claim that is out of the books, with only the older ones in
// them. It returns a plan that has no new victim, or nil if the claim must end.
func (pr *Planner) Revise(c *cluster.Claim) *Plan {
	who := pr.fit.Applicant(c.Job)
	paid := slices.ContainsFunc(c.Victims, func(v *cluster.Victim) bool { return v.Gone() || v.Sunk() })
	if !paid && slices.ContainsFunc(c.Victims, (*cluster.Victim).Judged) && pr.onlyPrefers(who) {
		return nil
	}
	return pr.newReview(who).resume(c.Spots, c.Victims, judgeAgain)
}

// Substitute returns a plan for a suspended claim with no other victims than some of
// these, or nil. It asks no reason again, and leaves younger claims in the books.
func (pr *Planner) Substitute(c *cluster.Claim, victims []*cluster.Victim) *Plan {
	s := pr.newReview(pr.fit.Applicant(c.Job))
	s.before = c.Seq
	return s.resume(c.Spots, victims, takeOnTrust)
}

// verify puts a fresh plan through the review that its claim would meet in the next round,
// so that no claim is made only to be dropped.
func (pr *Planner) verify(p *Plan) *Plan {
	spots := make([]*cluster.ClaimedSpot, len(p.Spots))
	for i, spot := range p.Spots {
		spots[i] = &cluster.ClaimedSpot{Spot: spot}
	}
	// Offers go at once, so each task must be a lawful victim without them.
	slices.SortStableFunc(p.Victims, func(x, y *cluster.Victim) int { return cluster.CompareBools(len(x.Offers) == 0, len(y.Offers) == 0) })
	verified := pr.newReview(p.Who).resume(spots, p.Victims, judgeAgain)
	if verified != nil {
		verified.Loss = p.Loss
	}
	return verified
}

func (pr *Planner) newReview(who cluster.Applicant) *search {
	s := pr.newSearch(who, mode{despiteAvailability: true})
	s.reviewing = true
	return s
}

// A scrutiny says whether each victim needs its reason again.
type scrutiny bool

const (
	judgeAgain  scrutiny = true
	takeOnTrust scrutiny = false
)

// resume makes a plan of some spots and victims, or returns nil.
func (s *search) resume(spots []*cluster.ClaimedSpot, victims []*cluster.Victim, judge scrutiny) *Plan {
	s.pledge(s.who.Job.Uses, s.who.Job.Extra, 1)
	for _, spot := range spots {
		t := s.siteOf(spot.Agent)
		t.settled, t.items = true, t.items || spot.Need.HasItems()
	}
	for _, v := range victims {
		c := s.candidateFor(v)
		switch {
		case c == nil:
		case judge == takeOnTrust || !c.judged():
			s.count(c, 1)
			s.add(c)
		case s.take(c):
			s.add(c)
		}
	}
	found := s.who.Client.Eligible && s.keepSpots(spots) && !s.short()
	if found {
		s.prune()
		found = judge == takeOnTrust || s.lawful(s.victims)
	}
	return s.finish(found)
}

// candidateFor returns what is left of a victim, or nil.
func (pr *Planner) candidateFor(v *cluster.Victim) *candidate {
	tasks := v.Tasks
	if v.Claim != nil && slices.ContainsFunc(tasks, func(t *cluster.Task) bool { return t.Victim != v }) {
		tasks = slices.Collect(v.Live())
	}
	if len(tasks)+len(v.Offers) == 0 {
		return nil
	}
	c, _ := pr.candidates.next()
	c.setSeveral(tasks, v.Offers)
	c.several.record, c.awaited = v, v.Awaited
	if shrinks(tasks) {
		c.kind = surplus
	}
	return c
}

// shrinks reports whether a victim's tasks are one of an elastic gang that goes on.
func shrinks(tasks []*cluster.Task) bool {
	return len(tasks) == 1 && tasks[0].Elastic() && hasUnclaimedMate(tasks[0])
}

func hasUnclaimedMate(t *cluster.Task) bool {
	for mate := range t.Group.Tasks.All() {
		if mate != t && mate.Victim == nil {
			return true
		}
	}
	return false
}

// keepSpots books the spots that will still do, and finds others for the rest.
func (s *search) keepSpots(spots []*cluster.ClaimedSpot) bool {
	var moved []*cluster.Request
	for _, spot := range spots {
		s.who.Request = spot.Request
		ag := spot.Agent
		refused := ag.Filters.Blocks(&s.who.Client.Filters, spot.Need.Resources) != nil
		if !refused && !s.fit.Check(ag, &s.who, nil).Blocks() && s.future(s.siteOf(ag)).Contains(&spot.Need.Space) {
			s.book(spot.Spot)
		} else {
			moved = append(moved, spot.Request)
		}
	}
	if len(moved) == 0 {
		return true
	}
	if !fit.Intricate(s.who.Job) {
		return !slices.ContainsFunc(moved, func(r *cluster.Request) bool { return !s.placeFree(r) })
	}
	for _, spot := range s.spots {
		s.occupy(spot, -1)
	}
	s.spots = s.spots[:0]
	s.gatherFree()
	return s.fit.Arrange(&s.who, s) == fit.Placed
}
