package reclaim

import (
	"iter"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/sharetree"
)

// An Objection is a set of grounds on which victims may not be taken.
type Objection uint16

// The grounds.
const (
	NoReason Objection = 1 << iota // no guarantee, share or priority gives a right to them
	Covered                        // by their own guarantees
	Protected
	Won // they won their places after the claimant was declared
	Young
	Vetoed
	Capped     // too much is under notice
	Wanted     // the claimant asks to be with them
	Busy       // they are starting, or were killed and have not exited
	Needed     // for their request's availability
	Minimum    // their elastic gangs have no surplus
	Costly     // they would lose too much for a fair share
	Preference // the claimant fits but for a preference
)

// take counts a candidate as gone in the later books, if that is lawful so far.
// One that is about to end anyway needs no reason.
func (s *search) take(c *candidate) bool {
	if c.awaited && c.immunity == 0 && !s.wants(c) {
		s.count(c, 1)
		return true
	}
	if !s.mayTake(c) {
		return false
	}
	s.count(c, 1)
	if s.reason(c) == "" {
		s.count(c, -1)
		s.objections |= NoReason
		return false
	}
	return true
}

// mayTake reports whether nothing but a lack of reason keeps a candidate from being taken next.
func (s *search) mayTake(c *candidate) bool {
	objection := s.objection(c)
	s.objections |= objection
	return objection == 0
}

// count takes a candidate out of the later books, or with -1 puts it back.
func (s *search) count(c *candidate, sign int) {
	s.pledgeFor(c.client(), c.scalars, c.unreserved(), -sign)
	c.chosen = sign > 0
	s.steps += stepsPerCount
	if s.evictsNeighbors {
		for _, t := range c.tasks() {
			s.TryNeighbor(t.Agent, nil, t.Labels, -sign)
		}
		for _, o := range c.offers() {
			if o.Request != nil {
				s.TryNeighbor(o.Agent, nil, o.Request.Spec.Labels, -sign)
			}
		}
	}
	if c.painless() {
		return
	}
	s.noticed.Add(c.scalars, int64(sign))
	for _, t := range c.tasks() {
		if s.price != nil && !t.Leaving {
			tally(&s.newlyLeaving, t.Client.Framework, sign)
		}
		if r := t.Request; r != nil && r.Spec.Min+r.Spec.MinAvailable > 0 && t.Available() {
			tally(&s.newlyUnavailable, r, sign)
		}
	}
}

func tally[K comparable](counts *map[K]int, key K, delta int) {
	if *counts == nil {
		*counts = map[K]int{}
	}
	(*counts)[key] += delta
}

// objection returns why a candidate may not be taken next, whatever the reason.
func (s *search) objection(c *candidate) Objection {
	if c.immunity != 0 {
		return c.immunity
	}
	own, theirs := s.who.Client, c.client()
	level := theirs.Later.Quota.Lowest()
	switch {
	case theirs.Later.Quota != own.Later.Quota:
		_, level = roletree.Part(own.Later.Quota, theirs.Later.Quota)
		if level.Covers(c.scalars, nil) {
			return Covered
		}
	case !s.Settings.Reclaim.ByPriority || c.priority >= s.who.Job.Priority:
		return NoReason
	case s.who.Job.Surplus && theirs == own && c.kind != surplus:
		return Minimum // a framework's minimums come before its surplus
	}
	switch {
	case s.isPeer(c):
		return NoReason
	case s.protected(c, level):
		return Protected
	case s.hasWon(c):
		return Won
	case s.wants(c):
		return Wanted
	case c.painless():
		return 0
	}
	return s.brake(c)
}

// brake returns what keeps a candidate that would lose work from being put under notice.
func (s *search) brake(c *candidate) Objection {
	switch {
	case c.kind != loose && c.record() == nil && slices.ContainsFunc(c.tasks(), func(t *cluster.Task) bool { return t.Victim != nil }):
		return Busy // part of its elastic gang has been claimed since it was listed
	case c.kind == surplus && s.beyondSurplus(c.tasks()[0]):
		return Minimum
	case s.needed(c) && (!s.mode.despiteAvailability || !s.byGuarantee(c)):
		return Needed
	case s.overCap(c):
		return Capped
	case s.vetoed(c):
		return Vetoed
	}
	return 0
}

// isPeer reports whether a candidate would come back as the claimant's equal: it is a
// task of the claimant, or its request in the same role has since been raised.
func (s *search) isPeer(c *candidate) bool {
	j := s.who.Job
	for _, t := range c.tasks() {
		r := t.Request
		if r != nil && r.Job != nil && (r.Job == j || r.Client.Now.Quota == j.Client.Now.Quota && r.Spec.Priority >= j.Priority) {
			return true
		}
	}
	return false
}

