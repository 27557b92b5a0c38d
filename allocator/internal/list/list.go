// Package list is a doubly linked list whose links live inside its elements,
// so that joining and leaving allocate nothing. It keeps the order of arrival.
package list

import "iter"

// Link is an element's place in one list.
type Link[T any] struct {
	prev, next *Link[T]
	value      *T
}

// Linked reports whether the link is in a list.
func (l *Link[T]) Linked() bool { return l.value != nil }

// Next returns the element after the link's, or nil.
func (l *Link[T]) Next() *T {
	if l.next == nil {
		return nil
	}
	return l.next.value
}

// List is empty when zero.
type List[T any] struct {
	first, last *Link[T]
	len         int
}

// Len returns the number of elements.
func (l *List[T]) Len() int { return l.len }

// First returns the oldest element, or nil.
func (l *List[T]) First() *T {
	if l.first == nil {
		return nil
	}
	return l.first.value
}

// Last returns the newest element, or nil.
func (l *List[T]) Last() *T {
	if l.last == nil {
		return nil
	}
	return l.last.value
}

// Push appends value, through a link that is in no list.
func (l *List[T]) Push(link *Link[T], value *T) {
	link.prev, link.value = l.last, value
	if l.last == nil {
		l.first = link
	} else {
		l.last.next = link
	}
	l.last = link
	l.len++
}

// Remove takes a link out, if it is in.
func (l *List[T]) Remove(link *Link[T]) {
	if link.value == nil {
		return
	}
	if link.prev == nil {
		l.first = link.next
	} else {
		link.prev.next = link.next
	}
	if link.next == nil {
		l.last = link.prev
	} else {
		link.next.prev = link.prev
	}
	*link = Link[T]{}
	l.len--
}

// Keep pushes or removes a link so that it is in the list exactly when in is true.
func (l *List[T]) Keep(link *Link[T], value *T, in bool) {
	if !in {
		l.Remove(link)
	} else if !link.Linked() {
		l.Push(link, value)
	}
}

// All yields the elements, oldest first. The loop body may remove the element
// that it was given, but no other.
func (l *List[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for link := l.first; link != nil; {
			value := link.value
			if link = link.next; !yield(value) {
				return
			}
		}
	}
}
