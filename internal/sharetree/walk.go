package sharetree

import "github.com/tender/tender/resources"

// First returns the first client of a lane, or nil.
func (t *Tree[C]) First(lane Lane) *Node[C] {
	t.prepare(lane)
	if t.root.orders[lane].isEmpty() {
		return nil
	}
	n := t.root
	for !n.isLone {
		n = n.fork.orders[lane].first().node
	}
	return n.fork
}

// Ascend visits the clients of a lane, lowest share first, until visit returns
// false. Nothing may start another walk of this tree meanwhile.
func (t *Tree[C]) Ascend(lane Lane, visit func(C) bool) {
	t.prepare(lane)
	t.root.ascend(lane, visit)
}

// AscendWhere is [Tree.Ascend], but passes over the subtree of each role of which
// admits says no. It is asked when the walk comes to that role.
func (t *Tree[C]) AscendWhere(lane Lane, admits func(resources.Role) bool, visit func(C) bool) {
	t.prepare(lane)
	t.root.walkWhere(lane, admits, visit)
}

func (n *Node[C]) walkWhere(lane Lane, admits func(resources.Role) bool, visit func(C) bool) bool {
	for child := range n.orders[lane].ascend {
		more := true
		switch {
		case child.Role == "":
			more = child.ascend(lane, visit)
		case admits(child.Role):
			more = child.walkWhere(lane, admits, visit)
		}
		if !more {
			return false
		}
	}
	return true
}

// Descend is [Tree.Ascend] in reverse.
func (t *Tree[C]) Descend(lane Lane, visit func(C) bool) {
	t.settle()
	t.root.descend(lane, visit)
}

// ascend walks the root or a node that is in the lane, and reports whether to go on.
func (n *Node[C]) ascend(lane Lane, visit func(C) bool) bool {
	if n.isLone {
		return visit(n.fork.Client)
	}
	for child := range n.fork.orders[lane].ascend {
		if !child.ascend(lane, visit) {
			return false
		}
	}
	return true
}

func (n *Node[C]) descend(lane Lane, visit func(C) bool) bool {
	if n.isLone {
		return visit(n.fork.Client)
	}
	for child := range n.fork.orders[lane].descend {
		if !child.descend(lane, visit) {
			return false
		}
	}
	return true
}

// Part returns the ancestors of two different clients, or the clients
// themselves, just below the node where their paths part.
func Part[C any](a, b *Node[C]) (*Node[C], *Node[C]) {
	for a.depth > b.depth {
		a = a.Parent
	}
	for b.depth > a.depth {
		b = b.Parent
	}
	for a.Parent != b.Parent {
		a, b = a.Parent, b.Parent
	}
	return a, b
}

// Before reports whether client a came before another client b, ranks aside,
// when the last walk began.
func Before[C any](a, b *Node[C]) bool {
	a, b = Part(a, b)
	x := entry[C]{standing: standing{a.standing.share, a.Grants}, node: a}
	y := entry[C]{standing: standing{b.standing.share, b.Grants}, node: b}
	return x.less(y)
}

// IsEmpty reports whether no client is in a lane.
func (t *Tree[C]) IsEmpty(lane Lane) bool { return t.members[lane] == 0 }