// hasWon applies the rule that makes evictions end: what was won through a
// claim yields only to a request declared later, or to one better covered.
func (s *search) hasWon(c *candidate) bool {
	if c.several == nil {
		return s.yieldsTo(c.first.Won)
	}
	// Any member of an elastic gang may have come through a claim of its own.
	return slices.ContainsFunc(c.tasks(), func(t *cluster.Task) bool { return s.yieldsTo(t.Won) }) ||
		slices.ContainsFunc(c.offers(), func(o *cluster.Offer) bool { return s.yieldsTo(o.Won) })
}

// yieldsTo reports whether the claimant must respect a win.
func (s *search) yieldsTo(won cluster.Win) bool {
	if won.Claim == 0 || s.who.Job.Declared > won.Claim || s.who.Coverage > won.Coverage {
		return false
	}
	if s.oldestWin == 0 || won.Claim < s.oldestWin {
		s.oldestWin = won.Claim
	}
	return true
}

// wants reports whether the claimant asks to be with the candidate.
func (s *search) wants(c *candidate) bool {
	if s.Demand.Attractions == 0 {
		return false
	}
	for _, r := range s.who.Job.Wanted {
		for i := range r.Neighbors {
			for _, labels := range c.labels() {
				if r.Neighbors[i].Draws(labels) {
					return true
				}
			}
		}
	}
	return false
}

// labels yields the agent and the labels of each of the candidate's tasks and sized offers.
func (c *candidate) labels() iter.Seq2[*cluster.Agent, placement.Attributes] {
	return func(yield func(*cluster.Agent, placement.Attributes) bool) {
		for _, t := range c.tasks() {
			if !yield(t.Agent, t.Labels) {
				return
			}
		}
		for _, o := range c.offers() {
			if o.Request != nil && !yield(o.Agent, o.Request.Spec.Labels) {
				return
			}
		}
	}
}

// beyondSurplus reports whether taking one more task would leave its elastic request below its minimum.
func (s *search) beyondSurplus(t *cluster.Task) bool {
	left := t.Request.Surplus() - s.newlyUnavailable[t.Request]
	return left < 0 || left == 0 && t.Available()
}

// needed reports whether taking a candidate would leave a request with fewer tasks available than it asks for.
func (s *search) needed(c *candidate) bool {
	var more map[*cluster.Request]int
	for _, t := range c.tasks() {
		if r := t.Request; r != nil && r.Spec.MinAvailable > 0 && t.Available() {
			tally(&more, r, 1)
			if more[r]+s.newlyUnavailable[r] > r.Spare() {
				return true
			}
		}
	}
	return false
}

func (s *search) overCap(c *candidate) bool {
	for _, most := range s.mostUnderNotice {
		more := c.scalars.At(most.Index)
		if more > 0 && s.Claims.Noticed.At(most.Index)+s.noticed.At(most.Index)+more > most.Amount {
			return true
		}
	}
	return false
}

func (s *search) vetoed(c *candidate) bool {
	if s.price == nil {
		return false
	}
	f := c.client().Framework
	leaving := f.Leaving + s.newlyLeaving[f]
	for _, t := range c.tasks() {
		if !t.Leaving {
			leaving++
		}
		if leaving == 1 && c.record() == nil {
			continue // it was asked just this for the price
		}
		if _, allowed := s.price(t, s.workLost(t), leaving-1); !allowed {
			return true
		}
	}
	return false
}

// byGuarantee reports whether the claimant, which is in the books, is covered against a candidate.
func (s *search) byGuarantee(c *candidate) bool {
	own, theirs := s.who.Client.Later.Quota, c.client().Later.Quota
	if own == theirs {
		return false
	}
	level, _ := roletree.Part(own, theirs)
	return level.Covers(s.who.Job.Uses, nil)
}

// reason returns why a candidate that has been counted may be taken, or nothing.
func (s *search) reason(c *candidate) cluster.Cause {
	own, theirs := s.who.Client, c.client()
	switch {
	case own.Later.Quota == theirs.Later.Quota:
		return cluster.CausePriority
	case s.byGuarantee(c):
		return cluster.CauseGuarantee
	case s.Settings.Reclaim.NoFairShare:
		return ""
	case s.Settings.Reclaim.LossRatio > 0 && c.record() != nil && c.record().Cause == cluster.CauseGuarantee:
		return "" // its loss was never weighed, so a fair share must be claimed afresh
	case !s.reviewing && s.BehindInHistory(theirs, own):
		return "" // history moves by time alone, so it does not end a claim that is under way
	}
	mine, other := sharetree.Part(own.Later.Share, theirs.Later.Share)
	if s.fairShare().Allows(side(mine), side(other), s.who.Job.Uses) {
		return cluster.CauseFairShare
	}
	return ""
}

// lawful reports whether there is a reason for each of some victims, now that all are counted.
func (s *search) lawful(victims []*candidate) bool {
	return !slices.ContainsFunc(victims, func(c *candidate) bool { return c.judged() && s.reason(c) == "" })
}
