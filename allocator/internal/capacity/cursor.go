package capacity

import (
	"math"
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
	if c.generation != x.generation {
		low, _ := x.bounds(least)
		c.generation, c.seen, c.floor, c.behind = x.generation, x.clock, key[A]{score: low}, c.behind[:0]
	}
	for e := x.newest; e != nil && e.stamp > c.seen; e = e.older {
		if less(e.key(), c.floor) && fits(e.agent) {
			c.remember(e)
		}
	}
	c.seen = x.clock
	for i := len(c.behind) - 1; i >= 0; i-- {
		if m := c.behind[i]; m.valid() && fits(m.entry.agent) {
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

func (x *Index[A]) advance(c *Cursor[A], least vec.V, fits func(*A) bool) *A {
	x.sync()
	_, high := x.bounds(least)
	var found *A
	from := c.floor
	c.floor = key[A]{score: math.MaxInt64}
	x.tree.AscendGreaterOrEqual(from, func(k key[A]) bool {
		if k.score <= high && fits(k.entry.agent) {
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
}
