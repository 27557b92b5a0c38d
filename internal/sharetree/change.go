package sharetree

import "slices"

// A change is a set of things about a node that the orders do not yet reflect.
type change uint8

const (
	// shareChanged is about what it holds, or its grants.
	shareChanged change = 1 << iota
	// wishChanged is about a client's lanes, ranks or demand.
	wishChanged
	// placeChanged is about anything else.
	placeChanged
)

// note has the next walk bring a node up to date.
func (t *Tree[C]) note(n *Node[C], c change) {
	if n.changes == 0 {
		t.dirty = append(t.dirty, n)
	}
	n.changes |= c
}

// dropUndone forgets the clients that have only left a lane and come back.
func (t *Tree[C]) dropUndone() {
	t.dirty = slices.DeleteFunc(t.dirty, func(n *Node[C]) bool {
		if n.changes == wishChanged && n.isAsWished() {
			n.changes = 0
		}
		return n.changes == 0
	})
}

func (n *Node[C]) isAsWished() bool {
	for lane := range Lane(Lanes) {
		if n.wanted.has(lane) && n.ranks[lane] != n.wantedRanks[lane] {
			return false
		}
	}
	return n.filed == n.wanted && (n.scaled == nil || n.scaled.demanding == n.scaled.wasDemanding)
}
