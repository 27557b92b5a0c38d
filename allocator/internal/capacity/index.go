// Package capacity orders agents by how much they have free, and finds the
// first that a task fits without looking twice at one that it did not.
package capacity

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/google/btree"

	"github.com/tender/tender/internal/vec"
)

// Entry is an agent's place in an [Index]. It is a field of the agent, an A.
type Entry[A any] struct {
	agent *A
	free  *vec.V
	tie   uint64

	score        int64 // valid while the index is in use
	filed        int64 // its score in the tree, if inTree
	inTree       bool
	grown        bool
	stamp        uint64 // the index's clock when it last changed
	older, newer *Entry[A]
}

type key[A any] struct {
	score int64
	tie   uint64
	entry *Entry[A]
}

func less[A any](a, b key[A]) bool { return a.score < b.score || a.score == b.score && a.tie < b.tie }

func (e *Entry[A]) key() key[A] { return key[A]{e.score, e.tie, e} }

// Index holds agents by score: the sum of their free amounts, each scaled to the
// power of two above the largest agent's. That scale seldom changes, as the
// cluster's total would.
//
// The agents are also chained by when they last changed. The tree catches up
// from that chain only when it must be searched, and so does each [Cursor].
type Index[A any] struct {
	spread bool
	tree   *btree.BTreeG[key[A]] // nil until the first search
	size   int

	newest        *Entry[A]
	clock, synced uint64
	generation    uint64 // grows when every score has changed
	rescaled      bool

	sizes  [][64]int32 // by resource, how many agents have a total of each bit length
	scale  []int
	grown  []*Entry[A]
	scouts map[string]*Cursor[A]
}

// New returns an empty index, with the fullest agents first or, to spread, last.
func New[A any](spread bool) *Index[A] { return &Index[A]{spread: spread, rescaled: true} }

// Add adds an agent. The index reads *free, and lower ties go first.
func (x *Index[A]) Add(e *Entry[A], agent *A, free *vec.V, tie uint64) {
	e.agent, e.free, e.tie = agent, free, tie
	x.size++
	x.chain(e)
	x.Grow(e)
}

// Remove removes an agent.
func (x *Index[A]) Remove(e *Entry[A]) {
	if e.inTree {
		x.tree.Delete(key[A]{e.filed, e.tie, e})
	}
	x.unchain(e)
	x.size--
	e.agent, e.stamp, e.inTree = nil, 0, false
}

// Count adds an agent's total, sign times, to those that set the scale.
func (x *Index[A]) Count(total vec.V, sign int32) {
	for i, amount := range total {
		if i == len(x.sizes) {
			x.sizes, x.scale = append(x.sizes, [64]int32{}), append(x.scale, 0)
		}
		length := bits.Len64(uint64(amount))
		x.sizes[i][length] += sign
		scale := max(length, x.scale[i])
		for scale > 0 && x.sizes[i][scale] == 0 {
			scale--
		}
		if scale != x.scale[i] {
			x.scale[i], x.rescaled = scale, true
		}
	}
}

// Size returns the score that an agent with just these amounts free would have.
func (x *Index[A]) Size(amounts vec.V) int64 {
	var size int64
	for i := range min(len(amounts), len(x.scale)) {
		size += x.scaled(i, amounts[i])
	}
	return size
}

func (x *Index[A]) scaled(i int, amount int64) int64 {
	const precision = 40
	scale := x.scale[i]
	if scale == 0 {
		return 0 // as for a name that no agent ever had
	}
	if amount = min(amount, 1<<scale); scale > precision {
		return amount >> (scale - precision)
	}
	return amount << (precision - scale)
}

// Exceeds reports that no agent is large enough for the amounts. It may miss
// amounts of up to twice the largest agent's.
func (x *Index[A]) Exceeds(amounts vec.V) bool {
	for i, amount := range amounts {
		if amount > 0 && (i >= len(x.scale) || amount >= 1<<x.scale[i]) {
			return true
		}
	}
	return false
}

