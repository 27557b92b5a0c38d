package sharetree

import (
	"maps"
	"slices"
	"time"

	"github.com/tender/tender/resources"
)

// history keeps the usage of a tree's nodes. A nil history keeps nothing.
//
// Shares are recorded only when the clock moves, so that whatever is taken and given
// back in one instant, as by a search, leaves no trace.
type history[C any] struct {
	halfLife, elapsed time.Duration
	now               moment

	// unrecorded are nodes whose shares, and those of their ancestors, may have
	// changed in this instant. With all, any may have.
	unrecorded []*Node[C]
	all        bool
	// retired holds the usage of roles, and of their own frameworks together, that
	// have no client now. Leaving and coming back must not wipe it out.
	retired map[string]Usage
}

// KeepHistory has an empty tree order its nodes by share plus usage, which is
// the share averaged with a half-life. The random policy goes on ignoring both.
func (t *Tree[C]) KeepHistory(halfLife time.Duration) {
	t.history = &history[C]{halfLife: halfLife, now: momentAt(0, halfLife), retired: map[string]Usage{}}
}

// SetTime moves the clock of a tree that keeps history forward. It costs what has
// changed; the next walk costs a look at each node that has a sibling.
func (t *Tree[C]) SetTime(elapsed time.Duration) {
	h := t.history
	if h == nil || elapsed == h.elapsed {
		return
	}
	t.record()
	era := h.now.era
	h.elapsed, h.now = elapsed, momentAt(elapsed, h.halfLife)
	if h.now.era != era {
		maps.DeleteFunc(h.retired, func(_ string, u Usage) bool { return u.at(h.now) < forgettable })
	}
	t.allDirty = true
}

// forgettable is a usage of about a millionth.
const forgettable = usageOne >> 20

// record has the usage of each node tend, from now on, to the share that it has now.
func (t *Tree[C]) record() {
	h := t.history
	follow := func(n *Node[C]) {
		if share := int64(min(n.Held.Dominant(t.total), maxUsageShare) * usageOne); share != n.usage.Share {
			n.usage = usageFrom(h.now, n.usage.at(h.now), share)
		}
	}
	if h.all {
		t.root.each(follow)
	}
	for _, n := range h.unrecorded {
		for n.unrecorded = 0; n != t.root; n = n.Parent {
			follow(n)
		}
	}
	clear(h.unrecorded)
	h.unrecorded, h.all = h.unrecorded[:0], false
}

func (h *history[C]) note(n *Node[C]) {
	if h != nil && n.unrecorded == 0 {
		h.unrecorded = append(h.unrecorded, n)
		n.unrecorded = len(h.unrecorded)
	}
}

func (h *history[C]) noteAll() {
	if h != nil {
		h.all = true
	}
}

// retire keeps the usage of a node that is leaving the tree, unless it is a client.
func (h *history[C]) retire(n *Node[C]) {
	if h == nil {
		return
	}
	if place := n.unrecorded; place != 0 {
		end := len(h.unrecorded) - 1
		last := h.unrecorded[end]
		h.unrecorded[place-1], last.unrecorded = last, place
		h.unrecorded = slices.Delete(h.unrecorded, end, end+1)
	}
	if value := n.usage.at(h.now); n.children != nil && value >= forgettable {
		h.retired[n.path()] = usageFrom(h.now, value, 0)
	}
}

// recall gives a node and its ancestors the usage that they had when they left the tree.
func (h *history[C]) recall(n *Node[C]) {
	for ; h != nil && len(h.retired) > 0 && n.Parent != nil; n = n.Parent {
		if u, known := h.retired[n.path()]; known {
			n.usage = u
			delete(h.retired, n.path())
		}
	}
}

// path names a node that is not a client. No role has a part named ".".
func (n *Node[C]) path() string {
	if n.Role != "" {
		return string(n.Role)
	}
	return string(n.Parent.Role) + "/" + own
}

// past returns what a node's usage adds to its share in the order.
func (t *Tree[C]) past(n *Node[C]) float64 {
	if t.history == nil || t.policy == Random || !n.hasSiblings {
		return 0
	}
	return t.Usage(n) / n.Weight
}

// Usage returns a node's share averaged over time, or 0 if the tree keeps no history.
func (t *Tree[C]) Usage(n *Node[C]) float64 {
	if t.history == nil {
		return 0
	}
	return t.history.read(n.usage)
}

// UsageOfRole is [Tree.Usage] for a role, which need have no client now.
func (t *Tree[C]) UsageOfRole(role resources.Role) float64 {
	if t.history == nil {
		return 0
	}
	if n := t.Find(role); n != nil {
		return t.Usage(n)
	}
	return t.history.read(t.history.retired[string(role)])
}

// read rounds to a few bits less than are kept, so that equal pasts compare as equal.
// The conversion keeps a caller's addition from being fused with the scaling.
func (h *history[C]) read(u Usage) float64 {
	const dropped = 8
	return float64(float64((u.at(h.now)+1<<(dropped-1))>>dropped) / (usageOne >> dropped))
}

// Past is all that a tree remembers, in the form in which it is stored.
type Past struct {
	// HalfLife is 0 if the tree keeps no history.
	HalfLife time.Duration
	// Nodes are in the order of a walk that takes siblings by name.
	Nodes   []Usage
	Retired map[string]Usage
}

// Past returns what the tree remembers. The map is the tree's own.
func (t *Tree[C]) Past() Past {
	h := t.history
	if h == nil {
		return Past{}
	}
	p := Past{HalfLife: h.halfLife, Retired: h.retired}
	for _, n := range t.root.inOrder(nil) {
		p.Nodes = append(p.Nodes, n.usage)
	}
	return p
}

// SetPast gives a tree that has just been built its time, and the past of one that had the
// same clients, whatever the half-life of that. It reports whether the past fits the tree.
func (t *Tree[C]) SetPast(p Past, elapsed time.Duration) bool {
	h := t.history
	if h == nil {
		return true
	}
	h.elapsed, h.now, h.all, t.allDirty = elapsed, momentAt(elapsed, h.halfLife), true, true
	if p.HalfLife == 0 {
		return true
	}
	nodes := t.root.inOrder(nil)
	if p.HalfLife < 0 || len(p.Nodes) != len(nodes) {
		return false
	}
	then, fits := momentAt(elapsed, p.HalfLife), true
	convert := func(u Usage) Usage {
		fits = fits && u.valid(then)
		if !fits || p.HalfLife == h.halfLife {
			return u
		}
		return usageFrom(h.now, u.at(then), u.Share)
	}
	for i, n := range nodes {
		n.usage = convert(p.Nodes[i])
	}
	for path, u := range p.Retired {
		h.retired[path] = convert(u)
	}
	return fits
}

// inOrder appends the descendants of a node, each before its own, and siblings by name.
func (n *Node[C]) inOrder(nodes []*Node[C]) []*Node[C] {
	for _, name := range slices.Sorted(maps.Keys(n.children)) {
		child := n.children[name]
		nodes = child.inOrder(append(nodes, child))
	}
	return nodes
}
