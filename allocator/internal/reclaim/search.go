package reclaim

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// A search is one attempt at a plan. While it runs, the claimant and the victims so
// far are counted in the later books; when it ends they are not, so that planning
// changes nothing.
type search struct {
	*Planner
	who   cluster.Applicant
	mode  mode
	stamp uint64
	needs fit.Needs
	// mayHoldItems says that the claimant wants something that no share counts.
	mayHoldItems bool
	// evictsNeighbors says that it has a binding Away rule, so that victims count as gone from their domains.
	evictsNeighbors bool
	// reviewing says that it judges a claim again, and before, unless 0, hides the claims from that seq on.
	reviewing bool
	before    uint64

	givers  []giver
	spots   []cluster.Spot
	victims []*candidate
	// marks has, for each spot that Take added, how many victims there were before.
	marks []int
	// ready lists the agents that could be cleared, and slots counts the tasks that they could take.
	ready []*cluster.Agent
	slots int
	// cheapest, unless 0, is a cost from which no agent is worth a quote.
	cheapest float64
	// roomy lists the agents that it has made room on. It only grows.
	roomy    []*cluster.Agent
	progress map[*cluster.Request]*progress

	// pledged and pledgedExtra are the claimant's part in the later books.
	pledged, pledgedExtra vec.V
	noticed               vec.V
	newlyLeaving          map[*cluster.Framework]int
	newlyUnavailable      map[*cluster.Request]int

	objections Objection
	oldestWin  uint64 // of the victims that were safe for having won their place
	// hasRight says that it has met a victim that it may take, and metSurplus one of an elastic gang.
	hasRight, metSurplus bool

	scratch scratch
}

// scratch is memory that searches reuse.
type scratch struct {
	room, trial, beside ledger.Space
	order, taken, best  []*candidate
	books               ledger.Bundle
}

// A mode says which victims a search may take, and how it compares them.
type mode struct {
	// painless confines it to victims that lose no work.
	painless bool
	// breakElastic takes elastic gangs whole, and not by their surplus. spareGroups breaks no group.
	breakElastic, spareGroups bool
	// shrunk are the elastic gangs that it takes by their surplus all the same.
	shrunk []*cluster.Group
	// despiteAvailability lets a guarantee take tasks that their request needs.
	despiteAvailability bool
	// below, unless 0, has it go by the loss alone, and take only victims that cost less.
	below float64
	// savers confines it to victims whose loss does not grow with time.
	savers bool
	// priorities bounds the priority of the victims in some roles.
	priorities map[*roletree.Node]int
}

func (m *mode) allows(c *candidate) bool {
	switch {
	case c.painless():
		return true
	case m.painless, m.below != 0 && c.cost >= m.below:
		return false
	case c.kind == surplus:
		return !m.breaks(c)
	case c.kind == elastic && !m.breaks(c), c.kind != loose && m.spareGroups:
		return false
	}
	if m.priorities == nil {
		return true
	}
	most, bounded := m.priorities[c.client().Later.Quota]
	return !bounded || c.priority <= most
}

// breaks reports whether the elastic gang of a candidate is to be taken whole.
func (m *mode) breaks(c *candidate) bool {
	return m.breakElastic && !slices.Contains(m.shrunk, c.tasks()[0].Group)
}

// newSearch starts a search, in the memory of the last.
func (pr *Planner) newSearch(who cluster.Applicant, m mode) *search {
	s := &pr.search
	*s = search{
		Planner: pr, who: who, mode: m, stamp: pr.newStamp(), needs: fit.NeedsOf(who.Job),
		givers: s.givers[:0], spots: s.spots[:0], victims: s.victims[:0], marks: s.marks[:0], ready: s.ready[:0], roomy: s.roomy[:0],
		pledged: s.pledged[:0], pledgedExtra: s.pledgedExtra[:0], noticed: s.noticed[:0], scratch: s.scratch,
	}
	pr.sites.rewind()
	for _, r := range who.Job.Wanted {
		s.mayHoldItems = s.mayHoldItems || !r.Shape.Plain
		for i := range r.Neighbors {
			n := &r.Neighbors[i]
			s.evictsNeighbors = s.evictsNeighbors || n.Rule == placement.Away && !n.Prefer
		}
	}
	return s
}

// run looks for a plan, and returns it or nil.
func (s *search) run() *Plan {
	j := s.who.Job
	s.findGivers()
	if len(s.givers) == 0 && !s.mayNeedNoVictim() {
		return nil
	}
	s.steps += stepsPerSearch
	s.pledge(j.Uses, j.Extra, 1)
	// Room under limits comes first, since its victims may free agents too. With
	// reservations, how much is needed is known only once the spots are.
	found := (s.who.Client.HasReservations() || s.makeRoom()) && s.findSpots() && s.makeRoom()
	if found {
		s.prune()
		found = s.lawful(s.victims) && (s.hasRight || s.mode.painless || len(s.victims) == 0)
	}
	return s.finish(found)
}

// mayNeedNoVictim reports false unless the claims under way could leave room for the job.
func (s *search) mayNeedNoVictim() bool {
	shape := s.who.Request.Shape
	return s.Claims.All.Len() > 0 && (s.fit.FirstFor(shape) != nil || s.anyLeftover(shape))
}

// pledge adds to the claimant's part in the later books.
func (s *search) pledge(scalars, unreserved vec.V, sign int) {
	s.pledgeFor(s.who.Client, scalars, unreserved, sign)
	s.pledged.Add(scalars, int64(sign))
	s.pledgedExtra.Add(unreserved, int64(sign))
}

func (s *search) pledgeFor(c *cluster.Client, scalars, unreserved vec.V, sign int) {
	books := &s.scratch.books
	books.Scalars, books.Unreserved = scalars, unreserved
	s.Ledger.Pledge(&c.Account, books, int64(sign))
}

// finish takes the search out of the books, and returns its plan if it was found.
func (s *search) finish(found bool) (p *Plan) {
	if found {
		p = &Plan{Who: s.who, Spots: slices.Clone(s.spots), Victims: make([]*cluster.Victim, len(s.victims))}
		for i, c := range s.victims {
			p.Victims[i] = s.recordOf(c)
			p.Loss += c.cost
		}
	}
	for _, c := range s.victims {
		s.count(c, -1)
	}
	for _, spot := range s.spots {
		s.TryNeighbor(spot.Agent, spot.Request, spot.Request.Spec.Labels, -1)
	}
	s.pledgeFor(s.who.Client, s.pledged, s.pledgedExtra, -1)
	return p
}

// recordOf returns the victim that a candidate is, with the reason for taking it.
func (s *search) recordOf(c *candidate) *cluster.Victim {
	v := c.record()
	if v == nil {
		v = &cluster.Victim{Client: c.client(), Tasks: slices.Clone(c.tasks()), Offers: c.offers(), Awaited: c.awaited, Deadline: timers.Never}
	}
	switch {
	case c.judged():
		v.Cause = cmp.Or(s.reason(c), v.Cause)
	case !c.awaited:
		v.Cause = cmp.Or(v.Cause, s.reason(c), cluster.CauseGangBroken) // it is going anyway
	}
	return v
}
