package capacity

import (
	"slices"

	"github.com/tender/tender/internal/vec"
)

// maxCorners bounds the cost of asking a frontier.
const maxCorners = 24

// A Frontier bounds what some agents have free, more tightly than their peak does: an agent
// with spare cpus and another with spare memory do not add up to one with both. The zero
// value has no agents.
type Frontier struct {
	// corners are amounts of which none covers another. Each agent's are covered by one.
	corners []vec.V
}

// Clear forgets every agent, and keeps the memory.
func (f *Frontier) Clear() { f.corners = f.corners[:0] }

// Add adds what an agent has free.
func (f *Frontier) Add(free vec.V) {
	if f.Covers(free) {
		return
	}
	kept := 0
	for i := range f.corners {
		if !free.Covers(f.corners[i]) {
			f.corners[kept], f.corners[i] = f.corners[i], f.corners[kept]
			kept++
		}
	}
	if kept == maxCorners {
		f.corners[kept-1].Raise(free)
		return
	}
	f.corners = slices.Grow(f.corners[:kept], 1)[:kept+1]
	f.corners[kept].Set(free)
}

// Covers reports false if no agent had all of some amounts free.
func (f *Frontier) Covers(needs vec.V) bool {
	for _, corner := range f.corners {
		if corner.Covers(needs) {
			return true
		}
	}
	return false
}
