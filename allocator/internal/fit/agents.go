package fit

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
)

// maxPinned is the most agents that are quicker to look at than to search for.
const maxPinned = 32

// Pinned reports whether a shape's constraints confine it to a few agents.
func (fd *Finder) Pinned(s *cluster.Shape) bool {
	return s.Anchors != nil && fd.AnchoredTo(s.Anchors) <= maxPinned
}

// PinnedTo returns, oldest first, the agents that a pinned shape may match.
func (fd *Finder) PinnedTo(s *cluster.Shape) (agents []*cluster.Agent) {
	for _, l := range s.Anchors {
		agents = slices.AppendSeq(agents, maps.Keys(fd.Labelled(l)))
	}
	slices.SortFunc(agents, func(x, y *cluster.Agent) int { return cmp.Compare(x.Seq, y.Seq) })
	return slices.Compact(agents)
}

// FirstFor returns the first agent that a shape may fit now, for someone, or nil.
func (fd *Finder) FirstFor(s *cluster.Shape) *cluster.Agent {
	if !fd.Pinned(s) {
		return fd.Index.First(&s.Cursor, s.Query(), s.MayFit)
	}
	agents := fd.AgentsFor(s)
	if len(agents) == 0 {
		return nil
	}
	return slices.MinFunc(agents, func(x, y *cluster.Agent) int { return fd.Index.Compare(&x.Entry, &y.Entry) })
}

// AgentsFor returns the agents that a shape may fit now. No decision may follow their order.
func (fd *Finder) AgentsFor(s *cluster.Shape) (agents []*cluster.Agent) {
	if fd.Pinned(s) {
		return slices.DeleteFunc(fd.PinnedTo(s), func(ag *cluster.Agent) bool { return !s.MayFit(ag) })
	}
	fd.Index.Each(s.Query(), func(ag *cluster.Agent) {
		if s.MayFit(ag) {
			agents = append(agents, ag)
		}
	})
	return agents
}

// Suited yields, oldest first, the agents that suit a request; see [Finder.Suits].
func (fd *Finder) Suited(r *cluster.Request) iter.Seq[*cluster.Agent] {
	return func(yield func(*cluster.Agent) bool) {
		agents := fd.AgentList.All()
		if fd.Pinned(r.Shape) {
			agents = slices.Values(fd.PinnedTo(r.Shape))
		}
		for ag := range agents {
			if fd.Suits(ag, r) && !yield(ag) {
				return
			}
		}
	}
}
