// Package vec holds amounts as dense vectors over interned names, so that a
// round adds and compares resources without touching a string.
package vec

import "slices"

// V holds an amount for each index of a [Names]. It is as short as it can be:
// what lies past its end is zero.
type V []int64

// At returns the amount at index i.
func (v V) At(i int) int64 {
	if i < len(v) {
		return v[i]
	}
	return 0
}

// Grow makes room for n amounts.
func (v *V) Grow(n int) {
	if n > len(*v) {
		*v = append(*v, make(V, n-len(*v))...)
	}
}

// Add adds o to v, n times. A negative n subtracts.
func (v *V) Add(o V, n int64) {
	v.Grow(len(o))
	sum := (*v)[:len(o)]
	for i, x := range o {
		sum[i] += n * x
	}
}

// Set makes v a copy of o, reusing its memory.
func (v *V) Set(o V) {
	if len(*v) != len(o) {
		*v = append((*v)[:0], o...)
		return
	}
	// For a few amounts this is quicker than a call of copy, and it writes no pointer.
	for i := range *v {
		(*v)[i] = o[i]
	}
}

// Raise makes each amount of v at least that of o.
func (v *V) Raise(o V) {
	v.Grow(len(o))
	for i, x := range o {
		(*v)[i] = max((*v)[i], x)
	}
}

// Covers reports whether v has at least every amount that o asks for.
func (v V) Covers(o V) bool {
	for i, x := range o {
		if x > 0 && v.At(i) < x {
			return false
		}
	}
	return true
}

// Equal reports whether the amounts are the same, whatever the lengths.
func (v V) Equal(o V) bool {
	for i := range max(len(v), len(o)) {
		if v.At(i) != o.At(i) {
			return false
		}
	}
	return true
}

// IsZero reports whether every amount is zero.
func (v V) IsZero() bool {
	return !slices.ContainsFunc(v, func(x int64) bool { return x != 0 })
}

// Overlaps reports whether some amount is positive in both.
func (v V) Overlaps(o V) bool {
	for i := range min(len(v), len(o)) {
		if v[i] > 0 && o[i] > 0 {
			return true
		}
	}
	return false
}

// Dominant returns the largest fraction that v is of total.
func (v V) Dominant(total V) float64 {
	var share float64
	for i := range min(len(v), len(total)) {
		if total[i] > 0 {
			if s := float64(v[i]) / float64(total[i]); s > share {
				share = s
			}
		}
	}
	return share
}

// MaxTotal bounds every sum of amounts. It leaves room to add a few such sums.
const MaxTotal = 1 << 60

// Overflows returns an index at which adding o to v n times would pass
// [MaxTotal], or -1. Neither may hold a negative amount.
func (v V) Overflows(o V, n int64) int {
	for i, x := range o {
		if x > 0 && n > (MaxTotal-v.At(i))/x {
			return i
		}
	}
	return -1
}
