package resources

import (
	"cmp"
	"slices"
)

// Range is the integers from Begin to End, both included.
type Range struct{ Begin, End uint64 }

// spans is a set of integers as ascending ranges that neither touch nor
// overlap. Operations on it are linear, and leave their operands alone.
type spans []Range

// newSpans sorts and merges ranges in place. None may be reversed.
func newSpans(ranges []Range) spans {
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Begin, b.Begin) })
	s := spans(ranges[:0])
	for _, r := range ranges {
		s = s.extend(r)
	}
	return s
}

// extend adds, in place, a range that begins no earlier than the last one.
func (s spans) extend(r Range) spans {
	if len(s) > 0 {
		if last := &s[len(s)-1]; r.Begin <= last.End || r.Begin-1 == last.End {
			last.End = max(last.End, r.End)
			return s
		}
	}
	return append(s, r)
}

// size counts the integers, a Unit each. It returns uncountable on overflow.
func (s spans) size() Amount {
	const most = uint64(maxAmount / Unit)
	var n uint64
	for _, r := range s {
		if r.End-r.Begin >= most-n {
			return uncountable
		}
		n += r.End - r.Begin + 1
	}
	return Amount(n) * Unit
}

func (s spans) union(o spans) spans {
	out := make(spans, 0, len(s)+len(o))
	for len(s)+len(o) > 0 {
		if len(s) == 0 || len(o) > 0 && o[0].Begin < s[0].Begin {
			s, o = o, s
		}
		out, s = out.extend(s[0]), s[1:]
	}
	return out
}

// from drops the ranges that end before n.
func (s spans) from(n uint64) spans {
	for len(s) > 0 && s[0].End < n {
		s = s[1:]
	}
	return s
}

func (s spans) contains(o spans) bool {
	for _, r := range o {
		if s = s.from(r.End); len(s) == 0 || s[0].Begin > r.Begin {
			return false
		}
	}
	return true
}

func (s spans) intersect(o spans) spans {
	var out spans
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

func (s spans) without(o spans) spans {
	out := make(spans, 0, len(s))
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

// lowest returns the n smallest integers, or all if there are fewer.
func (s spans) lowest(n uint64) spans {
	var out spans
	for ; n > 0 && len(s) > 0; s = s[1:] {
		width := min(s[0].End-s[0].Begin, n-1)
		out = append(out, Range{s[0].Begin, s[0].Begin + width})
		n -= width + 1
	}
	return out
}
