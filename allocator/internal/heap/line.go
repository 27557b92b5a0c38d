package heap

import "iter"

// A Line is a [Heap] for elements that mostly come in order, as deadlines and requests do.
// Those cost no sifting: they stand in a run, beside a heap of the others.
type Line[T comparable, O Order[T]] struct {
	rest Heap[T, O]
	// run is in order from first on. It has the zero T where an element has left, but not at either end.
	run          []T
	first, inRun int
}

// Len returns the number of elements.
func (l *Line[T, O]) Len() int { return l.inRun + l.rest.Len() }

// Top returns the least element of a line that is not empty.
func (l *Line[T, O]) Top() T {
	if l.inRun == 0 || l.rest.Len() > 0 && l.rest.order.Less(l.rest.Top(), l.run[l.first]) {
		return l.rest.Top()
	}
	return l.run[l.first]
}

// Put adds an element, or moves one whose rank has changed. No other's rank may have changed
// since it was put.
func (l *Line[T, O]) Put(x T) {
	place := l.rest.order.Place(x)
	if place.position < 0 {
		l.leaveRun(place)
	}
	if place.In() || l.inRun > 0 && l.rest.order.Less(x, l.run[len(l.run)-1]) {
		l.rest.Put(x)
		return
	}
	if len(l.run) == cap(l.run) && len(l.run) > 2*l.inRun {
		l.closeUp()
	}
	l.run = append(l.run, x)
	l.inRun++
	place.position = -len(l.run)
}

func (l *Line[T, O]) closeUp() {
	var gone T
	kept := l.run[:0]
	for _, x := range l.run[l.first:] {
		if x != gone {
			kept = append(kept, x)
			l.rest.order.Place(x).position = -len(kept)
		}
	}
	clear(l.run[len(kept):])
	l.run, l.first = kept, 0
}

// Remove takes an element out, if it is in.
func (l *Line[T, O]) Remove(x T) {
	if place := l.rest.order.Place(x); place.position < 0 {
		l.leaveRun(place)
	} else {
		l.rest.Remove(x)
	}
}

func (l *Line[T, O]) leaveRun(place *Place) {
	var gone T
	l.run[-place.position-1], place.position = gone, 0
	l.inRun--
	if l.inRun == 0 {
		l.run, l.first = l.run[:0], 0
		return
	}
	for l.run[l.first] == gone {
		l.first++
	}
	for l.run[len(l.run)-1] == gone {
		l.run = l.run[:len(l.run)-1]
	}
}

// All yields the elements in no order.
func (l *Line[T, O]) All() iter.Seq[T] { return l.While(func(T) bool { return true }) }

// While yields, in no order, the elements that pass a test. Any that is less than one of those must pass too.
func (l *Line[T, O]) While(passes func(T) bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		var gone T
		for _, x := range l.run[l.first:] {
			if x == gone {
				continue
			}
			if !passes(x) {
				break
			}
			if !yield(x) {
				return
			}
		}
		l.rest.descend(0, passes, yield)
	}
}

// descend yields the elements at and below an index that pass a test, and reports whether to go on.
func (h *Heap[T, O]) descend(i int, passes, yield func(T) bool) bool {
	if i >= len(h.items) || !passes(h.items[i]) {
		return true
	}
	return yield(h.items[i]) && h.descend(2*i+1, passes, yield) && h.descend(2*i+2, passes, yield)
}
