package sharetree

import (
	"slices"

	"github.com/tender/tender/resources"
)

// Frozen returns the clients of a lane in the order of the last walk, whatever
// has been noted since. Unlike a walk, it may be called during one.
func (t *Tree[C]) Frozen(lane Lane, reverse bool) []C {
	var clients []C
	t.root.ascend(lane, func(c C) bool {
		clients = append(clients, c)
		return true
	})
	if reverse {
		slices.Reverse(clients)
	}
	return clients
}

// ReweighRole is [Tree.Reweigh] for one role.
func (t *Tree[C]) ReweighRole(role resources.Role) {
	if n := t.Find(role); n != nil {
		n.Weight = t.weight(role)
		t.note(n, placeChanged)
	}
}
