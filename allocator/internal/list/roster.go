package list

import (
	"iter"
	"slices"
)

// Seat is an element's place in one [Roster]. The zero value is in none.
type Seat struct{ number int32 }

// Taken reports whether the element is in a roster.
func (s Seat) Taken() bool { return s.number > 0 }

// Seating says where each element keeps its [Seat]. Implementations are empty structs.
type Seating[T any] interface{ Seat(element *T) *Seat }

// A Roster is a [List] for elements that are counted in millions. It keeps them in a
// slice, so an element pays four bytes for its place, joining and leaving touch no
// other element, and a walk need not wait for one to find the next. It is empty when zero.
type Roster[T any, S Seating[T]] struct {
	// seats has nil where an element has left, but never at its end, or at first.
	seats      []*T
	first, len int32
}

// fewSeats is how many seats a roster starts with.
const fewSeats = 4

// Len returns the number of elements.
func (r *Roster[T, S]) Len() int { return int(r.len) }

// First returns the oldest element, or nil.
func (r *Roster[T, S]) First() *T {
	if r.len == 0 {
		return nil
	}
	return r.seats[r.first]
}

// Last returns the newest element, or nil.
func (r *Roster[T, S]) Last() *T {
	if r.len == 0 {
		return nil
	}
	return r.seats[len(r.seats)-1]
}

// Push appends an element whose seat is not taken.
func (r *Roster[T, S]) Push(seat *Seat, element *T) {
	if vacant := len(r.seats) - r.Len(); vacant > r.Len() && vacant >= fewSeats {
		r.closeUp()
	}
	if len(r.seats) == cap(r.seats) {
		r.seats = slices.Grow(r.seats, max(fewSeats, len(r.seats)))
	}
	r.seats = append(r.seats, element)
	seat.number = int32(len(r.seats))
	r.len++
}

// closeUp moves the elements into the seats that others have left.
func (r *Roster[T, S]) closeUp() {
	var seating S
	r.seats, r.first = slices.DeleteFunc(r.seats, func(element *T) bool { return element == nil }), 0
	for i, element := range r.seats {
		seating.Seat(element).number = int32(i + 1)
	}
}

// Remove takes an element out, if it is in.
func (r *Roster[T, S]) Remove(seat *Seat) {
	if !seat.Taken() {
		return
	}
	number := seat.number
	r.seats[number-1], seat.number = nil, 0
	r.len--
	switch {
	case r.len == 0:
		r.seats, r.first = r.seats[:0], 0
	case number == r.first+1:
		for r.seats[r.first] == nil {
			r.first++
		}
	case int(number) == len(r.seats):
		for r.Last() == nil {
			r.seats = r.seats[:len(r.seats)-1]
		}
	}
}

// All yields the elements, oldest first. The loop body may remove any, but add none.
func (r *Roster[T, S]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, element := range r.seats[r.first:] {
			if element != nil && !yield(element) {
				return
			}
		}
	}
}
