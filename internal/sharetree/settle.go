package sharetree

// settle brings the orders up to date.
func (t *Tree[C]) settle() {
	if len(t.dirty) > 1 {
		t.dropUndone()
	}
	if !t.recount && !t.allDirty {
		t.settleDirty()
		return
	}
	// Moving a few nodes first, by the old total, leaves orders that a new total seldom disturbs.
	if len(t.dirty) <= t.clients/16 {
		t.settleDirty()
	}
	if t.recount {
		t.countTotal()
	}
	if t.allDirty {
		t.allDirty = false
		t.rekey(t.root)
	}
	t.settleDirty()
}

// countTotal works out what shares are fractions of. A change that was undone
// before any walk saw it costs nothing more.
func (t *Tree[C]) countTotal() {
	t.recount = false
	t.counted.Grow(len(t.total))
	for i := range t.counted {
		amount := t.total.At(i)
		if t.saturated.Has(i) {
			amount = 0
		}
		if amount != t.counted[i] {
			t.counted[i], t.allDirty = amount, true
		}
	}
}

func (t *Tree[C]) settleDirty() {
	// Sorting everything once costs less than moving a large part of it.
	if len(t.dirty) > 64 && len(t.dirty) > t.clients/2 {
		t.rekey(t.root)
	}
	for i, n := range t.dirty {
		if n.changes != 0 {
			t.refresh(n)
		}
		t.dirty[i] = nil
	}
	t.dirty = t.dirty[:0]
}

// refresh moves a node and its ancestors to their places.
func (t *Tree[C]) refresh(n *Node[C]) {
	if n.changes != shareChanged || t.policy != DRF {
		for ; n != t.root; n = n.Parent {
			t.refile(n)
		}
		return
	}
	// Only shares and grants have changed, and an only child is compared with nobody.
	for n.changes = 0; n != t.root; n = n.Parent {
		if n.hasSiblings {
			n.restand(standing{t.dominantShare(n) + t.past(n), n.Grants})
		}
	}
}

// refile works out all that orders a node, and moves it to its places among its siblings.
func (t *Tree[C]) refile(n *Node[C]) {
	n.changes = 0
	lanes := n.lanesDue()
	for lane := range Lane(Lanes) {
		if n.filed.has(lane) && (!lanes.has(lane) || n.rankDue(lane) != n.ranks[lane]) {
			n.Parent.orders[lane].remove(n.entry(lane))
			n.filed.remove(lane)
		}
	}
	n.restand(t.standingDue(n))
	for lane := range Lane(Lanes) {
		if lanes.has(lane) && !n.filed.has(lane) {
			n.ranks[lane] = n.rankDue(lane)
			n.Parent.orders[lane].insert(n.entry(lane))
		}
	}
	n.filed = lanes
}

// restand gives a node another standing, in all the lanes that it is in.
func (n *Node[C]) restand(s standing) {
	if s == n.standing {
		return
	}
	for lane := range Lane(Lanes) {
		if n.filed.has(lane) {
			o := &n.Parent.orders[lane]
			e := o.first() // which spares a look at the rest of the node
			if e.node != n {
				e = n.entry(lane)
			}
			o.remove(e)
			e.standing = s
			o.insert(e)
		}
	}
	n.standing = s
}

func (n *Node[C]) entry(lane Lane) entry[C] {
	return entry[C]{n.ranks[lane], n.standing, n}
}

// rekey refiles all the descendants of n, and sorts each order at most once.
func (t *Tree[C]) rekey(n *Node[C]) {
	for _, kid := range n.kids {
		if t.mattersBelow(kid) {
			t.rekey(kid)
		}
		kid.changes, kid.standing = 0, t.standingDue(kid)
		if len(t.dirty) > 0 { // shares alone move nobody into a lane, or out
			kid.joinLanes()
		}
	}
	for lane := range Lane(Lanes) {
		if sorted := n.renewEntries(lane); !sorted {
			t.scratch = n.orders[lane].sort(t.scratch)
		}
	}
}

// mattersBelow reports whether rekey must look at a node's children. Above a lone
// client there is nothing to sort, and no share is asked for.
func (t *Tree[C]) mattersBelow(n *Node[C]) bool {
	switch {
	case !n.isLone:
		return true
	case n.fork == n:
		return false
	}
	return t.policy == Random || len(t.dirty) > 0 && n.fork.changes != 0
}

// joinLanes brings a node's lanes and ranks up to date, and puts it last in the orders that it is new to.
func (n *Node[C]) joinLanes() {
	lanes := n.lanesDue()
	for lane := range Lane(Lanes) {
		if !lanes.has(lane) {
			continue
		}
		if n.ranks[lane] = n.rankDue(lane); !n.filed.has(lane) {
			n.Parent.orders[lane].push(n.entry(lane))
		}
	}
	n.filed = lanes
}

// renewEntries has the entries of an order say what their nodes do, and reports whether it is still sorted.
func (n *Node[C]) renewEntries(lane Lane) (sorted bool) {
	var previous *entry[C]
	sorted = true
	for _, r := range n.orders[lane].runs {
		entries := r.entries()
		for i := range entries {
			e := &entries[i]
			if e.rank, e.standing = e.node.ranks[lane], e.node.standing; !e.node.filed.has(lane) {
				e.node, sorted = nil, false
			}
			sorted = sorted && (previous == nil || previous.less(*e))
			previous = e
		}
	}
	return sorted
}

// lanesDue returns the lanes that a node belongs in, if its children are up to date.
func (n *Node[C]) lanesDue() laneSet {
	lanes := n.wanted
	for lane := range Lane(Lanes) {
		if n.orders != nil && !n.orders[lane].isEmpty() {
			lanes.add(lane)
		}
	}
	return lanes
}

// rankDue returns a node's rank in a lane that it belongs in.
func (n *Node[C]) rankDue(lane Lane) uint64 {
	if n.orders == nil {
		return n.wantedRanks[lane]
	}
	return n.orders[lane].first().rank & (^uint64(0) << (63 - n.depth))
}

// standingDue works out the standing of a node whose children are up to date.
func (t *Tree[C]) standingDue(n *Node[C]) standing {
	var share float64
	switch {
	case t.policy == HierarchicalDRF:
		share = t.rescale(n)
	case t.policy == Random:
		share = t.drawn(n)
	case n.hasSiblings:
		share = t.dominantShare(n)
	}
	if !n.hasSiblings {
		return n.standing
	}
	return standing{share + t.past(n), n.Grants}
}

func (t *Tree[C]) dominantShare(n *Node[C]) float64 { return n.Held.Dominant(t.counted) / n.Weight }
