// Package queue says which waiting job is served next, and which are not worth asking again.
//
// Jobs that stand or fall together form a class (class.go). Classes stand in lines in the fair
// order (line.go), and those that fit nowhere sleep until an agent grows (queue.go, bay.go).
package queue

import (
	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/internal/roletree"
)

// The OfferLine keeps the line for offers from one round to the next, so that a
// round that frees one task's space meets few classes however many are waiting.
// It only saves work: with every class put back in line, rounds would decide the same.
//
// Each class is in line; or parked, on its shape or in a bay, because it fits no agent;
// or aside, to be tried whenever anything eases. A shape is quiet while it is known to
// fit no agent but those that have grown. A pass ends, leaving its classes in line,
// once all their shapes are quiet and too large for the grown agents.
type OfferLine struct {
	Open bool // a pass is under way

	Aside   list.List[cluster.Class]
	guarded list.List[cluster.Class] // in line, and with a guarantee above them

	active  list.List[cluster.Shape]         // have classes in line
	Untried int                              // of those, the ones that are not quiet
	quiet   capacity.Sleepers[cluster.Shape] // and the ones that are
	parked  capacity.Sleepers[cluster.Shape] // have classes parked

	bays   capacity.Sleepers[cluster.Bay]
	roused list.List[cluster.Client] // in line for their bays

	grown grown
	// failures counts the classes passed over since it last tried to end the pass.
	failures int
}

func (line *OfferLine) file(s *cluster.Shape) {
	active := s.Queue.InLine > 0
	s.Queue.Quiet = s.Queue.Quiet && (active || s.Queue.Parked.Len() > 0)
	line.active.Keep(&s.Queue.ActiveLink, s, active)
	line.quiet.Keep(&s.Queue.QuietWatch, s, s.Queue.Needs, active && s.Queue.Quiet)
	line.parked.Keep(&s.Queue.ParkWatch, s, s.Queue.Needs, s.Queue.Parked.Len() > 0)
	if s.Classes.Len() == 0 {
		line.quiet.Remove(&s.Queue.QuietWatch)
		line.parked.Remove(&s.Queue.ParkWatch)
	}
	switch untried := active && !s.Queue.Quiet; {
	case untried && !s.Queue.Untried:
		line.Untried++
	case !untried && s.Queue.Untried:
		line.Untried--
	default:
		return
	}
	s.Queue.Untried = !s.Queue.Untried
}

// unseat takes a class out of wherever it is. The caller files its shape.
func (q *Queue) unseat(k *cluster.Class) {
	switch line := &q.OfferLine; {
	case k.In(cluster.ForOffers):
		q.StepOut(k, cluster.ForOffers)
		line.guarded.Remove(&k.Queue.Seat)
		k.Shape.Queue.InLine--
	case k.Queue.Parked:
		k.Shape.Queue.Parked.Remove(&k.Queue.Seat)
		k.Queue.Parked = false
	case k.Queue.Bay != nil:
		q.leaveBay(k)
	default:
		line.Aside.Remove(&k.Queue.Seat)
	}
}

// SetAside takes a class out of line until anything eases.
func (q *Queue) SetAside(k *cluster.Class) {
	q.unseat(k)
	q.OfferLine.Aside.Push(&k.Queue.Seat, k)
	q.OfferLine.file(k.Shape)
}

// park is for a class whose shape fits no agent.
func (q *Queue) park(k *cluster.Class) {
	q.unseat(k)
	if k.Shape.Queue.Quiet = true; q.suitsBay(k) {
		q.enterBay(k)
	} else {
		k.Queue.Parked = true
		k.Shape.Queue.Parked.Push(&k.Queue.Seat, k)
	}
	q.OfferLine.file(k.Shape)
}

// seat puts a class that is not in line where it now belongs.
func (q *Queue) seat(k *cluster.Class) {
	if !q.fit.AnyFor(k.Shape) {
		q.park(k)
		return
	}
	who := q.fit.Applicant(k.First())
	if !k.Client.Eligible || !q.mayAfford(&who) {
		if k.Queue.Parked {
			q.SetAside(k)
		}
		return
	}
	q.lineUp(k, who.Coverage)
}

// mayAfford reports whether quota may leave a job a chance by its turn. What holds keep from
// it shrinks when others take their space, and a class that is woken has its turn regardless.
// Hierarchical DRF wakes none without asking, and counts each class in line as demand.
func (q *Queue) mayAfford(who *cluster.Applicant) bool {
	if len(q.Holds) == 0 || q.hierarchical() {
		return q.fit.Affordable(who)
	}
	_, over := q.fit.Exceeds(who.Client, who.Job.Extra, nil)
	return !over || q.fit.Affordable(who)
}

