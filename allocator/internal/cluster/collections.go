package cluster

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/tender/tender/resources"
)

// SortedKeys returns a map's keys in order, since no decision may follow a map's own.
func SortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// SortedValues returns a map's values in the order of their keys.
func SortedValues[K cmp.Ordered, V any](m map[K]V) []V {
	values := make([]V, 0, len(m))
	for _, key := range SortedKeys(m) {
		values = append(values, m[key])
	}
	return values
}

// A Sequence is a list or a roster.
type Sequence[T any] interface {
	Len() int
	First() *T
	All() iter.Seq[*T]
}

// Collect copies a list, for a loop that may remove any of its elements.
func Collect[T any](l Sequence[T]) []*T {
	values := make([]*T, 0, l.Len())
	for v := range l.All() {
		values = append(values, v)
	}
	return values
}

// Wiped empties a slice, and keeps its memory but nothing that it pointed to.
func Wiped[T any](s []T) []T {
	clear(s)
	return s[:0]
}

// CompareBools puts false first.
func CompareBools(x, y bool) int {
	switch {
	case x == y:
		return 0
	case y:
		return -1
	}
	return 1
}

// A Batch hands out zero values that share an allocation. Whoever keeps one keeps all.
type Batch[T any] []T

// Next returns a new zero value.
func (b *Batch[T]) Next() *T {
	const least = 32
	if len(*b) == 0 {
		fresh := slices.Grow(*b, least)
		*b = fresh[:cap(fresh)] // the runtime rounds the size up anyway
	}
	value := &(*b)[0]
	*b = (*b)[1:]
	return value
}

// RoomForOne doubles a full slice, where append would grow a long one by a quarter.
func RoomForOne[T any](s []T) []T {
	if len(s) < cap(s) {
		return s
	}
	return slices.Grow(s, len(s)+1)
}

// Unshared reports whether an item is anything but a shared volume.
func Unshared(item resources.Item) bool { return !item.Shared() }
