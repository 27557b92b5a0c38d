package sharetree

import "github.com/tender/tender/resources"

// First returns the first client of a lane, or nil.
func (t *Tree[C]) First(lane Lane) *Node[C] {
	t.settle()
	if t.root.orders[lane].len() == 0 {
		return nil
	}
	n := t.root
	for n.lone == nil {
		n = n.orders[lane].first().node
	}
	return n.lone
}

// Ascend visits the clients of a lane, lowest share first, until visit returns
// false. Nothing may start another walk of this tree meanwhile.
func (t *Tree[C]) Ascend(lane Lane, visit func(C) bool) {
	t.settle()
	t.root.walk(lane, false, visit)
}

// AscendWhere is [Tree.Ascend], but passes over the subtree of each role of which
// admits says no. It is asked when the walk comes to that role.
func (t *Tree[C]) AscendWhere(lane Lane, admits func(resources.Role) bool, visit func(C) bool) {
	t.settle()
	t.root.walkWhere(lane, admits, visit)
}

func (n *Node[C]) walkWhere(lane Lane, admits func(resources.Role) bool, visit func(C) bool) bool {
	more := true
	n.orders[lane].ascend(func(s *slot[C]) bool {
		switch child := s.node; {
		case child.Role == "":
			more = child.enter(lane, false, visit)
		case admits(child.Role):
			more = child.walkWhere(lane, admits, visit)
		}
		return more
	})
	return more
}

// Descend is [Tree.Ascend] in reverse.
func (t *Tree[C]) Descend(lane Lane, visit func(C) bool) {
	t.settle()
	t.root.walk(lane, true, visit)
}

func (n *Node[C]) walk(lane Lane, reverse bool, visit func(C) bool) bool {
	o := &n.orders[lane]
	if o.tree != nil {
		return n.walkTree(lane, reverse, visit)
	}
	for i := range o.list {
		if reverse {
			i = len(o.list) - 1 - i
		}
		if !o.list[i].node.enter(lane, reverse, visit) {
			return false
		}
	}
	return true
}

// enter is walk for a node that is known to be in the lane.
func (n *Node[C]) enter(lane Lane, reverse bool, visit func(C) bool) bool {
	if n.lone != nil {
		return visit(n.lone.Client)
	}
	return n.walk(lane, reverse, visit)
}

func (n *Node[C]) walkTree(lane Lane, reverse bool, visit func(C) bool) bool {
	more := true
	step := func(s *slot[C]) bool {
		more = s.node.enter(lane, reverse, visit)
		return more
	}
	if tree := n.orders[lane].tree; reverse {
		tree.Descend(step)
	} else {
		tree.Ascend(step)
	}
	return more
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
	x, y := slot[C]{key{share: a.share + a.past, grants: a.Grants}, a, false}, slot[C]{key{share: b.share + b.past, grants: b.Grants}, b, false}
	return x.less(&y)
}

// settle brings the orders up to date.
func (t *Tree[C]) settle() {
	if t.allDirty {
		t.allDirty = false
		t.counted.Set(t.total)
		for i := range t.counted {
			if t.saturated.Has(i) {
				t.counted[i] = 0
			}
		}
		t.rekey(t.root)
	}
	t.settleDirty()
}

// rekey refiles all the descendants of n, and sorts each order once.
func (t *Tree[C]) rekey(n *Node[C]) {
	orders := func(each func(*order[C])) {
		if len(n.kids) == 1 {
			return
		}
		for lane := range n.orders {
			each(&n.orders[lane])
		}
		if n.scaled != nil {
			each(&n.scaled.unblocked)
		}
	}
	orders((*order[C]).loosen)
	for _, kid := range n.kids {
		// Above a lone client there is nothing to sort, and no share is asked for.
		if len(kid.kids) > 0 && (kid.lone == nil || kid.lone.isDirty || t.policy == Random) {
			t.rekey(kid)
		}
		t.refile(kid)
	}
	orders((*order[C]).tighten)
}

func (t *Tree[C]) settleDirty() {
	// Sorting everything once costs less than moving a large part of it.
	if len(t.dirty) > 64 && len(t.dirty) > t.clients/2 {
		t.rekey(t.root)
	}
	for i, n := range t.dirty {
		if n.isDirty {
			t.refresh(n)
		}
		t.dirty[i] = nil
	}
	t.dirty = t.dirty[:0]
}

func (t *Tree[C]) refresh(n *Node[C]) {
	if n.moved || t.policy != DRF {
		for ; n != t.root; n = n.Parent {
			t.refile(n)
		}
		return
	}
	// Only shares and grants have changed, and an only child is compared with nobody.
	for n.isDirty = false; n != t.root; n = n.Parent {
		if !n.hasSiblings {
			continue
		}
		n.share, n.past = n.Held.Dominant(t.counted)/n.Weight, t.past(n)
		for lane := range n.slots {
			if s := &n.slots[lane]; s.filed {
				n.Parent.orders[lane].file(s, key{s.rank, n.share + n.past, n.Grants}, true)
			}
		}
	}
}

// refile works out a node's share, and moves it to its places among its siblings.
func (t *Tree[C]) refile(n *Node[C]) {
	n.isDirty, n.moved = false, false
	switch t.policy {
	case DRF:
		if n.hasSiblings {
			n.share = n.Held.Dominant(t.counted) / n.Weight
		}
	case HierarchicalDRF:
		t.rescale(n)
	case Random:
		n.share = t.drawn(n)
	}
	n.past = t.past(n)
	for lane := range n.slots {
		s, in, k := &n.slots[lane], n.wanted[lane], key{n.ranks[lane], n.share + n.past, n.Grants}
		if o := &n.orders[lane]; o.len() > 0 {
			in, k.rank = true, o.first().rank&(^uint64(0)<<(63-n.depth))
		}
		if in || s.filed {
			n.Parent.orders[lane].file(s, k, in)
		}
	}
}

// IsEmpty reports whether no client is in a lane.
func (t *Tree[C]) IsEmpty(lane Lane) bool { return t.members[lane] == 0 }