func (q *Queue) lineUp(k *cluster.Class, coverage roletree.Coverage) {
	q.unseat(k)
	q.Stand(k, cluster.ForOffers, coverage)
	q.OfferLine.guarded.Keep(&k.Queue.Seat, k, k.Client.Now.Quota.Guaranteed())
	k.Shape.Queue.InLine++
	q.OfferLine.file(k.Shape)
}

// Open starts a pass, or starts it again.
func (q *Queue) Open() {
	line := &q.OfferLine
	q.RefileJobs()
	if q.hierarchical() {
		q.ClearLine()
	}
	line.Open, line.failures = true, 0
	q.Pass++
	for k := range line.guarded.All() {
		if coverage := q.fit.Coverage(k.First()); coverage != k.Queue.Tickets[cluster.ForOffers].Coverage {
			q.Stand(k, cluster.ForOffers, coverage)
		}
	}
	for k := range line.Aside.All() {
		q.seat(k)
	}
	q.wakeParked()
	for _, c := range q.withCoveredSurplus() {
		q.reseat(c)
	}
}

// wakeParked gives a turn to the parked classes that may fit a grown agent.
func (q *Queue) wakeParked() {
	line := &q.OfferLine
	if len(q.Demand.Classes) == 0 {
		return
	}
	before := len(line.grown.agents)
	line.grown.agents = q.Index.Grown(line.grown.agents)
	if len(line.grown.agents) == before && line.roused.Len() == 0 {
		return
	}
	for c := range line.roused.All() {
		q.dismiss(c) // its coverage may have changed since the pass last started
	}
	line.grown.measure(q.Settings.ShareGPUAgents)
	q.wakeShapes()
	q.rouseBays()
}

// wakeShapes seats the classes that are parked on the shapes that fit a grown agent.
func (q *Queue) wakeShapes() {
	line := &q.OfferLine
	for _, s := range line.parked.Within(line.grown.peak) {
		search := constrained(s) || q.hierarchical()
		if !line.grown.mayTake(s.Queue.Needs, s.GPU) || search && !q.fit.AnyFor(s) {
			continue
		}
		for k := range s.Queue.Parked.All() {
			if search {
				q.seat(k)
			} else {
				q.wake(k, q.fit.Coverage(k.First()))
			}
		}
	}
}

// constrained reports whether a shape is worth a search before its classes are lined
// up. One would seldom rule out any other, and its turn brings one anyway.
func constrained(s *cluster.Shape) bool {
	return !s.Constraints[0].IsZero() || !s.Constraints[1].IsZero()
}

// wake is seat for a parked class, without a search.
func (q *Queue) wake(k *cluster.Class, coverage roletree.Coverage) {
	if k.Client.Eligible {
		q.lineUp(k, coverage)
	} else {
		q.SetAside(k)
	}
}

// MayFit reports false if the shape of a class in line plainly fits no agent. It looks at no agent.
func (q *Queue) MayFit(k *cluster.Class) bool {
	s := k.Shape
	return !s.Queue.Quiet || q.OfferLine.grown.mayTake(s.Queue.Needs, s.GPU) || q.Index.HasGrown()
}

// PassOver deals with the first class in line, which cannot be served.
func (q *Queue) PassOver(k *cluster.Class) {
	line, s := &q.OfferLine, k.Shape
	searched := q.MayFit(k)
	if searched && q.fit.AnyFor(s) {
		q.SetAside(k)
		return
	}
	s.Queue.Quiet = true
	line.file(s)
	// Looking at many grown agents is paid for by as many failures.
	const agentsPerFailure = 16
	if searched {
		line.grown.misses++
	}
	if line.grown.misses*agentsPerFailure >= len(line.grown.agents) {
		line.grown.measure(q.Settings.ShareGPUAgents)
	}
	line.failures++
	if line.Untried == 0 && line.failures*agentsPerFailure >= len(line.grown.agents) {
		line.failures = 0
		if !line.quiet.Any(line.grown.peak) && q.dismissHopeless() {
			line.Open = false
			return
		}
	}
	q.park(k)
}

// Close ends a pass.
func (q *Queue) Close() {
	if q.hierarchical() {
		q.ClearLine()
	}
	q.OfferLine.Open, q.OfferLine.grown.agents = false, cluster.Wiped(q.OfferLine.grown.agents)
	q.OfferLine.grown.measure(q.Settings.ShareGPUAgents)
}

// ClearLine sets aside every class that is in line.
func (q *Queue) ClearLine() {
	for s := range q.OfferLine.active.All() {
		for k := range s.Classes.All() {
			if k.In(cluster.ForOffers) {
				q.SetAside(k)
			}
		}
	}
}

// Queue says which waiting job is next.
type Queue struct {
	*cluster.State
	fit       *fit.Finder
	OfferLine OfferLine
	lastShape *cluster.Shape // of the latest request, or nil
}

// New returns an empty queue.
func New(state *cluster.State, finder *fit.Finder) *Queue { return &Queue{State: state, fit: finder} }
