package resources

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tender/tender/internal/spans"
)

// Kind says what sort of value an item has.
type Kind uint8

// The kinds of item.
const (
	KindScalar Kind = iota // an Amount
	KindRanges             // a set of integers
	KindSet                // a set of strings
)

// String returns Mesos's name for the kind: SCALAR, RANGES or SET.
func (k Kind) String() string {
	switch k {
	case KindScalar:
		return "SCALAR"
	case KindRanges:
		return "RANGES"
	case KindSet:
		return "SET"
	}
	return fmt.Sprintf("Kind(%d)", k)
}

// Item is one immutable resource, such as 2 cpus reserved to "eng". Building an
// item never fails: [New] checks it.
type Item struct {
	_    [0]func()
	name string
	// size is a scalar's amount, or else a Unit for each element.
	size Amount
	// detail is nil for a plain scalar, which so needs no allocation.
	detail *detail
}

// detail is immutable, and shared between items.
type detail struct {
	kind    Kind
	traits  *traits
	spans   spans.Set
	members members
}

var plainDetail = detail{traits: &noTraits}

// uncountable is the size of ranges that are reversed or too wide.
const uncountable Amount = -1

// Scalar returns an unreserved amount of the named resource.
func Scalar(name string, a Amount) Item { return Item{name: name, size: a} }

// Ranges returns an unreserved set of integers. The ranges may overlap and come
// in any order.
func Ranges(name string, ranges ...Range) Item {
	it := Item{name: name}
	if i := slices.IndexFunc(ranges, Range.reversed); i >= 0 {
		// Keep the culprit, for New to report.
		it = it.withSpans(spans.Set{spans.Range(ranges[i])})
		it.size = uncountable
		return it
	}
	own := make([]spans.Range, 0, spans.Few)
	for _, r := range ranges {
		own = append(own, spans.Range(r))
	}
	return it.withSpans(spans.New(own))
}

func (r Range) reversed() bool { return r.Begin > r.End }

// Set returns an unreserved set of strings. Repeats count once.
func Set(name string, members ...string) Item {
	return Item{name: name}.withMembers(newMembers(slices.Clone(members)))
}

// Name returns the resource's name, such as "cpus".
func (it Item) Name() string { return it.name }

// Kind returns the sort of value that the item has.
func (it Item) Kind() Kind { return it.details().kind }

// Amount returns a scalar's amount, and 0 for ranges and sets.
func (it Item) Amount() Amount {
	if it.Kind() != KindScalar {
		return 0
	}
	return it.size
}

// Quantity returns what the item counts for in [Resources.Quantities]: a scalar's
// amount, or a [Unit] for each element of ranges or a set.
func (it Item) Quantity() Amount { return max(0, it.size) }

// Ranges returns a copy of the item's ranges, merged and ascending.
func (it Item) Ranges() []Range {
	var ranges []Range
	for _, r := range it.details().spans {
		ranges = append(ranges, Range(r))
	}
	return ranges
}

// Members returns a sorted copy of a set's members.
func (it Item) Members() []string { return slices.Clone(it.details().members) }

// Plain reports whether the item is a scalar and nothing more: not reserved,
// not revocable, and without a source or volume.
func (it Item) Plain() bool { return it.detail == nil }

// WithAmount returns a scalar like it, of amount a. Ranges and sets come back
// unchanged.
func (it Item) WithAmount(a Amount) Item {
	if it.Kind() == KindScalar {
		it.size = a
	}
	return it
}

func (it Item) details() *detail {
	if it.detail == nil {
		return &plainDetail
	}
	return it.detail
}

func (it Item) traits() *traits { return it.details().traits }

func (it Item) withMembers(m members) Item {
	it.size, it.detail = Amount(len(m))*Unit, &detail{kind: KindSet, traits: it.traits(), members: m}
	return it
}

func (it Item) validate() error {
	if err := checkName("name", it.name); err != nil {
		return err
	}
	if err := it.validateValue(); err != nil {
		return err
	}
	t := it.traits()
	if (t.source != nil || t.volume != nil) && (it.name != diskName || it.Kind() != KindScalar) {
		return invalid("only the scalar %q can have a source or a volume", diskName)
	}
	return t.err
}

func (it Item) validateValue() error {
	d := it.details()
	switch {
	case it.size >= 0:
	case d.kind == KindScalar:
		return invalid("amount %v is negative", it.size)
	case Range(d.spans[0]).reversed():
		return invalid("range %d-%d is reversed", d.spans[0].Begin, d.spans[0].End)
	default:
		return fmt.Errorf("%w: the ranges hold more than %d integers", ErrLimit, maxAmount/Unit)
	}
	for _, member := range d.members {
		if err := checkName("set member", member); err != nil {
			return err
		}
	}
	return nil
}

// compare gives the canonical order. It ignores values, and how a volume is
// mounted, so items that compare equal are portions of the same thing.
func compare(a, b Item) int {
	if a.name != b.name {
		return strings.Compare(a.name, b.name)
	}
	if a.detail == b.detail {
		return 0
	}
	x, y := a.details(), b.details()
	if x.kind != y.kind {
		return cmp.Compare(x.kind, y.kind)
	}
	return x.traits.compare(y.traits)
}

// The methods below take two items of one name and kind, and keep the traits of
// the first. Size zero means "nothing".

func (it Item) contains(o Item) bool {
	switch {
	case !it.Divisible():
		return it.size == o.size
	case it.size < o.size:
		return false
	case it.detail == o.detail || it.Kind() == KindScalar:
		return true
	}
	return it.detail.spans.Contains(o.detail.spans) && it.detail.members.contains(o.detail.members)
}

func (it Item) plus(o Item) (Item, error) {
	switch {
	case it.Shared() && it.size == o.size:
	case !it.Divisible():
		return Item{}, it.duplicate()
	case it.Kind() == KindRanges:
		it = it.plusSpans(o.detail.spans)
	case it.Kind() == KindSet:
		it = it.withMembers(it.detail.members.union(o.detail.members))
	default:
		it.size += o.size
	}
	if it.size < 0 {
		return Item{}, overflow(it.name)
	}
	return it, nil
}

func (it Item) without(o Item) Item {
	switch {
	case o.size == 0:
		return it
	case o.contains(it):
		return Item{}
	case !it.Divisible():
		return it
	case it.Kind() == KindRanges:
		return it.withoutSpans(o.detail.spans)
	case it.Kind() == KindSet:
		return it.withMembers(it.detail.members.without(o.detail.members))
	}
	return it.WithAmount(it.size - o.size)
}

func (it Item) intersect(o Item) Item {
	switch {
	case o.size == 0, !it.Divisible() && it.size != o.size:
		return Item{}
	case it.Kind() == KindScalar:
		return it.WithAmount(min(it.size, o.size))
	case o.contains(it):
		return it
	case it.Kind() == KindRanges:
		_, near, _ := it.detail.spans.Around(o.detail.spans)
		return it.withSpans(spans.AppendIntersection(make(spans.Set, 0, spans.Few), near, o.detail.spans))
	}
	return it.withMembers(it.detail.members.intersect(o.detail.members))
}

func overflow(name string) error {
	return fmt.Errorf("total of %s: %w", excerpt(name), errOverflow)
}
