package capacity

import (
	"math"

	"github.com/google/btree"

	"github.com/tender/tender/internal/vec"
)

// Sleepers holds shapes of type S that fit no agent. Each watches one resource,
// so that freeing less of it than the shape needs does not even visit the shape.
// The zero value is ready for use.
type Sleepers[S any] struct {
	watching []*btree.BTreeG[*Watch[S]] // by resource
	count    uint64
}

// Watch is a shape's place among the sleepers. It is a field of the shape.
type Watch[S any] struct {
	shape    *S
	needs    vec.V
	resource int
	amount   int64
	tie      uint64
	// awake says that the shape has left, and is still filed only because it may soon be back.
	awake bool
}

// Add adds a shape that needs at least some amounts.
func (s *Sleepers[S]) Add(w *Watch[S], shape *S, needs vec.V) {
	s.count++
	w.shape, w.needs, w.tie, w.awake = shape, needs, s.count, false
	s.watch(w, max(0, len(needs)-1))
}

func (s *Sleepers[S]) watch(w *Watch[S], resource int) {
	for len(s.watching) <= resource {
		s.watching = append(s.watching, btree.NewG(16, func(a, b *Watch[S]) bool {
			return a.amount < b.amount || a.amount == b.amount && a.tie < b.tie
		}))
	}
	w.resource, w.amount = resource, w.needs.At(resource)
	s.watching[resource].ReplaceOrInsert(w)
}

// Remove removes a shape, and keeps no reference to it.
func (s *Sleepers[S]) Remove(w *Watch[S]) {
	if w.shape != nil {
		s.watching[w.resource].Delete(w)
		w.shape = nil
	}
}

// Keep has a shape among the sleepers exactly when in is true. Most shapes go in and
// out every round, so one that leaves stays filed until a search meets it.
func (s *Sleepers[S]) Keep(w *Watch[S], shape *S, needs vec.V, in bool) {
	w.awake = !in
	if in && w.shape == nil {
		s.Add(w, shape, needs)
	}
}

// Any reports whether any shape needs no more than peak.
func (s *Sleepers[S]) Any(peak vec.V) bool { return len(s.within(peak, 1)) > 0 }

// Within returns the shapes that need no more than peak, and leaves them asleep.
// The others that it meets move on to watch a resource that they lack.
func (s *Sleepers[S]) Within(peak vec.V) []*S { return s.within(peak, math.MaxInt) }

func (s *Sleepers[S]) within(peak vec.V, most int) []*S {
	var within []*S
	var lacking, awake []*Watch[S]
	for resource, watches := range s.watching {
		watches.Ascend(func(w *Watch[S]) bool {
			switch {
			case len(within) == most || w.amount > peak.At(resource):
				return false
			case w.awake:
				awake = append(awake, w)
			case peak.Covers(w.needs):
				within = append(within, w.shape)
			default:
				lacking = append(lacking, w)
			}
			return true
		})
	}
	for _, w := range awake {
		s.Remove(w)
	}
	for _, w := range lacking {
		s.watching[w.resource].Delete(w)
		resource := 0
		for w.needs[resource] <= peak.At(resource) {
			resource++
		}
		s.watch(w, resource)
	}
	return within
}
