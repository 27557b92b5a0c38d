package sharetree

import (
	"container/heap"
	"math"
	"slices"

	"github.com/tender/tender/internal/vec"
)

// Set is a set of resource indexes.
type Set [vec.MaxNames / 64]uint64

// Has reports whether i is in the set.
func (s *Set) Has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

// Add puts i in the set.
func (s *Set) Add(i int) { s[i/64] |= 1 << (i % 64) }

// SetSaturated names the resources that hierarchical DRF ignores.
func (t *Tree[C]) SetSaturated(saturated Set) {
	if t.policy == HierarchicalDRF && saturated != t.saturated {
		t.saturated, t.recount = saturated, true
	}
}

// SetDemand says whether a client could use more. One that could not is blocked.
func (t *Tree[C]) SetDemand(client *Node[C], demanding bool) {
	if s := client.scaled; s != nil && s.demanding != demanding {
		s.demanding = demanding
		t.note(client, wishChanged)
	}
}

// scaled is a node's state under hierarchical DRF (Bhattacharya et al., SoCC
// 2013). As fractions of the cluster, a parent is taken to use
//
//	lowest * Σ (use / share) over unblocked children + Σ use over blocked ones
//
// where lowest is the least share of an unblocked child. Both sums are kept
// incrementally, and so is the heap that gives lowest.
type scaled struct {
	// demanding is of a client, and wasDemanding is what the last walk went by.
	demanding, wasDemanding bool

	unblocked            byShare
	directions, blockage []exact

	share float64
	// place is its index among its parent's unblocked children plus 1, or 0 if it is blocked.
	place int
	// part is what it now adds to its parent's directions, or to its blockage if it is blocked.
	part []exact
}

// rescale returns the share of a node whose children are up to date, and
// replaces its part in its parent's sums.
func (t *Tree[C]) rescale(n *Node[C]) float64 {
	s, parent := n.scaled, n.Parent.scaled
	s.wasDemanding = s.demanding
	if n.Parent.isLone {
		return 0 // its parent goes by what it holds
	}
	var buffer [8]float64
	use := t.use(n, buffer[:0])
	var dominant float64
	for _, u := range use {
		dominant = max(dominant, u)
	}
	s.share = dominant / n.Weight
	if parent == nil {
		return s.share
	}
	parent.add(s, -1)
	unblocked := len(s.unblocked) > 0
	if n.isLone {
		unblocked = n.fork.scaled.demanding
	}
	parent.unblocked.keep(s, unblocked)
	s.part = s.part[:0]
	for _, u := range use {
		if unblocked && u > 0 {
			u /= s.share
		}
		s.part = append(s.part, toExact(u))
	}
	parent.add(s, 1)
	return s.share
}

func (t *Tree[C]) use(n *Node[C], use []float64) []float64 {
	s := n.scaled
	var lowest float64
	scales := !n.isLone && len(s.unblocked) > 0
	if scales {
		lowest = s.unblocked[0].share
	}
	for i, total := range t.counted {
		var u float64
		switch {
		case total <= 0:
		case !scales:
			u = float64(n.Held.At(i)) / float64(total) // nothing is scaled, so nothing need be rounded
		default:
			u = float64(lowest*at(s.directions, i)) + at(s.blockage, i)
		}
		use = append(use, u)
	}
	return use
}

func (s *scaled) add(child *scaled, sign int64) {
	sums := &s.blockage
	if child.place > 0 {
		sums = &s.directions
	}
	for len(*sums) < len(child.part) {
		*sums = append(*sums, exact{})
	}
	for i, x := range child.part {
		(*sums)[i].whole += sign * x.whole
		(*sums)[i].fraction += sign * x.fraction
	}
}

// byShare is a heap with the least share on top.
type byShare []*scaled

// keep has a node in its place in the heap exactly when in is true.
func (h *byShare) keep(s *scaled, in bool) {
	switch was := s.place > 0; {
	case was && in:
		heap.Fix(h, s.place-1)
	case was:
		heap.Remove(h, s.place-1)
	case in:
		heap.Push(h, s)
	}
}

func (h *byShare) Len() int           { return len(*h) }
func (h *byShare) Less(i, j int) bool { return (*h)[i].share < (*h)[j].share }

func (h *byShare) Swap(i, j int) {
	nodes := *h
	nodes[i], nodes[j] = nodes[j], nodes[i]
	nodes[i].place, nodes[j].place = i+1, j+1
}

func (h *byShare) Push(x any) {
	s := x.(*scaled)
	*h = append(*h, s)
	s.place = len(*h)
}

func (h *byShare) Pop() any {
	end := len(*h) - 1
	s := (*h)[end]
	*h, s.place = slices.Delete(*h, end, end+1), 0
	return s
}

// exact is a number in fixed point. Unlike floats, its sums do not depend on
// the order of the terms, so a restored tree agrees with the original.
type exact struct{ whole, fraction int64 }

const exactOne = 1 << 40

func toExact(x float64) exact {
	whole, fraction := math.Modf(x)
	return exact{int64(whole), int64(math.Round(float64(fraction * exactOne)))}
}

func at(sums []exact, i int) float64 {
	if i >= len(sums) {
		return 0
	}
	return float64(sums[i].whole) + float64(float64(sums[i].fraction)/exactOne)
}
