package roletree

import "github.com/tender/tender/internal/vec"

// Coverage has a bit for each level of the tree at which some work is covered,
// the top level highest, so that better covered work has the larger value.
type Coverage uint64

// At reports whether the work is covered at a node above it.
func (c Coverage) At(n *Node) bool { return c&bit(n) != 0 }

// With adds the level of a node.
func (c Coverage) With(n *Node) Coverage { return c | bit(n) }

func bit(n *Node) Coverage { return 1 << (63 - n.Depth) }

// governed reports whether the node or a sibling has a guarantee for resource i.
func (n *Node) governed(i int) bool {
	p := n.Parent
	return p.promised.At(i) > 0 || p.Own != nil && p.Own.subscribers > 0 && p.Own.guarantee.At(i) > 0
}

// Covers reports whether work that uses some resources is covered at the node:
// it uses a governed one, and in each of those the node is within its guarantee
// after consuming extra more.
func (n *Node) Covers(uses, extra vec.V) bool {
	return n.within(uses, func(i int) int64 { return n.Consumed(i) + extra.At(i) })
}

// Shields is like [Node.Covers] for a node that consumes only the given amounts.
func (n *Node) Shields(uses, consumed vec.V) bool { return n.within(uses, consumed.At) }

func (n *Node) within(uses vec.V, consumed func(i int) int64) bool {
	covered := false
	for i, x := range uses {
		if x > 0 && n.governed(i) {
			// Revocable work consumes nothing, but a guarantee of zero does not cover it.
			if g := n.guarantee.At(i); g == 0 || consumed(i) > g {
				return false
			}
			covered = true
		}
	}
	return covered
}

// Lowest returns the lowest level at which an Own node can be covered: itself,
// or its role if it has no siblings.
func (n *Node) Lowest() *Node {
	if n.Parent.children == 0 {
		return n.Parent
	}
	return n
}

// Within reports whether the node is another, or below it.
func (n *Node) Within(above *Node) bool {
	for n.Depth > above.Depth {
		n = n.Parent
	}
	return n == above
}

// Coverage returns the levels above an Own node at which [Node.Covers] holds.
func (n *Node) Coverage(uses, extra vec.V) Coverage {
	var c Coverage
	for n = n.Lowest(); !n.IsRoot(); n = n.Parent {
		if len(n.guarantee) > 0 && n.Covers(uses, extra) {
			c = c.With(n)
		}
	}
	return c
}

// Part returns the ancestors of two different Own nodes just below the role
// where their paths part.
func Part(a, b *Node) (*Node, *Node) {
	for a.Depth > b.Depth {
		a = a.Parent
	}
	for b.Depth > a.Depth {
		b = b.Parent
	}
	for a.Parent != b.Parent {
		a, b = a.Parent, b.Parent
	}
	return a, b
}

// Unmet returns the levels above an Own node that are short of some guarantee.
func (n *Node) Unmet() Coverage {
	var c Coverage
	for n = n.Lowest(); !n.IsRoot(); n = n.Parent {
		for i, guarantee := range n.guarantee {
			if guarantee > n.Consumed(i) {
				c = c.With(n)
			}
		}
	}
	return c
}
