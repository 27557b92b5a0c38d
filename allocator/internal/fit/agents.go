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
	if s.Constraints[0].IsZero() && s.Constraints[1].IsZero() {
		return false
	}
	if s.Pins.Epoch != fd.SizeEpoch() {
		s.Pins = fd.pinsOf(s)
	}
	return s.Pins.Few
}

func (fd *Finder) pinsOf(s *cluster.Shape) cluster.Pins {
	pins := cluster.Pins{Epoch: fd.SizeEpoch()}
	anchors := fd.AnchorsOf(s.Constraints[0])
	if anchors == nil {
		anchors = fd.AnchorsOf(s.Constraints[1])
	}
	if anchors == nil || fd.AnchoredTo(anchors) > maxPinned {
		return pins
	}
	for _, l := range anchors {
		pins.Agents = slices.AppendSeq(pins.Agents, maps.Keys(fd.Labelled(l)))
	}
	slices.SortFunc(pins.Agents, func(x, y *cluster.Agent) int { return cmp.Compare(x.Seq, y.Seq) })
	pins.Few, pins.Agents = true, slices.Compact(pins.Agents)
	return pins
}

// FirstFor returns the first agent that a shape may fit now, for someone, or nil.
func (fd *Finder) FirstFor(s *cluster.Shape) (first *cluster.Agent) {
	if !fd.Pinned(s) {
		return fd.Index.First(&s.Cursor, s.Query(), s.MayFit)
	}
	for _, ag := range s.Pins.Agents {
		if s.MayFit(ag) && (first == nil || fd.Index.Compare(&ag.Entry, &first.Entry) < 0) {
			first = ag
		}
	}
	return first
}

// AgentsFor returns the agents that a shape may fit now. No decision may follow their order.
func (fd *Finder) AgentsFor(s *cluster.Shape) (agents []*cluster.Agent) {
	if fd.Pinned(s) {
		return slices.DeleteFunc(slices.Clone(s.Pins.Agents), func(ag *cluster.Agent) bool { return !s.MayFit(ag) })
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
			agents = slices.Values(r.Shape.Pins.Agents)
		}
		for ag := range agents {
			if fd.Suits(ag, r) && !yield(ag) {
				return
			}
		}
	}
}
