package resources

import "github.com/tender/tender/internal/spans"

// Range is the integers from Begin to End, both included.
type Range struct{ Begin, End uint64 }

// sizeOf counts the integers of a set, a Unit each. It returns uncountable on overflow.
func sizeOf(s spans.Set) Amount {
	const most = uint64(maxAmount / Unit)
	if n := s.Count(most + 1); n <= most {
		return Amount(n) * Unit
	}
	return uncountable
}

// withSpans returns the item with a copy of s as its value.
func (it Item) withSpans(s spans.Set) Item {
	it.size, it.detail = sizeOf(s), newRangesDetail(it.traits(), len(s))
	it.detail.spans = append(it.detail.spans, s...)
	return it
}

// plusSpans and withoutSpans work only on the ranges that o is near, and copy the
// others. A task's ports are few, however scattered those of its agent are.
func (it Item) plusSpans(o spans.Set) Item {
	before, near, after := it.detail.spans.Around(o)
	return it.splice(before, spans.AppendUnion(make(spans.Set, 0, spans.Few), near, o), after)
}

func (it Item) withoutSpans(o spans.Set) Item {
	before, near, after := it.detail.spans.Around(o)
	return it.splice(before, spans.AppendDifference(make(spans.Set, 0, spans.Few), near, o), after)
}

// splice returns the item with middle in place of the ranges between before and after.
func (it Item) splice(before, middle, after spans.Set) Item {
	old := it.detail.spans
	kept, added := it.size-sizeOf(old[len(before):len(old)-len(after)]), sizeOf(middle)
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
		both := new(inlined[[1]spans.Range])
		d, both.spans = &both.detail, both.ranges[:0]
	case n <= 4:
		both := new(inlined[[4]spans.Range])
		d, both.spans = &both.detail, both.ranges[:0]
	default:
		d = &detail{spans: make(spans.Set, 0, n)}
	}
	d.kind, d.traits = KindRanges, t
	return d
}

type inlined[Array [1]spans.Range | [4]spans.Range] struct {
	detail
	ranges Array
}
