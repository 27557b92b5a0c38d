package hold

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/vec"
)

// futureRoom is the [fit.Room] of a hold: what will be free, and when.
type futureRoom struct {
	*siteSearch
	// deadline, unless it is never, allows only what is free by then, and prefers what is free last.
	deadline timers.Time
	spaces   map[*cluster.Agent]*cluster.HeldSpace
	spots    []futureSpot
}

// noRoom is never changed.
var noRoom ledger.Space

// A futureSpot is a spot, and when it will be free, which may be never.
type futureSpot struct {
	cluster.Spot
	at timers.Time
}

// arrange finds the site of a job that has several shapes, or rules on its own tasks.
func (s *siteSearch) arrange() *site {
	soonest := s.arrangeBy(timers.Never)
	if soonest == nil || soonest.until == timers.Never || soonest.until <= s.Now {
		return soonest
	}
	// Of all that open in time it takes the last, and leaves idle space to others.
	if last := s.arrangeBy(soonest.until); last != nil {
		last.until = soonest.until
		return last
	}
	return soonest
}

func (s *siteSearch) arrangeBy(deadline timers.Time) *site {
	room := &futureRoom{siteSearch: s, deadline: deadline, spaces: map[*cluster.Agent]*cluster.HeldSpace{}}
	who := s.who
	if s.fit.Arrange(&who, room) != fit.Placed {
		return nil
	}
	found := &site{}
	for _, spot := range room.spots {
		found.until = max(found.until, spot.at)
		s.TryNeighbor(spot.Agent, spot.Request, spot.Request.Spec.Labels, -1)
		if held := room.spaces[spot.Agent]; held != nil {
			found.spaces = append(found.spaces, held)
			delete(room.spaces, spot.Agent)
		}
	}
	return found
}

func (f *futureRoom) Agents(r *cluster.Request) []*cluster.Agent {
	if f.survey != nil && len(f.who.Job.Wanted) == 1 {
		return f.agents // a hold's pool is what suits its job
	}
	return slices.DeleteFunc(slices.Clone(f.agents), func(ag *cluster.Agent) bool { return !f.fit.Suits(ag, r) })
}

func (f *futureRoom) Left(ag *cluster.Agent) *ledger.Space {
	if f.deadline != timers.Never {
		// Room that is too little for a task still counts in the sum that several members need.
		if len(f.who.Job.Wanted) == 1 && f.tooLate(f.outlookOn(ag)) {
			return &noRoom
		}
		return f.unspoken(ag, f.dueBy(ag, &ag.Free, f.deadline))
	}
	return f.unspoken(ag, f.inTheEnd(ag))
}

// unspoken returns, possibly in scratch memory, some room less what other holds and earlier spots need.
func (f *futureRoom) unspoken(ag *cluster.Agent, room *ledger.Space) *ledger.Space {
	room = f.beside(ag, room)
	own := f.spaces[ag]
	if own == nil {
		return room
	}
	left := &f.scratch.left
	if room != left {
		left.Set(room)
	}
	left.Sub(&own.Need)
	return left
}

// opening returns the first room on an agent that one more task fits, and its time, or nil.
func (f *futureRoom) opening(ag *cluster.Agent, r *cluster.Request) (*ledger.Space, timers.Time) {
	room, items, at := &f.scratch.room, f.needs.Items(ag), f.Now
	room.Set(&ag.Free)
	for returns := f.returns(ag); ; returns = returns[1:] {
		if left := f.unspoken(ag, room); f.fit.Fits(left, ag, r) && f.affords(left, ag, r) {
			f.noteStart(at)
			return left, at
		}
		if len(returns) == 0 || returns[0].At > f.deadline {
			break
		}
		at = returns[0].At
		fit.Widen(room, &returns[0].Bundle.Space, items)
	}
	if left := f.Left(ag); f.deadline == timers.Never && f.fit.Fits(left, ag, r) && f.affords(left, ag, r) {
		return left, timers.Never
	}
	return nil, timers.Never
}

func (f *futureRoom) Quote(ag *cluster.Agent, who *cluster.Applicant) (cost fit.Cost, ok bool) {
	if o := f.outlookOn(ag); f.tooLate(o) && !f.mayHasten(o) || !f.admits(ag, who) {
		return cost, false
	}
	room, at := f.opening(ag, who.Request)
	cost.Worst[0] = int64(f.fit.Reluctance(ag, who))
	switch {
	case room == nil:
		return cost, false
	case f.deadline != timers.Never:
		cost.Sum = float64(f.deadline - at)
	case at != timers.Never:
		cost.Worst[1] = int64(at - f.Now)
	default:
		var taken vec.V
		if own := f.spaces[ag]; own != nil {
			taken = own.Need.Loose
		}
		cost.Worst[1] = int64(f.unknown - f.Now)
		cost.Sum = float64(1 + f.shortfall(ag, who.Request.Shape.Bundle.Scalars, 1, taken))
	}
	return cost, true
}

// tooLate reports that no task has room by the deadline on an agent with some outlook.
func (f *futureRoom) tooLate(o *outlook) bool { return o.soonest > f.deadline }

func (f *futureRoom) Floor(ag *cluster.Agent) (floor fit.Cost, ok bool) {
	o := f.outlookOn(ag)
	if f.deadline != timers.Never || f.mayHasten(o) {
		return floor, false
	}
	best := f.bestRank(o)
	floor.Worst[1], floor.Sum = int64(best.at-f.Now), float64(best.missing)
	return floor, true
}

func (f *futureRoom) Take(ag *cluster.Agent, who *cluster.Applicant) []*cluster.Agent {
	r := who.Request
	room, at := f.opening(ag, r)
	need := f.fit.Carve(room, ag, r)
	if f.spaces[ag] == nil {
		f.spaces[ag] = f.newSpace(ag)
	}
	f.spaces[ag].Need.Add(&need.Space)
	f.TryNeighbor(ag, r, r.Spec.Labels, 1)
	f.spots = append(f.spots, futureSpot{cluster.Spot{Request: r, Agent: ag, Need: need}, at})
	return nil
}

func (f *futureRoom) Undo() {
	last := f.spots[len(f.spots)-1]
	f.spots = f.spots[:len(f.spots)-1]
	f.spaces[last.Agent].Need.Sub(&last.Need.Space)
	f.TryNeighbor(last.Agent, last.Request, last.Request.Spec.Labels, -1)
}
