package allocator

import (
	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/internal/vec"
)

// The lineup keeps the line for offers from one round to the next, so that a
// round that frees one task's space meets few classes however many are waiting.
// It only saves work: with every class put back in line, rounds would decide the same.
//
// Each class is in line; or parked on its shape, which fits no agent; or aside,
// to be tried whenever anything eases. A shape is quiet while it is known to fit
// no agent but those that have grown. A pass ends, leaving its classes in line,
// once all their shapes are quiet and too large for the grown agents.
type lineup struct {
	open  bool   // a pass is under way
	count uint64 // grows with each pass, and whenever quota may have eased in one

	aside   list.List[class]
	guarded list.List[class] // in line, and with a guarantee above them

	active   list.List[shape]         // have classes in line
	restless int                      // of those, the ones that are not quiet
	dozing   capacity.Sleepers[shape] // and the ones that are
	parked   capacity.Sleepers[shape] // have classes parked

	grown    []*agent
	peak     vec.V
	failures int // since the peak was last worked out
}

// standing is a shape's part in the lineup.
type standing struct {
	inLine               int
	parked               list.List[class]
	quiet, restless      bool
	activeLink           list.Link[shape]
	dozeWatch, parkWatch capacity.Watch[shape]
}

func (u *lineup) file(s *shape) {
	active := s.inLine > 0
	s.quiet = s.quiet && (active || s.parked.Len() > 0)
	u.active.Keep(&s.activeLink, s, active)
	u.dozing.Keep(&s.dozeWatch, s, s.bundle.Scalars, active && s.quiet)
	u.parked.Keep(&s.parkWatch, s, s.bundle.Scalars, s.parked.Len() > 0)
	switch restless := active && !s.quiet; {
	case restless && !s.restless:
		u.restless++
	case !restless && s.restless:
		u.restless--
	default:
		return
	}
	s.restless = !s.restless
}

// unseat takes a class out of wherever it is. The caller files its shape.
func (a *Allocator) unseat(k *class) {
	switch u := &a.lineup; {
	case k.in(forOffers):
		a.stepOut(k, forOffers)
		u.guarded.Remove(&k.seat)
		k.shape.inLine--
	case k.parked:
		k.shape.parked.Remove(&k.seat)
		k.parked = false
	default:
		u.aside.Remove(&k.seat)
	}
}

func (a *Allocator) setAside(k *class) {
	a.unseat(k)
	a.lineup.aside.Push(&k.seat, k)
	a.lineup.file(k.shape)
}

// park is for a class whose shape fits no agent.
func (a *Allocator) park(k *class) {
	a.unseat(k)
	k.parked, k.shape.quiet = true, true
	k.shape.parked.Push(&k.seat, k)
	a.lineup.file(k.shape)
}

// seat puts a class that is not in line where it now belongs.
func (a *Allocator) seat(k *class) {
	if a.firstFor(k.shape) == nil {
		a.park(k)
		return
	}
	who := a.seeker(k.first())
	if !k.client.eligible || !a.affordable(&who) {
		if k.parked {
			a.setAside(k)
		}
		return
	}
	a.unseat(k)
	a.stand(k, forOffers, who.coverage)
	a.lineup.guarded.Keep(&k.seat, k, k.client.Now.Quota.Guaranteed())
	k.shape.inLine++
	a.lineup.file(k.shape)
}

// openSized starts a pass, or starts it again.
func (a *Allocator) openSized() {
	u := &a.lineup
	a.refileJobs()
	if a.hierarchical() {
		a.clearLine()
	}
	u.open, u.failures = true, 0
	u.count++
	for k := range u.guarded.All() {
		if coverage := a.coverage(k.first()); coverage != k.tickets[forOffers].coverage {
			a.stand(k, forOffers, coverage)
		}
	}
	for k := range u.aside.All() {
		a.seat(k)
	}
	a.wakeShapes()
}

// wakeShapes seats the parked classes of the shapes that fit a grown agent.
func (a *Allocator) wakeShapes() {
	u := &a.lineup
	if len(a.demand.classes) == 0 {
		return
	}
	before := len(u.grown)
	u.grown = a.index.Grown(u.grown)
	if len(u.grown) == before {
		return
	}
	for _, s := range u.parked.Within(u.peakOf(u.grown[before:])) {
		if a.firstFor(s) != nil {
			for k := range s.parked.All() {
				a.seat(k)
			}
		}
	}
}

// peakOf returns the most that any of some agents has free of each resource.
func (u *lineup) peakOf(agents []*agent) vec.V {
	u.peak = u.peak[:0]
	for _, ag := range agents {
		u.peak.Raise(ag.FreeScalars)
	}
	return u.peak
}

// passOver deals with the first class in line, which cannot be served.
func (a *Allocator) passOver(k *class) {
	u, s := &a.lineup, k.shape
	if a.firstFor(s) != nil {
		a.setAside(k)
		return
	}
	s.quiet = true
	u.file(s)
	// Looking at many grown agents is paid for by as many failures.
	const agentsPerFailure = 16
	u.failures++
	if u.restless == 0 && u.failures*agentsPerFailure >= len(u.grown) {
		u.failures = 0
		if !u.dozing.Any(u.peakOf(u.grown)) {
			u.open = false
			return
		}
	}
	a.park(k)
}

func (a *Allocator) closeSized() {
	if a.hierarchical() {
		a.clearLine()
	}
	a.lineup.open, a.lineup.grown = false, wiped(a.lineup.grown)
}

// clearLine sets aside every class that is in line.
func (a *Allocator) clearLine() {
	for s := range a.lineup.active.All() {
		for k := range s.classes.All() {
			if k.in(forOffers) {
				a.setAside(k)
			}
		}
	}
}
