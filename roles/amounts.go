package roles

import (
	"fmt"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

func (t *Tree) admit(names []string) error {
	quota := t.engine()
	inUse := func(yield func(vec.V) bool) {
		if yield(t.total) {
			quota.Vectors()(yield)
		}
	}
	if !t.names.Admit(names, inUse) {
		return fmt.Errorf("%w: more than %d scalar resource names would be in use", resources.ErrLimit, vec.MaxNames)
	}
	return nil
}

func isScalar(item resources.Item) bool { return item.Kind() == resources.KindScalar }

// isHoldable leaves out shared volumes, which stay free however many use them.
func isHoldable(item resources.Item) bool { return isScalar(item) && !item.Shared() }

// isCommon reports whether an item counts against the quota of whoever holds it.
func isCommon(item resources.Item) bool {
	return item.Role() == "" && !item.Revocable() && !item.Shared()
}

// vector sums, by name, scalars whose names have been admitted.
func (t *Tree) vector(r resources.Resources) vec.V {
	var v vec.V
	for item := range r.All() {
		t.names.Put(&v, item.Name(), int64(item.Amount()))
	}
	return v
}

func (t *Tree) quantities(v vec.V) resources.Quantities {
	q, err := resources.NewQuantities(vec.ToMap[resources.Amount](&t.names, v))
	if err != nil {
		panic("roles: admitted amounts are invalid: " + err.Error())
	}
	return q
}

// join adds disjoint parts of one agent's total, whose sum cannot overflow.
func join(a, b resources.Resources) resources.Resources {
	sum, err := a.Add(b)
	if err != nil {
		panic("roles: parts of an agent overlap: " + err.Error())
	}
	return sum
}
