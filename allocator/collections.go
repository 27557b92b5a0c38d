package allocator

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/list"
)

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// sortedValues returns a map's values in the order of their keys.
func sortedValues[K cmp.Ordered, V any](m map[K]V) []V {
	values := make([]V, 0, len(m))
	for _, key := range sortedKeys(m) {
		values = append(values, m[key])
	}
	return values
}

// collect copies a list, for a loop that may remove any of its elements.
func collect[T any](l *list.List[T]) []*T {
	values := make([]*T, 0, l.Len())
	for v := range l.All() {
		values = append(values, v)
	}
	return values
}

// wiped empties a slice, and keeps its memory but nothing that it pointed to.
func wiped[T any](s []T) []T {
	clear(s)
	return s[:0]
}

// compareBools puts false first.
func compareBools(x, y bool) int {
	switch {
	case x == y:
		return 0
	case y:
		return -1
	}
	return 1
}

// A batch hands out zero values that share an allocation. Whoever keeps one keeps all.
type batch[T any] []T

func (b *batch[T]) next() *T {
	const size = 32
	if len(*b) == 0 {
		*b = make([]T, size)
	}
	value := &(*b)[0]
	*b = (*b)[1:]
	return value
}

// roomForOne doubles a full slice, where append would grow a long one by a quarter.
func roomForOne[T any](s []T) []T {
	if len(s) < cap(s) {
		return s
	}
	return slices.Grow(s, len(s)+1)
}
