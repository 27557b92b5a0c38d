package reclaim

import (
	"cmp"
	"slices"

	"github.com/tender/tender/internal/roletree"
)

// shortfall returns the size of the room that the claimant lacks under quota, and the
// lowest role that lacks any: the root, if only headroom does.
func (s *search) shortfall() (size uint64, under *roletree.Node) {
	c := s.who.Client
	if s.fit.Hooks.Limits == nil && s.Ledger.Later.Roles.Unbounded(c.Later.Quota) {
		return 0, nil
	}
	s.pledgeFor(c, s.pledged, s.pledgedExtra, -1)
	for i, amount := range s.pledgedExtra {
		if amount <= 0 {
			continue
		}
		if b := s.fit.LaterRoom(c, i); b.Room < amount {
			size += uint64(amount - b.Room)
			if under == nil || b.By.Depth > under.Depth {
				under = b.By
			}
		}
	}
	s.pledgeFor(c, s.pledged, s.pledgedExtra, 1)
	return size, under
}

// short reports whether quota would keep the claimant from what it has pledged.
func (s *search) short() bool {
	size, _ := s.shortfall()
	return size > 0
}

// makeRoom takes victims until quota allows the claimant, and reports whether it does.
// Only those under a limit can make room there, so it looks at no others.
func (s *search) makeRoom() bool {
	lacking, under := s.shortfall()
	if lacking > 0 && !s.withinCeiling() {
		return false
	}
	for lacking > 0 {
		within := under
		try := func(c *candidate) bool {
			if !c.unreserved().Overlaps(s.pledgedExtra) || !s.mode.painless && !s.mayTake(c) || !s.take(c) {
				return true
			}
			s.steps += stepsPerSite
			// A role that is past its limit gains no room from its first victims.
			now, nowUnder := s.shortfall()
			if now >= lacking && !s.relievesLimit(c) {
				s.count(c, -1)
				return true
			}
			s.add(c)
			s.remeasure()
			s.hasRight, lacking, under = true, now, nowUnder
			return lacking > 0 && under.Depth >= within.Depth
		}
		s.walkCheapest(within, try)
		if lacking > 0 && under.Depth >= within.Depth {
			return false
		}
	}
	return true
}

// walkCheapest is walk in the order that the mode asks for.
func (s *search) walkCheapest(within *roletree.Node, visit func(*candidate) bool) {
	var all []*candidate
	switch {
	case s.mode.painless:
		s.findPainless()
		all = slices.DeleteFunc(slices.Clone(s.painless), func(c *candidate) bool {
			return c.chosen || c.taken || !c.client().Later.Quota.Within(within)
		})
	case s.mode.below != 0:
		s.walk(within, func(c *candidate) bool {
			all = append(all, c)
			return true
		})
		slices.SortStableFunc(all, func(x, y *candidate) int { return cmp.Compare(x.cost, y.cost) })
	default:
		s.walk(within, visit)
	}
	for _, c := range all {
		if !visit(c) {
			return
		}
	}
}

func (s *search) withinCeiling() bool {
	for i, amount := range s.pledgedExtra {
		if amount > s.Ledger.Later.Roles.Ceiling(s.who.Client.Later.Quota, i) {
			return false
		}
	}
	return true
}

// relievesLimit reports whether a victim counts against a limit that the claimant still passes.
func (s *search) relievesLimit(c *candidate) bool {
	for n := s.who.Client.Later.Quota.Parent; !n.IsRoot(); n = n.Parent {
		if !c.client().Later.Quota.Within(n) {
			continue
		}
		for i, amount := range c.unreserved() {
			if amount > 0 && n.Margin(i) < 0 {
				return true
			}
		}
	}
	return false
}
