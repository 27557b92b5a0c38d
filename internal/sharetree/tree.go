// Package sharetree orders clients by their shares, level by level down the
// role tree.
//
// A client hangs under its role's extra child, named ".", which competes with
// the role's child roles. Changes are only noted when they are made, and take
// effect when the next walk begins, so a walk sees one fixed order.
package sharetree

import (
	"slices"
	"strings"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Policy says how a node's share is worked out.
type Policy uint8

// The policies.
const (
	DRF Policy = iota
	HierarchicalDRF
	Random
)

var policyNames = []string{DRF: "drf", HierarchicalDRF: "hdrf", Random: "random"}

// String returns the policy's name.
func (p Policy) String() string { return policyNames[p] }

// PolicyNamed is the inverse of [Policy.String].
func PolicyNamed(name string) (Policy, bool) {
	i := slices.Index(policyNames, name)
	return Policy(max(i, 0)), i >= 0
}

// A Lane is a subset of the clients that can be walked without meeting the others.
type Lane uint8

// Lanes is the number of lanes.
const Lanes = 3

// A laneSet has a bit for each lane.
type laneSet uint8

func (s laneSet) has(lane Lane) bool { return s&(1<<lane) != 0 }
func (s *laneSet) add(lane Lane)     { *s |= 1 << lane }
func (s *laneSet) remove(lane Lane)  { *s &^= 1 << lane }

// Tree holds clients of type C, and the roles above them.
type Tree[C any] struct {
	policy      Policy
	weight      func(resources.Role) float64
	root        *Node[C]
	seed, round uint64
	// total is the cluster's; counted leaves out what is saturated.
	total, counted vec.V
	saturated      Set

	clients  int
	members  [Lanes]int
	dirty    []*Node[C]
	allDirty bool
	recount  bool // counted may be out of date
	scratch  []entry[C]

	history *history[C] // nil unless usage is kept
	ahead   lookahead[C]
}

// Node is a role, a role's "." or a client. Its exported fields are for reading.
type Node[C any] struct {
	// The fields that every offer touches come first, to share cache lines.
	Parent *Node[C]
	// Held is what the subtree holds.
	Held   vec.V
	inline [4]int64 // backs Held while names are few
	Client C
	// Grants breaks ties between equal shares.
	Grants uint64
	Weight float64
	// fork is the first node from it down that is a client or has several children.
	fork     *Node[C]
	initials uint64 // of its name
	// standing, filed and ranks say where it is in its parent's orders.
	standing standing
	filed    laneSet
	wanted   laneSet // of a client: the lanes that it is to be in
	changes  change
	// isLone says that there is just one client at or below it, which is its fork.
	isLone, hasSiblings bool

	ranks, wantedRanks [Lanes]uint64
	orders             *[Lanes]order[C] // its children that are in each lane; nil in a client
	scaled             *scaled

	// Role is the role's path in a role's node, and empty in the others.
	Role     resources.Role
	name     string
	depth    int32
	sibling  int32               // its index among its parent's kids
	children map[string]*Node[C] // nil in a client
	kids     []*Node[C]          // the same, in no order
	lottery  lottery
	usage    Usage
	// unrecorded is its place among those whose shares may have changed since the clock last moved, plus 1.
	unrecorded int
}

const own = "."

// New returns an empty tree, which asks weight for the weights of roles.
func New[C any](policy Policy, seed uint64, weight func(resources.Role) float64) *Tree[C] {
	root := &Node[C]{children: map[string]*Node[C]{}, orders: new([Lanes]order[C])}
	root.fork = root
	return &Tree[C]{policy: policy, seed: seed, weight: weight, root: root}
}

// Add adds a client, in no lane, whose name is new in its role.
func (t *Tree[C]) Add(role resources.Role, name string, client C) *Node[C] {
	n := t.root
	end := -1
	for part := range strings.SplitSeq(string(role), "/") {
		end += 1 + len(part)
		// As in Mesos, "." takes over the role's grants when it gets its first sibling.
		if dot := n.children[own]; dot != nil && len(n.children) == 1 {
			dot.Grants = n.Grants
			t.note(dot, placeChanged)
		}
		if n = t.branch(n, part); n.Role == "" {
			n.Role = role[:end]
			n.Weight = t.weight(n.Role)
		}
	}
	leaf := t.attach(t.branch(n, own), name)
	t.history.recall(leaf.Parent)
	leaf.Client = client
	t.clients++
	leaf.fork, leaf.isLone = leaf, true
	t.findFork(leaf.Parent)
	return leaf
}

func (t *Tree[C]) branch(parent *Node[C], name string) *Node[C] {
	n := parent.children[name]
	if n == nil {
		n = t.attach(parent, name)
		n.children, n.orders = map[string]*Node[C]{}, new([Lanes]order[C])
	}
	return n
}

func (t *Tree[C]) attach(parent *Node[C], name string) *Node[C] {
	n := &Node[C]{Parent: parent, Weight: 1, name: name, initials: initialsOf(name), depth: parent.depth + 1}
	n.Held, n.hasSiblings = n.inline[:0], len(parent.kids) > 0
	n.lottery.id = hashName(parent.lottery.id, name)
	if t.policy == HierarchicalDRF {
		n.scaled = new(scaled)
	}
	if len(parent.kids) == 1 {
		parent.kids[0].hasSiblings = true
		t.note(parent.kids[0], placeChanged) // it had no need of a share until now
	}
	parent.children[name], n.sibling, parent.kids = n, int32(len(parent.kids)), append(parent.kids, n)
	t.note(n, placeChanged)
	return n
}

// Remove removes a client that holds nothing, and the roles that only it was
// keeping. It must not be called during a walk.
func (t *Tree[C]) Remove(n *Node[C]) {
	for lane := range Lane(Lanes) {
		t.Leave(n, lane)
	}
	t.SetDemand(n, false)
	t.clients--
	t.refresh(n)
	for ; n != t.root && len(n.children) == 0; n = n.Parent {
		t.history.retire(n)
		n.detach()
		n.changes = 0
	}
	t.history.note(n)
	if t.findFork(n); n.isLone {
		t.note(n, placeChanged) // it is no longer scaled
	}
	if len(t.dirty) > 1024 {
		t.settleDirty() // or removed nodes would pile up in a tree that is never walked
	}
}

// findFork follows a change in the children of a node.
func (t *Tree[C]) findFork(n *Node[C]) {
	for ; n != t.root; n = n.Parent {
		n.fork, n.isLone = n, false
		if len(n.kids) == 1 {
			n.fork, n.isLone = n.kids[0].fork, n.kids[0].isLone
		}
	}
}

func (n *Node[C]) detach() {
	p := n.Parent
	last := p.kids[len(p.kids)-1]
	p.kids[n.sibling], last.sibling = last, n.sibling
	p.kids = slices.Delete(p.kids, len(p.kids)-1, len(p.kids))
	delete(p.children, n.name)
	if len(p.kids) == 1 {
		p.kids[0].hasSiblings = false
	}
}

// Hold adds amounts, sign times, to what a client holds.
func (t *Tree[C]) Hold(client *Node[C], amounts vec.V, sign int64) {
	t.HoldBelow(t.root, client, amounts, sign)
}

// HoldBelow is [Tree.Hold] for amounts that an ancestor of the client counts already.
func (t *Tree[C]) HoldBelow(ancestor, client *Node[C], amounts vec.V, sign int64) {
	t.note(client, shareChanged)
	t.history.note(client)
	for n := client; n != ancestor; n = n.Parent {
		n.Held.Add(amounts, sign)
	}
}

// Grant counts one grant to a client and its ancestors.
func (t *Tree[C]) Grant(client *Node[C]) {
	t.ahead.left--
	t.note(client, shareChanged)
	for n := client; n != t.root; n = n.Parent {
		if t.policy == Random {
			t.redraw(n)
		}
		n.Grants++
	}
}

// SetGrants restores the grant counter of any node.
func (t *Tree[C]) SetGrants(n *Node[C], grants uint64) {
	n.Grants = grants
	t.note(n, placeChanged)
}

// Enter puts a client in a lane. Higher ranks go first whatever their shares:
// bit 63-d of a rank is compared between the ancestors at depth d.
func (t *Tree[C]) Enter(client *Node[C], lane Lane, rank uint64) {
	if !client.wanted.has(lane) {
		client.wanted.add(lane)
		t.members[lane]++
	} else if client.wantedRanks[lane] == rank {
		return
	}
	client.wantedRanks[lane] = rank
	t.note(client, wishChanged)
}

// Leave takes a client out of a lane.
func (t *Tree[C]) Leave(client *Node[C], lane Lane) {
	if client.wanted.has(lane) {
		client.wanted.remove(lane)
		t.members[lane]--
		t.note(client, wishChanged)
	}
}

// SetTotal sets the amounts that shares are fractions of. A resource whose
// total is zero counts in no share.
func (t *Tree[C]) SetTotal(total vec.V) {
	if !t.total.Equal(total) {
		t.total.Set(total)
		t.history.noteAll()
		t.recount = true
	}
}

// Total returns what [Tree.SetTotal] set.
func (t *Tree[C]) Total() vec.V { return t.total }

// Reweigh asks again for the weight of every role.
func (t *Tree[C]) Reweigh() {
	t.root.each(func(n *Node[C]) {
		if n.Role != "" {
			n.Weight = t.weight(n.Role)
		}
	})
	t.allDirty = true
}

// each visits the descendants of n, children before their parent, in no other order.
func (n *Node[C]) each(visit func(*Node[C])) {
	for _, child := range n.kids {
		child.each(visit)
		visit(child)
	}
}

// Find returns a role's node, or nil if no client is in its subtree.
func (t *Tree[C]) Find(role resources.Role) *Node[C] {
	n := t.root
	for part := range strings.SplitSeq(string(role), "/") {
		if n = n.children[part]; n == nil {
			return nil
		}
	}
	return n
}

// Clients returns the clients below a role's node, in no order.
func (n *Node[C]) Clients() []C {
	var clients []C
	n.each(func(below *Node[C]) {
		if below.children == nil {
			clients = append(clients, below.Client)
		}
	})
	return clients
}

// HasSiblings reports whether the node's parent has other children.
func (n *Node[C]) HasSiblings() bool { return n.hasSiblings }

// Name returns what breaks the last tie between the node and its siblings.
func (n *Node[C]) Name() string { return n.name }

// Clients returns all clients, in no order.
func (t *Tree[C]) Clients() []C { return t.root.Clients() }
