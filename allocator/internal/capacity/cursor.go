package capacity

import (
	"math"
	"slices"
)

// Cursor remembers how far the search for one kind of task has got. The zero
// value starts from the beginning.
//
// No agent before floor fits, unless it has changed since it was passed; those
// that have, and fit, are in behind.
type Cursor[A any] struct {
	generation, seen uint64
	asked            uint64 // agents asked about since it started
	floor            key
	behind           []mark[A] // the first in the order is the last in the slice
}

// A mark is an agent as it was at some time. It is void once the agent changes.
type mark[A any] struct {
	key
	entry *Entry[A]
	stamp uint64
}

func (m mark[A]) valid() bool { return m.stamp == m.entry.stamp }

const (
	// maxBehind bounds a cursor's memory. Past it, the floor moves back instead.
	maxBehind = 64
	// maxLag is how many changes a cursor catches up with, at least, before it starts afresh.
	maxLag = 8
)

// First returns the first agent of a query that fits, or nil. Between calls with
// one cursor, the query must be the same, and an agent that did not fit may come
// to fit only if it is touched. Only agents of the query may fit.
func (x *Index[A]) First(c *Cursor[A], q Query, fits func(*A) bool) *A {
	x.rebuild()
	// Starting afresh can cost less than catching up with all that has changed.
	if c.generation != x.generation || x.clock-c.seen > c.asked+maxLag {
		*c = Cursor[A]{generation: x.generation, seen: x.clock, floor: key{score: math.MinInt64}, behind: c.behind[:0]}
	}
	for e := x.newest; e != nil && e.stamp > c.seen; e = e.older {
		if e.less(c.floor) && fits(e.agent) {
			c.remember(e)
		}
	}
	c.seen = x.clock
	for i, m := range slices.Backward(c.behind) {
		if m.valid() && fits(m.entry.agent) {
			return m.entry.agent
		}
		c.behind = c.behind[:i]
	}
	if c.floor == endKey {
		return nil
	}
	found := x.scan(q, c.floor, func(e *Entry[A]) bool {
		c.asked++
		return fits(e.agent)
	})
	if found == nil {
		c.floor = endKey
		return nil
	}
	c.floor = found.key
	return found.agent
}

func (c *Cursor[A]) remember(e *Entry[A]) {
	if len(c.behind) == maxBehind {
		c.behind = slices.DeleteFunc(c.behind, func(m mark[A]) bool { return !m.valid() })
	}
	i := len(c.behind)
	for i > 0 && c.behind[i-1].less(e.key) {
		i--
	}
	c.behind = slices.Insert(c.behind, i, mark[A]{e.key, e, e.stamp})
	if len(c.behind) > maxBehind {
		c.floor = c.behind[0].key
		c.behind = slices.Delete(c.behind, 0, 1)
	}
}

// CopyFrom makes c go on from where another cursor is. Whatever fits for c must
// fit for the other.
func (c *Cursor[A]) CopyFrom(o *Cursor[A]) {
	behind := c.behind[:0]
	behind = append(behind, o.behind...)
	*c = *o
	c.behind = behind
}
