package roletree

import (
	"math"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Unlimited is the room of a resource that nothing bounds.
const Unlimited = math.MaxInt64

// Limit bounds some resources, and leaves the others unlimited.
type Limit []Bound

// Bound is the most that may be consumed of the resource at an index.
type Bound struct {
	Index  int
	Amount int64
}

// NewLimit converts limits. A name that is not in use needs no bound.
func NewLimit(names *vec.Names, limits resources.Limits) Limit {
	var limit Limit
	for name, amount := range limits.All() {
		if i, ok := names.Index(name); ok {
			limit = append(limit, Bound{i, int64(amount)})
		}
	}
	return limit
}

// At returns the bound on resource i, or [Unlimited].
func (l Limit) At(i int) int64 {
	for _, b := range l {
		if b.Index == i {
			return b.Amount
		}
	}
	return Unlimited
}

// kept returns the part of a node's guarantee that is held back while unused.
func (t *Tree) kept(n *Node) vec.V {
	config := n.Config
	if n.Own == nil {
		if n.subscribers == 0 {
			return nil // the role's children may use what nobody can ask for
		}
		config = n.Parent.Config
	}
	// A whole-offer framework declares no demand, so could not get a loan back.
	if !t.lending || n.whole > 0 && config != nil && !config.LendAlways {
		return n.guarantee
	}
	return n.keep
}

// settle restores, for one node whose children are settled,
//
//	idle = max(kept - consumed, inner)
//
// A child's guarantee is held back even when siblings have used up the parent's.
func (t *Tree) settle(n *Node) {
	kept, parent := t.kept(n), n.Parent
	n.idle.Grow(len(n.guarantee))
	parent.inner.Grow(len(n.idle))
	for i, was := range n.idle {
		n.idle[i] = max(kept.At(i)-n.Consumed(i), n.inner.At(i))
		parent.inner[i] += n.idle[i] - was
	}
	if !t.partial || n.Own == nil {
		return
	}
	n.short.Grow(len(n.guarantee))
	parent.unused.Grow(len(n.guarantee))
	for i, was := range n.short {
		n.short[i] = max(0, n.guarantee[i]-n.Consumed(i))
		parent.unused[i] += n.short[i] - was
	}
}

// resettle is settle after a change that would matter in an empty cluster too.
func (t *Tree) resettle(n *Node) {
	t.settle(n)
	kept, parent := t.kept(n), n.Parent
	n.idleAtRest.Grow(len(n.guarantee))
	parent.innerAtRest.Grow(len(n.idleAtRest))
	for i, was := range n.idleAtRest {
		n.idleAtRest[i] = max(kept.At(i)-n.Reserved.At(i), n.innerAtRest.At(i))
		parent.innerAtRest[i] += n.idleAtRest[i] - was
	}
}

// Unbounded reports that no limit or guarantee can cut what an Own node is given.
func (t *Tree) Unbounded(own *Node) bool {
	return (!t.limited || !own.UnderLimit()) && t.root.inner.IsZero()
}

// UnderLimit reports whether any role above an Own node has a limit.
func (n *Node) UnderLimit() bool {
	for n = n.Parent; !n.IsRoot(); n = n.Parent {
		if len(n.limit) > 0 {
			return true
		}
	}
	return false
}

// Room returns how much more of unreserved resource i an Own node may hold, and
// the node that says so: a role, for its limit, or the root, for headroom. It
// treats aside of the cluster's spare amount as taken.
//
// Climbing from the node, owed adds up what is held back for it: taking that
// lowers the held-back amount one for one, so it harms nobody. Anything more
// must come out of what is left after all the held-back amounts.
func (t *Tree) Room(own *Node, i int, aside int64) (room int64, by *Node) {
	room = Unlimited
	var owed int64
	for n := own; n != t.root; n = n.Parent {
		if n.limit.At(i) != Unlimited {
			left := n.Left(i)
			if r := min(left, owed+max(0, left-n.inner.At(i))); r < room {
				room, by = r, n
			}
		}
		owed += n.idle.At(i) - n.inner.At(i)
	}
	if required := t.root.inner.At(i); required > 0 {
		if r := owed + max(0, t.Spare(i)-aside-required); r < room {
			room, by = r, t.root
		}
	}
	return room, by
}

// Excess returns by how much the node's subtree is over a limit, or nil if it is not.
func (n *Node) Excess(limit Limit) vec.V {
	var excess vec.V
	for _, b := range limit {
		if over := n.Consumed(b.Index) - b.Amount; over > 0 {
			excess.Grow(b.Index + 1)
			excess[b.Index] = over
		}
	}
	return excess
}

// Overrun is [Node.Excess] for the node's own limit.
func (n *Node) Overrun() vec.V { return n.Excess(n.limit) }

// Left returns how much more of resource i the node's own limit allows.
func (n *Node) Left(i int) int64 { return max(0, n.limit.At(i)-n.Consumed(i)) }

// Ceiling returns what [Tree.Room] would be if nothing were offered or running,
// and at most what the cluster has.
func (t *Tree) Ceiling(own *Node, i int) int64 {
	ceiling := t.unreserved.At(i)
	var owed int64
	for n := own; n != t.root; n = n.Parent {
		if limit := n.limit.At(i); limit != Unlimited {
			left := max(0, limit-n.Reserved.At(i))
			ceiling = min(ceiling, left, owed+max(0, left-n.innerAtRest.At(i)))
		}
		owed += n.idleAtRest.At(i) - n.innerAtRest.At(i)
	}
	return min(ceiling, owed+max(0, t.unreserved.At(i)-t.root.innerAtRest.At(i)))
}

// Owed reports whether a guarantee that serves an Own node is unmet in resource i.
func (t *Tree) Owed(own *Node, i int) bool {
	for n := own; n != t.root; n = n.Parent {
		if n.idle.At(i) > n.inner.At(i) || t.lending && n.guarantee.At(i) > n.Consumed(i) {
			return true
		}
	}
	return false
}

// Guaranteed reports whether any guarantee serves an Own node.
func (n *Node) Guaranteed() bool {
	for ; !n.IsRoot(); n = n.Parent {
		if len(n.guarantee) > 0 {
			return true
		}
	}
	return false
}

// Limited reports whether the node has a limit of its own on resource i.
func (n *Node) Limited(i int) bool { return n.limit.At(i) != Unlimited }

// HoldsBack reports whether any of resource i is held back for a guarantee.
func (t *Tree) HoldsBack(i int) bool { return t.root.inner.At(i) > 0 }

// MayHoldBack reports whether anything would be held back for a guarantee, if nothing were offered or running.
func (t *Tree) MayHoldBack() bool { return !t.root.innerAtRest.IsZero() }

// Margin is [Node.Left] that is below zero for a node that is past its limit.
func (n *Node) Margin(i int) int64 { return n.limit.At(i) - n.Consumed(i) }

// HasLimits reports false if no role has a limit.
func (t *Tree) HasLimits() bool { return t.limited }
