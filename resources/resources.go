package resources

import (
	"fmt"
	"iter"
	"slices"
)

// Resources is an immutable bundle of items on one agent. The zero value is
// empty. Compare bundles with [Resources.Equal].
//
// Items are sorted by name and then by role, unreserved first. None is empty,
// and those that differ only in value are merged. Items that differ in anything
// else, such as a reservation, never stand in for each other. Only a volume's
// mode and container path are no part of which item it is.
type Resources struct {
	items []Item // nil if empty
}

// smallBundle is how many items an operation can work on without the heap.
const smallBundle = 8

// New checks, sorts and merges items, and drops the empty ones. All items of a
// name must be of one kind, and their total must fit in an [Amount].
func New(items ...Item) (Resources, error) {
	for i, it := range items {
		if err := it.validate(); err != nil {
			return Resources{}, itemError(i, it.String(), err)
		}
	}
	return limitRanges(canonical(bundle(items).items))
}

// bundle copies items to an array of just their size, so that the caller's
// scratch space can stay on the stack.
func bundle(items []Item) Resources {
	if len(items) == 0 {
		return Resources{}
	}
	own := make([]Item, len(items))
	copy(own, items)
	return Resources{own}
}

func limitRanges(r Resources, err error) (Resources, error) {
	for _, it := range r.items {
		if n := len(it.details().spans); n > maxRanges {
			return Resources{}, fmt.Errorf("%w: %s has %d ranges, more than %d",
				ErrLimit, excerpt(it.name), n, maxRanges)
		}
	}
	return r, err
}

// canonical makes a bundle of valid items, and takes over their slice.
func canonical(items []Item) (Resources, error) {
	if isCanonical(items) {
		return Resources{items}, nil
	}
	items = slices.DeleteFunc(items, func(it Item) bool { return it.size == 0 })
	if len(items) == 0 {
		return Resources{}, nil
	}
	slices.SortFunc(items, compare)
	merged := items[:0]
	for len(items) > 0 {
		n := 1
		for n < len(items) && compare(items[0], items[n]) == 0 {
			n++
		}
		total, err := sum(items[:n])
		if err != nil {
			return Resources{}, err
		}
		merged, items = append(merged, total), items[n:]
	}
	if err := checkNames(merged); err != nil {
		return Resources{}, err
	}
	return Resources{merged}, nil
}

// isCanonical reports the usual case: no item is empty, and each has a later name than the last.
func isCanonical(items []Item) bool {
	for i := range items {
		if items[i].size == 0 || i > 0 && items[i-1].name >= items[i].name {
			return false
		}
	}
	return len(items) > 0
}

// sum adds items that compare equal. It goes by halves, because adding many
// ranges one at a time is quadratic.
func sum(items []Item) (Item, error) {
	if len(items) == 1 {
		return items[0], nil
	}
	left, err := sum(items[:len(items)/2])
	if err != nil {
		return Item{}, err
	}
	right, err := sum(items[len(items)/2:])
	if err != nil {
		return Item{}, err
	}
	if !mountedAlike(left, right) {
		return Item{}, left.duplicate() // merging them would drop one mount in silence
	}
	return left.plus(right)
}

// cutName splits items after those that have the first one's name.
func cutName(items []Item) (named, rest []Item) {
	n := 1
	for n < len(items) && items[n].name == items[0].name {
		n++
	}
	return items[:n], items[n:]
}

// checkNames applies the rules that span all the items of a name.
func checkNames(items []Item) error {
	for len(items) > 1 {
		var named []Item
		if named, items = cutName(items); len(named) == 1 {
			continue
		}
		first, last := named[0], named[len(named)-1]
		if first.Kind() != last.Kind() {
			return invalid("%s is both %v and %v", excerpt(first.name), first.Kind(), last.Kind())
		}
		if total(named) == uncountable {
			return overflow(first.name)
		}
		if first.name == diskName {
			if err := checkDisks(named); err != nil {
				return err
			}
		}
	}
	return nil
}

// total adds up the items' sizes. It returns uncountable on overflow.
func total(items []Item) Amount {
	var a Amount
	for _, it := range items {
		if a += it.size; a < 0 {
			return uncountable
		}
	}
	return a
}

// transform returns the bundle of r's items, each one changed.
func (r Resources) transform(change func(Item) (Item, error)) (Resources, error) {
	items := make([]Item, len(r.items))
	for i, it := range r.items {
		var err error
		if items[i], err = change(it); err != nil {
			return Resources{}, itemError(i, it.String(), err)
		}
	}
	return canonical(items)
}

// All yields the items in canonical order.
func (r Resources) All() iter.Seq[Item] { return slices.Values(r.items) }

// Len returns the number of items.
func (r Resources) Len() int { return len(r.items) }

// IsEmpty reports whether r has no items.
func (r Resources) IsEmpty() bool { return len(r.items) == 0 }

// Filter returns the items that keep approves, asking once about each. It does
// not allocate when those are next to each other, as when it keeps all or none.
func (r Resources) Filter(keep func(Item) bool) Resources {
	items := r.items
	for len(items) > 0 && !keep(items[0]) {
		items = items[1:]
	}
	if len(items) == 0 {
		return Resources{}
	}
	run := 1
	for run < len(items) && keep(items[run]) {
		run++
	}
	later := make([]Item, 0, smallBundle)
	for _, it := range items[min(run+1, len(items)):] {
		if keep(it) {
			later = append(later, it)
		}
	}
	if len(later) == 0 {
		return Resources{items[:run:run]}
	}
	kept := make([]Item, 0, run+len(later))
	return Resources{append(append(kept, items[:run]...), later...)}
}

// Quantities returns the total of each name, whatever its reservations. Ranges
// and sets count a [Unit] for each element.
func (r Resources) Quantities() Quantities {
	if r.IsEmpty() {
		return Quantities{}
	}
	totals := make(amounts, 0, len(r.items))
	for items := r.items; len(items) > 0; {
		var named []Item
		named, items = cutName(items)
		totals = append(totals, namedAmount{named[0].name, total(named)})
	}
	return Quantities{totals}
}

// Covers reports whether r.Quantities() contains q. It does not allocate.
func (r Resources) Covers(q Quantities) bool {
	items := r.items
	for _, want := range q.amounts {
		for len(items) > 0 && items[0].name != want.name {
			items = items[1:]
		}
		if len(items) == 0 {
			return false
		}
		var named []Item
		if named, items = cutName(items); total(named) < want.amount {
			return false
		}
	}
	return true
}
