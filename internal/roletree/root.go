package roletree

import (
	"slices"

	"github.com/tender/tender/internal/vec"
)

// Root returns the node above the top-level roles. Its amounts cover the cluster.
func (t *Tree) Root() *Node { return t.root }

// Capacity returns what the cluster has that can meet a guarantee.
func (t *Tree) Capacity() vec.V {
	capacity := slices.Clone(t.unreserved)
	capacity.Add(t.root.Reserved, 1)
	return capacity
}
