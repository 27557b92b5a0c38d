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
// it uses one that the node is guaranteed, and after consuming extra more the
// node is within each such guarantee, and takes nothing from a sibling's.
func (n *Node) Covers(uses, extra vec.V) bool {
	return n.within(uses, func(i int) int64 { return n.Consumed(i) + extra.At(i) })
}

// Shields is like [Node.Covers] for a node that consumes only the given amounts.
func (n *Node) Shields(uses, consumed vec.V) bool { return n.within(uses, consumed.At) }

func (n *Node) within(uses vec.V, consumed func(i int) int64) bool {
	covered := false
	for i, x := range uses {
		if g := n.guarantee.At(i); x > 0 && g > 0 {
			if consumed(i) > g {
				return false
			}
			covered = true
		}
	}
	for i, x := range uses {
		if covered && x > 0 && n.guarantee.At(i) == 0 && n.contested(i) {
			return false
		}
	}
	return covered
}

// contested reports whether the use of resource i now takes from the guarantee of
// a sibling: too little of it is left for what those have yet to use.
func (n *Node) contested(i int) bool {
	if !n.governed(i) {
		return false
	}
	t := n.tree.present
	parent := t.root
	if !n.Parent.IsRoot() {
		parent = t.nodes[n.Parent.Path]
	}
	left := t.Spare(i)
	for above := parent; !above.IsRoot(); above = above.Parent {
		left = min(left, above.Left(i))
	}
	unmet := parent.unused.At(i)
	if own := parent.Own; own != nil && own.subscribers > 0 {
		unmet += max(0, own.guarantee.At(i)-own.Consumed(i))
	}
	return unmet > max(0, left)
}

// Uncovers returns the resources that keep some work from being covered at a node
// that guarantees any of those that it uses.
func (n *Node) Uncovers(uses, extra vec.V) (indexes []int) {
	if !n.guarantee.Overlaps(uses) {
		return nil
	}
	for i, x := range uses {
		g := n.guarantee.At(i)
		if x > 0 && (g > 0 && n.Consumed(i)+extra.At(i) > g || g == 0 && n.contested(i)) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Guarantee returns how much of resource i the node is guaranteed.
func (n *Node) Guarantee(i int) int64 { return n.guarantee.At(i) }

// CoversAll reports that any work that the subtree runs is covered at the node.
func (n *Node) CoversAll(held vec.V) bool {
	for i, x := range held {
		if g := n.guarantee.At(i); x > 0 && (g == 0 || n.Consumed(i) > g) {
			return false
		}
	}
	return true
}

// Partial reports whether some guarantee leaves out a resource that a sibling's
// names. Serving one role can then give another its coverage back.
func (t *Tree) Partial() bool { return t.partial }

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
