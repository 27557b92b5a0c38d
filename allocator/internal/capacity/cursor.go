package capacity

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tender/tender/internal/vec"
)

// Cursor remembers how far the search for one kind of task has got. The zero
// value starts from the beginning.
//
// No agent before floor fits, unless it has changed since it was passed; those
// that have, and fit, are in behind.
type Cursor[A any] struct {
	generation, seen uint64
	passed           uint64 // agents looked at since it started
	floor            key[A]
	behind           []mark[A] // the first in the order is the last in the slice
}

// mark is an agent as it was at some time. It is void once the agent changes.
type mark[A any] struct {
	key[A]
	stamp uint64
}

// maxBehind bounds a cursor's memory. Past it, the floor moves back instead.
const maxBehind = 64

// First returns the first agent that fits, or nil. Between calls with one
// cursor, least must be the same, and an agent that did not fit may come to fit
// only if it is touched.
func (x *Index[A]) First(c *Cursor[A], least vec.V, fits func(*A) bool) *A {
	x.rebuild()
	// Starting afresh can cost less than catching up with all that has changed.
	if c.generation != x.generation || x.clock-c.seen > c.passed+maxLag {
		c.CopyFrom(x.scout(least))
		c.passed = 0
	}
	return x.first(c, least, func(e *Entry[A]) bool { return fits(e.agent) })
}

// maxLag is how many changes a cursor catches up with, at least, before it starts afresh.
const maxLag = 1024

// scout returns a cursor that is past the agents that lack even a little less
// than some amounts. Shapes that are nearly alike share one.
func (x *Index[A]) scout(least vec.V) *Cursor[A] {
	const significantBits, maxScouts = 4, 4096
	var amounts [8]int64
	var bytes [64]byte
	rounded, name := vec.V(amounts[:0]), bytes[:0]
	for _, amount := range least {
		drop := max(0, bits.Len64(uint64(amount))-significantBits)
		rounded, name = append(rounded, amount>>drop<<drop), append(name, byte(drop), byte(amount>>drop))
	}
	c := x.scouts[string(name)]
	if c == nil {
		if len(x.scouts) == maxScouts {
			clear(x.scouts)
		}
		low, _ := x.bounds(rounded)
		c = &Cursor[A]{generation: x.generation, seen: x.clock, floor: key[A]{score: low}}
		x.scouts[string(name)] = c
	}
	x.first(c, rounded, func(e *Entry[A]) bool { return e.free.Covers(rounded) })
	return c
}

func (x *Index[A]) first(c *Cursor[A], least vec.V, fits func(*Entry[A]) bool) *A {
	for e := x.newest; e != nil && e.stamp > c.seen; e = e.older {
		if less(e.key(), c.floor) && fits(e) {
			c.remember(e)
		}
	}
	c.seen = x.clock
	for i := len(c.behind) - 1; i >= 0; i-- {
		if m := c.behind[i]; m.valid() && fits(m.entry) {
			return m.entry.agent
		}
		c.behind = c.behind[:i]
	}
	if c.floor.score == math.MaxInt64 {
		return nil
	}
	return x.advance(c, least, fits)
}

func (m mark[A]) valid() bool { return m.stamp == m.entry.stamp }

func (x *Index[A]) advance(c *Cursor[A], least vec.V, fits func(*Entry[A]) bool) *A {
	x.sync()
	_, high := x.bounds(least)
	var found *A
	from := c.floor
	c.floor = key[A]{score: math.MaxInt64}
	x.tree.AscendGreaterOrEqual(from, func(k key[A]) bool {
		if c.passed++; k.score <= high && fits(k.entry) {
			found, c.floor = k.entry.agent, key[A]{score: k.score, tie: k.tie}
		}
		return found == nil && k.score <= high
	})
	return found
}

func (c *Cursor[A]) remember(e *Entry[A]) {
	if len(c.behind) == maxBehind {
		c.behind = slices.DeleteFunc(c.behind, func(m mark[A]) bool { return !m.valid() })
	}
	i := len(c.behind)
	for i > 0 && less(c.behind[i-1].key, e.key()) {
		i--
	}
	c.behind = slices.Insert(c.behind, i, mark[A]{e.key(), e.stamp})
	if len(c.behind) > maxBehind {
		c.floor = key[A]{score: c.behind[0].score, tie: c.behind[0].tie}
		c.behind = slices.Delete(c.behind, 0, 1)
	}
}

// CopyFrom makes c go on from where another cursor is. Whatever fits for c must
// fit for the other.
func (c *Cursor[A]) CopyFrom(o *Cursor[A]) {
	c.generation, c.seen, c.floor, c.behind = o.generation, o.seen, o.floor, append(c.behind[:0], o.behind...)
	c.passed = o.passed
}