// Touch notes that an agent's free amounts, or whether tasks fit it, have changed.
func (x *Index[A]) Touch(e *Entry[A]) {
	if x.tree == nil {
		return
	}
	if x.newest != e {
		x.unchain(e)
		x.chain(e)
	}
	x.clock++
	e.stamp, e.score = x.clock, x.scoreOf(*e.free)
}

// Grow is [Index.Touch] for a change that may let more tasks fit.
func (x *Index[A]) Grow(e *Entry[A]) {
	x.Touch(e)
	if e.grown {
		return
	}
	if len(x.grown) > 2*x.size {
		x.grown = dropRemoved(x.grown)
	}
	e.grown, x.grown = true, append(x.grown, e)
}

func dropRemoved[A any](entries []*Entry[A]) []*Entry[A] {
	var kept []*Entry[A]
	for _, e := range entries {
		if e.grown = e.agent != nil; e.grown {
			kept = append(kept, e)
		}
	}
	return kept
}

// Grown appends to agents those that have grown since the last call.
func (x *Index[A]) Grown(agents []*A) []*A {
	for _, e := range x.grown {
		if e.grown = false; e.agent != nil {
			agents = append(agents, e.agent)
		}
	}
	clear(x.grown)
	x.grown = x.grown[:0]
	return agents
}

// Compare orders two agents as the index does.
func (x *Index[A]) Compare(e, f *Entry[A]) int {
	return cmp.Or(cmp.Compare(x.scoreOf(*e.free), x.scoreOf(*f.free)), cmp.Compare(e.tie, f.tie))
}

func (x *Index[A]) scoreOf(free vec.V) int64 {
	if x.spread {
		return -x.Size(free)
	}
	return x.Size(free)
}

func (x *Index[A]) chain(e *Entry[A]) {
	if e.older = x.newest; e.older != nil {
		e.older.newer = e
	}
	x.newest = e
}

func (x *Index[A]) unchain(e *Entry[A]) {
	if e.older != nil {
		e.older.newer = e.newer
	}
	if e.newer != nil {
		e.newer.older = e.older
	} else {
		x.newest = e.older
	}
	e.older, e.newer = nil, nil
}

// rebuild scores every agent afresh, if the scale has changed.
func (x *Index[A]) rebuild() {
	if !x.rescaled {
		return
	}
	x.rescaled, x.tree = false, btree.NewG(16, less[A])
	x.generation++
	x.scouts = map[string]*Cursor[A]{}
	for e := x.newest; e != nil; e = e.older {
		e.score = x.scoreOf(*e.free)
		e.filed, e.inTree = e.score, true
		x.tree.ReplaceOrInsert(e.key())
	}
	x.synced = x.clock
}

func (x *Index[A]) sync() {
	for e := x.newest; e != nil && e.stamp > x.synced; e = e.older {
		if e.inTree && e.filed == e.score {
			continue
		}
		if e.inTree {
			x.tree.Delete(key[A]{e.filed, e.tie, e})
		}
		e.filed, e.inTree = e.score, true
		x.tree.ReplaceOrInsert(e.key())
	}
	x.synced = x.clock
}

// bounds returns the scores between which an agent may have the amounts free.
func (x *Index[A]) bounds(least vec.V) (low, high int64) {
	if x.spread {
		return math.MinInt64, -x.Size(least)
	}
	return x.Size(least), math.MaxInt64
}

// Ascend visits, in order, the agents that may have the amounts free, until
// visit returns false. It must not change any.
func (x *Index[A]) Ascend(least vec.V, visit func(*A) bool) {
	x.rebuild()
	x.sync()
	low, high := x.bounds(least)
	x.tree.AscendGreaterOrEqual(key[A]{score: low}, func(k key[A]) bool {
		return k.score <= high && visit(k.entry.agent)
	})
}
