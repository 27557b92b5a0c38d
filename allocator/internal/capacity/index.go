// Package capacity orders agents by how much they have free, and finds the
// first that a task fits without looking twice at one that it did not.
package capacity

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/tender/tender/internal/vec"
)

// Entry is an agent's place in an [Index]. It is a field of the agent, an A.
type Entry[A any] struct {
	agent *A
	free  *vec.V
	key   // its score is valid while the index is in use

	has     uint8 // a bit for each lane of which it has any, free or not
	special bool
	grown   bool
	sketch  Sketch
	shelf   *shelf[A] // where it is filed, or nil
	filed   int64     // its score there

	stamp        uint64 // the index's clock when it last changed
	older, newer *Entry[A]
}

// A key orders agents.
type key struct {
	score int64
	tie   uint64
}

func (k key) less(o key) bool { return k.score < o.score || k.score == o.score && k.tie < o.tie }

// endKey comes after every agent's.
var endKey = key{score: math.MaxInt64}

// A Query describes the agents that a search looks at.
type Query struct {
	// Least is what they have free.
	Least vec.V
	// Special includes the agents that are kept for special work.
	Special bool
	// Sketch must be contained in an agent's. The zero value passes every agent.
	Sketch Sketch
}

// Index holds agents by score: the sum of their free amounts, each scaled to the
// power of two above the largest agent's. That scale seldom changes, as the
// cluster's total would.
//
// In a busy cluster most of what is free is stranded beside something that is
// used up. So agents are shelved by what they are shortest of, and a search passes
// a whole shelf by its peak in that resource.
//
// The agents are also chained by when they last changed. The shelves catch up
// from that chain only when they must be searched, and so does each [Cursor].
type Index[A any] struct {
	spread bool
	inUse  bool // since the first search
	// shelves has one for each lane, and then the same for special agents.
	shelves [2 * lanes]shelf[A]
	size    int

	newest        *Entry[A]
	clock, synced uint64
	generation    uint64 // grows when every score has changed
	rescaled      bool

	sizes [][64]int32 // by resource, how many agents have a total of each bit length
	scale []int
	grown []*Entry[A]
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
	e.unfile()
	x.unchain(e)
	x.size--
	e.agent, e.stamp = nil, 0
}

// Describe says what an agent has in all, its attributes, and whether it is kept for special work.
func (x *Index[A]) Describe(e *Entry[A], total vec.V, sketch Sketch, special bool) {
	e.has, e.sketch, e.special = 0, sketch, special
	for i, amount := range total {
		if amount > 0 {
			e.has |= 1 << (i % lanes)
		}
	}
	x.Touch(e)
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
	if !x.inUse {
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

// HasGrown reports whether any agent has grown since the last call of [Index.Grown].
func (x *Index[A]) HasGrown() bool { return len(x.grown) > 0 }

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
	x.rescaled, x.inUse = false, true
	x.generation++
	clear(x.shelves[:])
	for e := x.newest; e != nil; e = e.older {
		e.score, e.shelf = x.scoreOf(*e.free), nil
		x.file(e)
	}
	x.synced = x.clock
}

func (x *Index[A]) sync() {
	for e := x.newest; e != nil && e.stamp > x.synced; e = e.older {
		e.unfile()
		x.file(e)
	}
	x.synced = x.clock
}

func (x *Index[A]) file(e *Entry[A]) {
	free := x.profileOf(*e.free)
	shortest := bits.TrailingZeros8(e.has) % lanes
	for lane, amount := range free {
		if e.has&(1<<lane) != 0 && amount < free[shortest] {
			shortest = lane
		}
	}
	if e.special {
		shortest += lanes
	}
	e.shelf, e.filed = &x.shelves[shortest], e.score
	e.shelf.insert(item[A]{e.key, free, e.sketch, e})
}

func (e *Entry[A]) unfile() {
	if e.shelf != nil {
		e.shelf.remove(key{e.filed, e.tie})
		e.shelf = nil
	}
}

func (x *Index[A]) profileOf(amounts vec.V) (p profile) {
	for i := range min(len(amounts), len(x.scale)) {
		p[i%lanes] = max(p[i%lanes], x.scaled(i, amounts[i]))
	}
	return p
}

// scan asks about the agents of a query from a key on, and returns the first that
// visit accepts, or nil. It may ask about some that come later.
func (x *Index[A]) scan(q Query, from key, visit func(*Entry[A]) bool) (first *Entry[A]) {
	x.sync()
	need, to, shelves := x.profileOf(q.Least), endKey, x.shelves[:]
	if !q.Special {
		shelves = shelves[:lanes]
	}
	if size := x.Size(q.Least); x.spread {
		to = key{score: 1 - size}
	} else if from.score < size {
		from = key{score: size}
	}
	for i := range shelves {
		if len(shelves[i].blocks) == 0 {
			continue
		}
		if it := shelves[i].scan(from, to, &need, q.Sketch, visit); it != nil {
			first, to = it.entry, it.key
		}
	}
	return first
}

// Each visits, in no order, the agents of a query, and perhaps some that lack a
// little. It must not change any.
func (x *Index[A]) Each(q Query, visit func(*A)) {
	x.rebuild()
	x.scan(q, key{score: math.MinInt64}, func(e *Entry[A]) bool {
		visit(e.agent)
		return false
	})
}
