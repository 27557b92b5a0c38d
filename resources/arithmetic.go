package resources

import "slices"

// same reports whether r and o are copies of one value.
func (r Resources) same(o Resources) bool {
	return len(r.items) == len(o.items) && (len(r.items) == 0 || &r.items[0] == &o.items[0])
}

// seek drops the items before target, and reports whether the next one is a
// portion of the same thing.
func seek(items []Item, target Item) (rest []Item, found bool) {
	for ; len(items) > 0; items = items[1:] {
		if order := compare(items[0], target); order >= 0 {
			return items, order == 0
		}
	}
	return nil, false
}

// Equal reports whether r and o hold the same items, and mount their volumes
// alike. It does not allocate.
func (r Resources) Equal(o Resources) bool {
	return r.same(o) || slices.EqualFunc(r.items, o.items, func(a, b Item) bool {
		return a.size == b.size && compare(a, b) == 0 && a.contains(b) && mountedAlike(a, b)
	})
}

// Contains reports whether r holds all of o. A volume or mount disk is held
// only at its exact size, and a volume whatever its mode or container path.
// Contains does not allocate.
func (r Resources) Contains(o Resources) bool {
	if r.same(o) {
		return true
	}
	items := r.items
	for _, want := range o.items {
		var found bool
		if items, found = seek(items, want); !found || !items[0].contains(want) {
			return false
		}
		items = items[1:]
	}
	return true
}

// Add returns r and o together. Ranges and sets unite, and a shared volume that
// is in both counts once, mounted as in r. Add fails if a name's total overflows,
// if a name has two kinds, or if any other volume or a mount disk is in both.
func (r Resources) Add(o Resources) (Resources, error) {
	switch {
	case r.IsEmpty():
		return o, nil
	case o.IsEmpty():
		return r, nil
	}
	out := make([]Item, 0, smallBundle)
	a, b := r.items, o.items
	for len(a) > 0 && len(b) > 0 {
		switch order := compare(a[0], b[0]); {
		case order < 0:
			out, a = append(out, a[0]), a[1:]
		case order > 0:
			out, b = append(out, b[0]), b[1:]
		default:
			both, err := a[0].plus(b[0])
			if err != nil {
				return Resources{}, err
			}
			out, a, b = append(out, both), a[1:], b[1:]
		}
	}
	out = append(append(out, a...), b...)
	if err := checkNames(out); err != nil {
		return Resources{}, err
	}
	return bundle(out), nil
}

// Sub returns r less o. If r does not contain o, the error is a [*Shortfall].
func (r Resources) Sub(o Resources) (Resources, error) {
	if !r.Contains(o) {
		return Resources{}, &Shortfall{Missing: o.Without(r).Quantities()}
	}
	return r.Without(o), nil
}

// Without returns r less whatever part of o it holds. A volume or mount disk
// goes only if o has it at the same size.
func (r Resources) Without(o Resources) Resources {
	switch {
	case r.same(o):
		return Resources{}
	case o.IsEmpty():
		return r
	}
	out := make([]Item, 0, smallBundle)
	others := o.items
	for _, it := range r.items {
		var found bool
		if others, found = seek(others, it); found {
			it, others = it.without(others[0]), others[1:]
		}
		if it.size > 0 {
			out = append(out, it)
		}
	}
	return bundle(out)
}

// Intersect returns the largest bundle that both r and o contain. Its volumes
// are mounted as in r.
func (r Resources) Intersect(o Resources) Resources {
	if r.same(o) {
		return r
	}
	out := make([]Item, 0, smallBundle)
	others := o.items
	for _, it := range r.items {
		var found bool
		if others, found = seek(others, it); !found {
			continue
		}
		if it = it.intersect(others[0]); it.size > 0 {
			out = append(out, it)
		}
	}
	return bundle(out)
}
