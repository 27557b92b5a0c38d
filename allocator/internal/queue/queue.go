package queue

import (
	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/internal/vec"
)

// The Lineup keeps the line for offers from one round to the next, so that a
// round that frees one task's space meets few classes however many are waiting.
// It only saves work: with every class put back in line, rounds would decide the same.
//
// Each class is in line; or parked on its shape, which fits no agent; or aside,
// to be tried whenever anything eases. A shape is quiet while it is known to fit
// no agent but those that have grown. A pass ends, leaving its classes in line,
// once all their shapes are quiet and too large for the grown agents.
type Lineup struct {
	Open bool // a pass is under way

	Aside   list.List[cluster.Class]
	guarded list.List[cluster.Class] // in line, and with a guarantee above them

	active   list.List[cluster.Shape]         // have classes in line
	Restless int                              // of those, the ones that are not quiet
	dozing   capacity.Sleepers[cluster.Shape] // and the ones that are
	parked   capacity.Sleepers[cluster.Shape] // have classes parked

	grown    []*cluster.Agent
	peak     vec.V
	failures int // since the peak was last worked out
}

func (u *Lineup) file(s *cluster.Shape) {
	active := s.Queue.InLine > 0
	s.Queue.Quiet = s.Queue.Quiet && (active || s.Queue.Parked.Len() > 0)
	u.active.Keep(&s.Queue.ActiveLink, s, active)
	u.dozing.Keep(&s.Queue.DozeWatch, s, s.Bundle.Scalars, active && s.Queue.Quiet)
	u.parked.Keep(&s.Queue.ParkWatch, s, s.Bundle.Scalars, s.Queue.Parked.Len() > 0)
	if s.Classes.Len() == 0 {
		u.dozing.Remove(&s.Queue.DozeWatch)
		u.parked.Remove(&s.Queue.ParkWatch)
	}
	switch restless := active && !s.Queue.Quiet; {
	case restless && !s.Queue.Restless:
		u.Restless++
	case !restless && s.Queue.Restless:
		u.Restless--
	default:
		return
	}
	s.Queue.Restless = !s.Queue.Restless
}

// unseat takes a class out of wherever it is. The caller files its shape.
func (q *Queue) unseat(k *cluster.Class) {
	switch u := &q.Lineup; {
	case k.In(cluster.ForOffers):
		q.StepOut(k, cluster.ForOffers)
		u.guarded.Remove(&k.Queue.Seat)
		k.Shape.Queue.InLine--
	case k.Queue.Parked:
		k.Shape.Queue.Parked.Remove(&k.Queue.Seat)
		k.Queue.Parked = false
	default:
		u.Aside.Remove(&k.Queue.Seat)
	}
}

func (q *Queue) SetAside(k *cluster.Class) {
	q.unseat(k)
	q.Lineup.Aside.Push(&k.Queue.Seat, k)
	q.Lineup.file(k.Shape)
}

// park is for a class whose shape fits no agent.
func (q *Queue) park(k *cluster.Class) {
	q.unseat(k)
	k.Queue.Parked, k.Shape.Queue.Quiet = true, true
	k.Shape.Queue.Parked.Push(&k.Queue.Seat, k)
	q.Lineup.file(k.Shape)
}

// seat puts a class that is not in line where it now belongs.
func (q *Queue) seat(k *cluster.Class) {
	if !q.fit.AnyFor(k.Shape) {
		q.park(k)
		return
	}
	who := q.fit.Applicant(k.First())
	if !k.Client.Eligible || !q.fit.Affordable(&who) {
		if k.Queue.Parked {
			q.SetAside(k)
		}
		return
	}
	q.unseat(k)
	q.Stand(k, cluster.ForOffers, who.Coverage)
	q.Lineup.guarded.Keep(&k.Queue.Seat, k, k.Client.Now.Quota.Guaranteed())
	k.Shape.Queue.InLine++
	q.Lineup.file(k.Shape)
}

// Open starts a pass, or starts it again.
func (q *Queue) Open() {
	u := &q.Lineup
	q.RefileJobs()
	if q.hierarchical() {
		q.ClearLine()
	}
	u.Open, u.failures = true, 0
	q.Pass++
	for k := range u.guarded.All() {
		if coverage := q.fit.Coverage(k.First()); coverage != k.Queue.Tickets[cluster.ForOffers].Coverage {
			q.Stand(k, cluster.ForOffers, coverage)
		}
	}
	for k := range u.Aside.All() {
		q.seat(k)
	}
	q.wakeShapes()
}

// wakeShapes seats the parked classes of the shapes that fit a grown agent.
func (q *Queue) wakeShapes() {
	u := &q.Lineup
	if len(q.Demand.Classes) == 0 {
		return
	}
	before := len(u.grown)
	u.grown = q.Index.Grown(u.grown)
	if len(u.grown) == before {
		return
	}
	for _, s := range u.parked.Within(u.peakOf(u.grown[before:])) {
		if q.fit.AnyFor(s) {
			for k := range s.Queue.Parked.All() {
				q.seat(k)
			}
		}
	}
}

// peakOf returns the most that any of some agents has free of each resource.
func (u *Lineup) peakOf(agents []*cluster.Agent) vec.V {
	u.peak = u.peak[:0]
	for _, ag := range agents {
		u.peak.Raise(ag.FreeScalars)
	}
	return u.peak
}

// PassOver deals with the first class in line, which cannot be served.
func (q *Queue) PassOver(k *cluster.Class) {
	u, s := &q.Lineup, k.Shape
	if q.fit.AnyFor(s) {
		q.SetAside(k)
		return
	}
	s.Queue.Quiet = true
	u.file(s)
	// Looking at many grown agents is paid for by as many failures.
	const agentsPerFailure = 16
	u.failures++
	if u.Restless == 0 && u.failures*agentsPerFailure >= len(u.grown) {
		u.failures = 0
		if !u.dozing.Any(u.peakOf(u.grown)) {
			u.Open = false
			return
		}
	}
	q.park(k)
}

func (q *Queue) Close() {
	if q.hierarchical() {
		q.ClearLine()
	}
	q.Lineup.Open, q.Lineup.grown = false, cluster.Wiped(q.Lineup.grown)
}

// ClearLine sets aside every class that is in line.
func (q *Queue) ClearLine() {
	for s := range q.Lineup.active.All() {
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
	fit    *fit.Finder
	Lineup Lineup
}

// New returns an empty queue.
func New(state *cluster.State, finder *fit.Finder) *Queue { return &Queue{State: state, fit: finder} }
