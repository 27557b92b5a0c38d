// Package heap is a priority queue whose elements know their place, so that
// any of them can be moved or removed.
package heap

// Place is an element's position in one heap. The zero value is in none.
type Place struct {
	// position counts from 1. It is negative in the run of a [Line].
	position int
}

// In reports whether the element is in a heap.
func (p Place) In() bool { return p.position != 0 }

// Order says how elements are ranked, and where each keeps its [Place].
// Implementations are empty structs, so that a zero [Heap] is ready for use.
type Order[T any] interface {
	Less(a, b T) bool
	Place(element T) *Place
}

// Heap holds elements of type T in the order O.
type Heap[T any, O Order[T]] struct {
	order O
	items []T
}

// Len returns the number of elements.
func (h *Heap[T, O]) Len() int { return len(h.items) }

// Top returns the least element of a heap that is not empty.
func (h *Heap[T, O]) Top() T { return h.items[0] }

// Items returns the elements, each before its two children at 2i+1 and 2i+2.
// The slice is valid until the heap changes.
func (h *Heap[T, O]) Items() []T { return h.items }

// Put adds an element, or moves one whose rank has changed.
func (h *Heap[T, O]) Put(x T) {
	i := h.order.Place(x).position - 1
	if i < 0 {
		i, h.items = len(h.items), append(h.items, x)
	}
	h.sift(i, x)
}

// Remove takes an element out, if it is in.
func (h *Heap[T, O]) Remove(x T) {
	place := h.order.Place(x)
	i, end := place.position-1, len(h.items)-1
	if i < 0 {
		return
	}
	place.position = 0
	last := h.items[end]
	clear(h.items[end:])
	if h.items = h.items[:end]; i < end {
		h.sift(i, last)
	}
}

// sift finds x its place, starting from a hole at i.
func (h *Heap[T, O]) sift(i int, x T) {
	for i > 0 && h.order.Less(x, h.items[(i-1)/2]) {
		h.set(i, h.items[(i-1)/2])
		i = (i - 1) / 2
	}
	for child := 2*i + 1; child < len(h.items); child = 2*i + 1 {
		if child+1 < len(h.items) && h.order.Less(h.items[child+1], h.items[child]) {
			child++
		}
		if !h.order.Less(h.items[child], x) {
			break
		}
		h.set(i, h.items[child])
		i = child
	}
	h.set(i, x)
}

func (h *Heap[T, O]) set(i int, x T) {
	h.items[i] = x
	h.order.Place(x).position = i + 1
}
