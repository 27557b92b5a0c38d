// Package roletree keeps what each role counts against quota, and works out
// from it how much more a role may be given.
//
// Every role has an extra child, its Own node, which stands for the role's own
// frameworks and has what its other children leave of its guarantee. All
// charges are made at Own nodes.
package roletree

import (
	"iter"
	"maps"
	"slices"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Tree is the roles that are in use or configured, and their ancestors.
type Tree struct {
	root    *Node
	nodes   map[resources.Role]*Node
	lending bool
	limited bool // some role has a limit
	partial bool
	// present is the tree that says what is in use now: itself, unless it looks ahead.
	present *Tree
	// unreserved is what the cluster has outside reservations, held or not.
	unreserved vec.V
}

// Node is a role, or the own frameworks of one. Its fields are for reading,
// and its amounts cover its subtree.
type Node struct {
	// The fields that every offer touches come first, to share cache lines.
	Parent *Node
	// Held is unreserved, and offered or used. Reserved is reserved to it, held or not.
	Held      vec.V
	inline    [4]int64 // backs Held while names are few
	guarantee vec.V
	Reserved  vec.V

	tree  *Tree
	Path  resources.Role
	Own   *Node // nil in an Own node
	Depth int   // 1 at the top level
	// Config is nil for a role that has none.
	Config *Config

	keep vec.V
	// limit is its own, or else the childLimit of its parent.
	limit, childLimit Limit
	// promised is the sum of the guarantees of its child roles.
	promised vec.V
	// short is what a role has yet to use of its guarantee, and unused the sum over its child roles.
	short, unused vec.V
	// idle is held back for it, and inner is the sum of that over its children.
	idle, inner vec.V
	// These are what idle and inner would be if nothing were held.
	idleAtRest, innerAtRest vec.V

	users       int // references that keep it in the tree, child roles included
	children    int
	subscribers int // in an Own node
	whole       int // whole-offer subscribers in the subtree
}

// New returns an empty tree. With lending, unused guarantees are not held back.
func New(lending bool) *Tree {
	t := &Tree{root: &Node{}, nodes: map[resources.Role]*Node{}, lending: lending}
	t.present = t
	return t
}

// LookAhead says that the tree counts how things will stand, and another of the
// same roles how they stand now.
func (t *Tree) LookAhead(present *Tree) { t.present = present }

// Find returns a role's node, or nil.
func (t *Tree) Find(path resources.Role) *Node { return t.nodes[path] }

// Paths returns every role, sorted.
func (t *Tree) Paths() []resources.Role { return slices.Sorted(maps.Keys(t.nodes)) }

// Acquire returns the node of a valid path, which stays until [Tree.Release].
func (t *Tree) Acquire(path resources.Role) *Node {
	n := t.nodes[path]
	if n == nil {
		parent := t.root
		if above := path.Parent(); above != "" {
			parent = t.Acquire(above)
		}
		parent.children++
		n = &Node{tree: t, Path: path, Parent: parent, Depth: parent.Depth + 1, limit: parent.childLimit}
		n.Own = &Node{tree: t, Path: path, Parent: n, Depth: n.Depth + 1}
		n.Held, n.Own.Held = n.inline[:0], n.Own.inline[:0]
		t.nodes[path] = n
	}
	n.users++
	return n
}

// Release undoes one [Tree.Acquire], and prunes the roles that fall out of use.
func (t *Tree) Release(n *Node) {
	for ; n != t.root; n = n.Parent {
		if n.users--; n.users > 0 {
			return
		}
		delete(t.nodes, n.Path)
		n.Parent.children--
	}
}

// IsRoot reports whether n is the node above the top-level roles.
func (n *Node) IsRoot() bool { return n.Parent == nil }

// Subscribe counts delta more frameworks as subscribed at an Own node.
func (t *Tree) Subscribe(own *Node, delta int, wholeOffers bool) {
	own.subscribers += delta
	for n := own; n != t.root; n = n.Parent {
		if wholeOffers {
			n.whole += delta
		}
		t.resettle(n)
	}
}

// Hold adds unreserved amounts, sign times, to what is held at an Own node.
func (t *Tree) Hold(own *Node, amounts vec.V, sign int64) {
	for n := own; n != t.root; n = n.Parent {
		n.Held.Add(amounts, sign)
		if len(n.guarantee) > 0 {
			t.settle(n)
		}
	}
	t.root.Held.Add(amounts, sign)
}

// Reserve adds amounts, sign times, to what is reserved to a role. Each
// reservation keeps its role in the tree until it is subtracted.
func (t *Tree) Reserve(path resources.Role, amounts vec.V, sign int64) {
	role := t.nodes[path]
	if sign > 0 {
		role = t.Acquire(path)
	}
	for n := role.Own; n != t.root; n = n.Parent {
		n.Reserved.Add(amounts, sign)
		t.resettle(n)
	}
	t.root.Reserved.Add(amounts, sign)
	if sign < 0 {
		t.Release(role)
	}
}

// Supply adds amounts, sign times, to the cluster's unreserved resources.
func (t *Tree) Supply(amounts vec.V, sign int64) { t.unreserved.Add(amounts, sign) }

// Spare returns how much of resource i is unreserved and not held.
func (t *Tree) Spare(i int) int64 { return t.unreserved.At(i) - t.root.Held.At(i) }

// Consumed returns how much of resource i counts against the node's quota.
func (n *Node) Consumed(i int) int64 { return n.Reserved.At(i) + n.Held.At(i) }

// Vectors yields vectors in which every name that the tree uses is not zero.
func (t *Tree) Vectors() iter.Seq[vec.V] {
	return func(yield func(vec.V) bool) {
		for _, n := range t.nodes {
			var limited vec.V
			for _, b := range slices.Concat(n.limit, n.childLimit) {
				limited.Grow(b.Index + 1)
				limited[b.Index] = 1
			}
			if !yield(n.guarantee) || !yield(n.Reserved) || !yield(n.Held) || !yield(limited) {
				return
			}
		}
	}
}
