package resources

import (
	"cmp"
	"slices"
	"sort"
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

// from drops the ranges that end before n.
func (s spans) from(n uint64) spans {
	if len(s) == 0 || s[0].End >= n {
		return s
	}
	return s[sort.Search(len(s), func(i int) bool { return s[i].End >= n }):]
}

// around splits s into the ranges before o, those that o could overlap or touch,
// and those after it. o is not empty.
func (s spans) around(o spans) (before, near, after spans) {
	first, last := o[0].Begin, o[len(o)-1].End
	rest := s.from(max(first, 1) - 1)
	n := sort.Search(len(rest), func(i int) bool { return max(rest[i].Begin, 1)-1 > last })
	return s[:len(s)-len(rest)], rest[:n], rest[n:]
}

// appendUnion, like the other appends, adds its result to out.
func appendUnion(out, s, o spans) spans {
	for len(s)+len(o) > 0 {
		if len(s) == 0 || len(o) > 0 && o[0].Begin < s[0].Begin {
			s, o = o, s
		}
		out, s = out.extend(s[0]), s[1:]
	}
	return out
}

func (s spans) contains(o spans) bool {
	for _, r := range o {
		if s = s.from(r.End); len(s) == 0 || s[0].Begin > r.Begin {
			return false
		}
	}
	return true
}

func appendIntersection(out, s, o spans) spans {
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

func appendDifference(out, s, o spans) spans {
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

// appendLowest adds the n smallest integers of s, or all if there are fewer.
func appendLowest(out, s spans, n uint64) spans {
	for ; n > 0 && len(s) > 0; s = s[1:] {
		width := min(s[0].End-s[0].Begin, n-1)
		out = append(out, Range{s[0].Begin, s[0].Begin + width})
		n -= width + 1
	}
	return out
}

// fewRanges is how many ranges an operation can work on without the heap.
const fewRanges = 16

// withSpans returns the item with a copy of s as its value.
func (it Item) withSpans(s spans) Item {
	it.size, it.detail = s.size(), newRangesDetail(it.traits(), len(s))
	it.detail.spans = append(it.detail.spans, s...)
	return it
}

// plusSpans and withoutSpans work only on the ranges that o is near, and copy the
// others. A task's ports are few, however scattered those of its agent are.
func (it Item) plusSpans(o spans) Item {
	before, near, after := it.detail.spans.around(o)
	return it.splice(before, appendUnion(make(spans, 0, fewRanges), near, o), after)
}

func (it Item) withoutSpans(o spans) Item {
	before, near, after := it.detail.spans.around(o)
	return it.splice(before, appendDifference(make(spans, 0, fewRanges), near, o), after)
}

// splice returns the item with middle in place of the ranges between before and after.
func (it Item) splice(before, middle, after spans) Item {
	old := it.detail.spans
	kept, added := it.size-old[len(before):len(old)-len(after)].size(), middle.size()
	it.size = kept + added
	if added == uncountable || it.size < 0 {
		it.size = uncountable
	}
	d := newRangesDetail(it.detail.traits, len(before)+len(middle)+len(after))
	d.spans = append(append(append(d.spans, before...), middle...), after...)
	it.detail = d
	return it
}

// newRangesDetail returns a detail with room for n ranges. If they are few, it
// and they are one allocation.
func newRangesDetail(t *traits, n int) *detail {
	var d *detail
	switch {
	case n == 0:
		d = new(detail)
	case n == 1:
		both := new(inlined[[1]Range])
		d, both.spans = &both.detail, both.ranges[:0]
	case n <= 4:
		both := new(inlined[[4]Range])
		d, both.spans = &both.detail, both.ranges[:0]
	default:
		d = &detail{spans: make(spans, 0, n)}
	}
	d.kind, d.traits = KindRanges, t
	return d
}

type inlined[Array [1]Range | [4]Range] struct {
	detail
	ranges Array
}
