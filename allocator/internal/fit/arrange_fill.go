package fit

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/allocator/internal/ledger"
)

// The bounds of a search. Picking domains has none.
const (
	// maxReorderings is how often a gang is tried with another member first.
	maxReorderings = 3
	// maxBacktracked is the most tasks for which it backtracks.
	maxBacktracked = 32
	// maxTrySteps bounds the agents that it asks in backtracking within one choice of
	// domains, and maxSteps those of the whole search.
	maxTrySteps = 4096
	maxSteps    = 8 * maxTrySteps
)

// An order says which of two bids is taken first.
type order uint8

const (
	byCost order = iota
	byPacking
)

func (o order) before(x, y *bid) bool {
	switch {
	case o == byCost && x.cost != y.cost:
		return x.cost.Compare(y.cost) < 0
	case x.packing != y.packing:
		return x.packing < y.packing
	}
	return x.agent.Seq < y.agent.Seq
}

// fillAll places every part on its agents, or none.
func (s *search) fillAll(parts []part) bool {
	start := len(s.taken)
	// The cheapest agents may not fit together. Packing alone is how a round fills empty ones.
	for _, first := range []order{byCost, byPacking} {
		parts, costless := parts, true
		for range 1 + maxReorderings {
			failed := slices.IndexFunc(parts, func(p part) bool { return !s.fill(p, first) })
			if failed < 0 {
				return true
			}
			costless = costless && s.costFrom(start) == Cost{}
			s.backTo(start)
			if failed == 0 {
				break
			}
			// The members before it may have taken the only agents that it fits.
			parts = slices.Concat(parts[failed:failed+1], parts[:failed], parts[failed+1:])
		}
		if costless || len(parts) == 1 {
			break
		}
	}
	return len(parts) > 1 && s.measure(parts).enough && s.backtrack(parts)
}

// fill gives each task of a part the first bid in some order. If it fails, it leaves the spots that it took.
func (s *search) fill(p part, first order) bool {
	unasked := s.reserveFor(p, first)
	bids := heap.NewPile(make([]bid, 0, unasked.expectedBids()), first.before)
	var refused []*cluster.Agent
	ask := func(ag *cluster.Agent) {
		if b, ok := s.quote(p.request, ag); ok {
			bids.Push(b)
		} else if len(p.request.Neighbors) > 0 {
			refused = append(refused, ag)
		}
	}
	var allowed map[*cluster.Agent]bool
	askedAt := 0
	for placed := 0; placed < p.tasks; {
		for unasked.isDue(&bids) {
			unasked.callUp(ask)
		}
		if bids.Len() == 0 {
			if askedAt == placed {
				return false
			}
			// A rule such as Even comes to allow the agents that it refused.
			again := refused
			refused, askedAt = nil, placed
			for _, ag := range again {
				ask(ag)
			}
			continue
		}
		// A bid may have risen since it was made.
		was := bids.Pop()
		b, ok := was, true
		if askedAt != placed {
			b, ok = s.quote(p.request, was.agent)
		}
		if !ok || first.before(&was, &b) {
			ask(was.agent)
			continue
		}
		cheaper := s.take(b)
		placed++
		if placed == p.tasks {
			break
		}
		ask(b.agent)
		if len(cheaper) > 0 && allowed == nil {
			allowed = setOf(p.agents)
		}
		for _, ag := range cheaper {
			if allowed[ag] {
				ask(ag)
			}
		}
	}
	return true
}

func setOf(agents []*cluster.Agent) map[*cluster.Agent]bool {
	set := make(map[*cluster.Agent]bool, len(agents))
	for _, ag := range agents {
		set[ag] = true
	}
	return set
}

// backtrack tries every way to place some parts, within the bounds.
func (s *search) backtrack(parts []part) bool {
	tasks := 0
	for _, p := range parts {
		tasks += p.tasks
	}
	if tasks > maxBacktracked || s.steps <= 0 {
		s.gaveUp = true
		return false
	}
	t := tree{search: s, parts: slices.Clone(parts), stop: max(0, s.steps-maxTrySteps), alike: true}
	for i, p := range t.parts {
		t.parts[i].agents = s.inPackingOrder(p.agents)
		t.alike = t.alike && len(p.request.Neighbors) == 0 && p.request.Shape.Constraints[0].IsZero()
	}
	found := t.descend(0, 0, 0)
	s.gaveUp = s.gaveUp || !found && s.steps <= t.stop
	return found
}

func (s *search) inPackingOrder(agents []*cluster.Agent) []*cluster.Agent {
	sizes := make(map[*cluster.Agent]int64, len(agents))
	for _, ag := range agents {
		sizes[ag] = s.fd.Index.Size(s.room.Left(ag).Loose)
	}
	return slices.SortedFunc(slices.Values(agents), func(x, y *cluster.Agent) int {
		return cmp.Or(cmp.Compare(sizes[x], sizes[y]), cmp.Compare(x.Seq, y.Seq))
	})
}

// A tree is the choices that backtracking walks.
type tree struct {
	*search
	parts []part
	// stop is the number of steps left at which it gives up.
	stop int
	// alike says that the members cannot tell apart agents that have the same room.
	alike bool
}

// descend places the rest of the tasks, from one of a part on. The tasks of a part
// are all the same, so each goes to no earlier agent than the one before.
func (t *tree) descend(index, placed, from int) bool {
	if index == len(t.parts) {
		return true
	}
	p := t.parts[index]
	if placed == p.tasks {
		return t.descend(index+1, 0, 0)
	}
	var failed *ledger.Space
	for i := from; i < len(p.agents) && t.steps > t.stop; i++ {
		ag := p.agents[i]
		t.steps--
		if failed != nil && t.room.Left(ag).Equal(failed) {
			continue
		}
		b, ok := t.quote(p.request, ag)
		if !ok {
			continue
		}
		t.take(b)
		if t.descend(index, placed+1, i) {
			return true
		}
		t.backTo(len(t.taken) - 1)
		if t.alike && ag.Restrictions == nil {
			failed = new(ledger.Space)
			failed.Set(t.room.Left(ag))
		}
	}
	return false
}
