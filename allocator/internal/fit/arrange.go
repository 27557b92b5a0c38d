package fit

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/census"
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/placement"
)

// Arrange finds spots in a room for a job's next task, or for all of its gang. It
// is the one search for gangs, so what a round could place on empty agents can be held
// for and claimed. On success the spots are taken, and otherwise none is.
//
// It picks domains for the rules that tie tasks together, fills them greedily, tries
// other orders of the members, and for a small gang backtracks.
func (fd *Finder) Arrange(who *cluster.Applicant, room Room) Result {
	return fd.arrange(who, who.Job.Wanted, room)
}

func (fd *Finder) arrange(who *cluster.Applicant, members []*cluster.Request, room Room) Result {
	s := search{fd: fd, who: who, room: room, steps: maxSteps}
	parts := make([]part, len(members))
	for i, r := range fd.hardestFirst(members) {
		parts[i] = part{r, who.Job.Count(r), room.Agents(r)}
	}
	s.findGuards(members)
	switch {
	case s.solve(parts, s.tiesOf(parts)):
		return Placed
	case s.gaveUp:
		return GaveUp
	}
	return Unplaced
}

// Intricate reports whether taking the best agent for one task after another could
// miss a rule of a job: it has a domain to pick, or members with rules on each other.
func Intricate(j *cluster.Job) bool {
	for _, r := range j.Wanted {
		for i := range r.Neighbors {
			if len(j.Wanted) > 1 || j.Waiting > 1 && r.Neighbors[i].Unanchored() {
				return true
			}
		}
	}
	return false
}

// A part is the tasks of one member, and the agents that they may have.
type part struct {
	request *cluster.Request
	tasks   int
	agents  []*cluster.Agent
}

// A search is one call of [Finder.Arrange].
type search struct {
	fd    *Finder
	who   *cluster.Applicant
	room  Room
	taken []bid
	// guards are the members' binding Away rules, which also hold against members placed later.
	guards []guard
	// steps is how much more it may backtrack.
	steps  int
	gaveUp bool
}

// A bid is a possible spot for one task.
type bid struct {
	request *cluster.Request
	agent   *cluster.Agent
	cost    Cost
	// packing is lower for the agent that the packing policy picks first.
	packing int64
}

// A guard is an Away rule of one member, and where that member's spots are.
type guard struct {
	owner *cluster.Request
	rule  *cluster.Neighbor
	spots *census.Count
}

func (s *search) findGuards(members []*cluster.Request) {
	for _, r := range members {
		for i := range r.Neighbors {
			if n := &r.Neighbors[i]; len(members) > 1 && n.Rule == placement.Away && s.fd.Binds(n, s.who) {
				s.guards = append(s.guards, guard{r, n, census.NewCount(n.Attribute)})
			}
		}
	}
}

// quote returns the bid of an agent for one more task of a member, if it has one.
func (s *search) quote(r *cluster.Request, ag *cluster.Agent) (bid, bool) {
	for _, g := range s.guards {
		if g.owner != r && g.spots.Near(&ag.Host) && g.rule.Repels(r.Spec.Labels) {
			return bid{}, false
		}
	}
	s.who.Request = r
	cost, ok := s.room.Quote(ag, s.who)
	if !ok {
		return bid{}, false
	}
	packing := s.fd.Index.Size(s.room.Left(ag).Loose)
	if s.fd.Settings.Spread {
		packing = -packing
	}
	return bid{r, ag, cost, packing}, true
}

func (s *search) take(b bid) (cheaper []*cluster.Agent) {
	s.taken = append(s.taken, b)
	s.guard(b, 1)
	s.who.Request = b.request
	return s.room.Take(b.agent, s.who)
}

func (s *search) guard(b bid, delta int) {
	for _, g := range s.guards {
		if g.owner == b.request {
			g.spots.Add(&b.agent.Host, delta)
		}
	}
}

// backTo takes back all but the first n spots.
func (s *search) backTo(n int) {
	for _, b := range slices.Backward(s.taken[n:]) {
		s.room.Undo()
		s.guard(b, -1)
	}
	s.taken = s.taken[:n]
}

// costFrom returns the cost of all but the first n spots.
func (s *search) costFrom(n int) (cost Cost) {
	for _, b := range s.taken[n:] {
		cost = cost.Plus(b.cost)
	}
	return cost
}

// hardestFirst orders a gang's members: those that follow others go last, and
// otherwise the constrained and the large go first.
func (fd *Finder) hardestFirst(members []*cluster.Request) []*cluster.Request {
	if len(members) == 1 {
		return members
	}
	free := func(r *cluster.Request) bool { return len(r.Neighbors) == 0 && r.Spec.Constraint.IsZero() }
	follows := func(r *cluster.Request) bool {
		return slices.ContainsFunc(r.Neighbors, func(n cluster.Neighbor) bool { return n.Rule == placement.With && !n.Founder })
	}
	return slices.SortedFunc(slices.Values(members), func(x, y *cluster.Request) int {
		return cmp.Or(
			cluster.CompareBools(follows(x), follows(y)),
			cluster.CompareBools(free(x), free(y)),
			cmp.Compare(fd.Index.Size(y.Shape.Bundle.Scalars), fd.Index.Size(x.Shape.Bundle.Scalars)),
			cluster.ByRequestID(x, y))
	})
}
