// Package spans is arithmetic on sets of integers, such as ports, that are kept as ranges.
// It costs by the number of ranges, however wide they are.
package spans

import (
	"cmp"
	"slices"
	"sort"
)

// Range is the integers from Begin to End, both included.
type Range struct{ Begin, End uint64 }

// A Set is ascending ranges that neither touch nor overlap.
type Set []Range

// Few is how many ranges an operation can work on without the heap.
const Few = 16

// New sorts and merges ranges in place. None may be reversed.
func New(ranges []Range) Set {
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Begin, b.Begin) })
	s := Set(ranges[:0])
	for _, r := range ranges {
		s = s.extend(r)
	}
	return s
}

// extend adds, in place, a range that begins no earlier than the last one.
func (s Set) extend(r Range) Set {
	if len(s) > 0 {
		if last := &s[len(s)-1]; r.Begin <= last.End || r.Begin-1 == last.End {
			last.End = max(last.End, r.End)
			return s
		}
	}
	return append(s, r)
}

// Count returns how many integers there are, but stops counting at most.
func (s Set) Count(most uint64) (n uint64) {
	for _, r := range s {
		if r.End-r.Begin >= most-n {
			return most
		}
		n += r.End - r.Begin + 1
	}
	return n
}

// from drops the ranges that end before n.
func (s Set) from(n uint64) Set {
	if len(s) == 0 || s[0].End >= n {
		return s
	}
	return s[sort.Search(len(s), func(i int) bool { return s[i].End >= n }):]
}

// Around splits s into the ranges before o, those that o could overlap or touch,
// and those after it. o is not empty.
func (s Set) Around(o Set) (before, near, after Set) {
	first, last := o[0].Begin, o[len(o)-1].End
	rest := s.from(max(first, 1) - 1)
	n := sort.Search(len(rest), func(i int) bool { return max(rest[i].Begin, 1)-1 > last })
	return s[:len(s)-len(rest)], rest[:n], rest[n:]
}

// Contains reports whether all of o is in s.
func (s Set) Contains(o Set) bool {
	for _, r := range o {
		if s = s.from(r.End); len(s) == 0 || s[0].Begin > r.Begin {
			return false
		}
	}
	return true
}

// AppendUnion adds to out what is in either set.
func AppendUnion(out, s, o Set) Set {
	for len(s)+len(o) > 0 {
		if len(s) == 0 || len(o) > 0 && o[0].Begin < s[0].Begin {
			s, o = o, s
		}
		out, s = out.extend(s[0]), s[1:]
	}
	return out
}

// AppendIntersection adds to out what is in both sets.
func AppendIntersection(out, s, o Set) Set {
	for len(s) > 0 && len(o) > 0 {
		if o[0].End < s[0].End {
			s, o = o, s
		}
		if begin := max(s[0].Begin, o[0].Begin); begin <= s[0].End {
			out = append(out, Range{begin, s[0].End})
		}
		s = s[1:]
	}
	return out
}

// AppendDifference adds to out what is in s, and not in o.
func AppendDifference(out, s, o Set) Set {
next:
	for _, r := range s {
		for o = o.from(r.Begin); len(o) > 0 && o[0].Begin <= r.End; o = o[1:] {
			if o[0].Begin > r.Begin {
				out = append(out, Range{r.Begin, o[0].Begin - 1})
			}
			if o[0].End >= r.End {
				continue next
			}
			r.Begin = o[0].End + 1
		}
		out = append(out, r)
	}
	return out
}

// AppendLowest adds to out the n smallest integers of s, or all if there are fewer.
func AppendLowest(out, s Set, n uint64) Set {
	for ; n > 0 && len(s) > 0; s = s[1:] {
		width := min(s[0].End-s[0].Begin, n-1)
		out = append(out, Range{s[0].Begin, s[0].Begin + width})
		n -= width + 1
	}
	return out
}
