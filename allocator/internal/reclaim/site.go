package reclaim

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/vec"
)

// A site is what a search does to one agent, and could do.
type site struct {
	agent *cluster.Agent
	// victims are those there that could each be taken, and bound is at least what all of them would leave free.
	victims []*candidate
	bound   vec.V
	// slots is how many of the job's tasks fit in bound.
	slots int
	// gained is what the chosen victims free, and spent what the spots need.
	gained, spent ledger.Space
	spots         int

	// items says that it matters which ports, reservations and volumes come free.
	items bool
	// gathering says that victims and bound are in use.
	gathering bool
	// settled says that the claim was there first, so that holds do not bar it.
	settled bool
	// These back the slices while they are short.
	fewVictims [4]*candidate
	inline     [3][4]int64
}

// additive reports whether each victim adds just what it holds to the site's room.
// Holds and other claims may take some of that.
func (t *site) additive() bool { return len(t.agent.Held) == 0 && t.agent.Claims == nil }

// siteOf returns the search's site on an agent, making it if there is none.
func (s *search) siteOf(ag *cluster.Agent) *site {
	if ag.Reclaim.Stamp == s.stamp {
		return s.sites.at(ag.Reclaim.Index)
	}
	t, index := s.sites.next()
	ag.Reclaim = cluster.Mark{Stamp: s.stamp, Index: index}
	*t = site{agent: ag, items: s.needs.Items(ag)}
	t.victims, t.bound = t.fewVictims[:0], t.inline[0][:0]
	t.gained.Loose, t.spent.Loose = t.inline[1][:0], t.inline[2][:0]
	return t
}

// add makes a candidate that has been counted a victim of the search.
func (s *search) add(c *candidate) {
	s.victims = append(s.victims, c)
	s.gain(c)
}

func (s *search) gain(c *candidate) {
	for ag, held := range c.portions() {
		t := s.siteOf(ag)
		fit.Widen(&t.gained, held, t.items)
		s.roomy = append(s.roomy, ag)
	}
}

// giveUp undoes gain, and puts the candidate back in the books.
func (s *search) giveUp(c *candidate) {
	s.count(c, -1)
	for ag, held := range c.portions() {
		s.siteOf(ag).gained.Sub(held)
	}
}

// book adds a spot.
func (s *search) book(spot cluster.Spot) {
	s.spots = append(s.spots, spot)
	s.occupy(spot, 1)
}

// occupy counts a spot on its agent, among neighbours and in the books, or with -1 stops doing so.
func (s *search) occupy(spot cluster.Spot, sign int) {
	t := s.siteOf(spot.Agent)
	t.spots += sign
	if sign > 0 {
		t.spent.Add(&spot.Need.Space)
	} else {
		t.spent.Sub(&spot.Need.Space)
		s.roomy = append(s.roomy, spot.Agent)
	}
	s.TryNeighbor(spot.Agent, spot.Request, spot.Request.Spec.Labels, sign)
	// What it really takes stands in for its shape.
	if shape := spot.Request.Shape.Bundle; !shape.Scalars.Equal(spot.Need.Scalars) || !shape.Unreserved.Equal(spot.Need.Unreserved) {
		s.pledge(shape.Scalars, shape.Unreserved, -sign)
		s.pledge(spot.Need.Scalars, spot.Need.Unreserved, sign)
	}
}

// gross returns, in scratch memory, what the search has to spend on an agent once
// its own victims and those of older claims have left.
func (s *search) gross(t *site) *ledger.Space {
	room, ag := &s.scratch.room, t.agent
	room.Set(&ag.Free)
	if ag.Overcommitted() {
		return room
	}
	if len(ag.Held) > 0 {
		s.Unheld(room, ag, &s.who)
	}
	room.Add(&t.gained)
	switch claims := ag.Claims; {
	case claims == nil:
	case s.before != 0:
		s.addOlder(room, ag)
	case t.items:
		room.Add(&claims.Leaving)
		room.Sub(&claims.Unmet)
	default:
		fit.Widen(room, &claims.Leaving, false)
		room.Sub(&ledger.Space{Loose: claims.Unmet.Loose, Devices: claims.Unmet.Devices})
	}
	s.leaveHoldsRoom(room, t)
	return room
}

// leaveHoldsRoom cuts some room down, so that each hold that bars the claimant keeps a place on the agent.
func (s *search) leaveHoldsRoom(room *ledger.Space, t *site) {
	for _, held := range t.agent.Held {
		twin := held.Hold.Job.Client == s.who.Client && held.Hold.Job.Uses.Equal(s.who.Job.Uses) // it is no smaller work
		if !t.settled && !twin && s.Bars(held.Hold, &s.who) {
			beside := &s.scratch.beside
			beside.Set(&t.agent.Total.Space)
			beside.Sub(&held.Need)
			room.Limit(beside)
		}
	}
}

// addOlder adds what the claims before the search's own will leave over on an agent.
func (s *search) addOlder(room *ledger.Space, ag *cluster.Agent) {
	for t := range ag.Tasks.All() {
		if t.Victim != nil && t.Victim.Claim.Seq < s.before {
			room.Add(&t.Bundle.Space)
		}
	}
	for _, spot := range ag.Claims.Spots[:ag.Claims.From(s.before)] {
		room.Sub(s.Missing(spot))
	}
}

// future returns, in scratch memory, what is left on an agent after the search's spots.
func (s *search) future(t *site) *ledger.Space {
	room := s.gross(t)
	if t.spots > 0 {
		room.Sub(&t.spent)
	}
	return room
}

// futureWith is future once some more candidates have left, too.
func (s *search) futureWith(t *site, more []*candidate) *ledger.Space {
	if t.additive() && t.spots == 0 {
		room := s.gross(t)
		for _, c := range more {
			if held := c.on(t.agent); held != nil {
				fit.Widen(room, held, t.items)
			}
		}
		return room
	}
	gained := &s.scratch.trial
	gained.Set(&t.gained)
	for _, c := range more {
		if held := c.on(t.agent); held != nil {
			fit.Widen(&t.gained, held, t.items)
		}
	}
	room := s.future(t)
	t.gained.Set(gained)
	return room
}
