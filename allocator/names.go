package allocator

import (
	"fmt"
	"iter"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// admit gives the scalar names of some resources their indexes.
func (a *Allocator) admit(all ...resources.Resources) error {
	var fresh bool
	for _, r := range all {
		for item := range r.All() {
			if item.Kind() == resources.KindScalar {
				_, known := a.ledger.Names.Index(item.Name())
				fresh = fresh || !known
			}
		}
	}
	if !fresh {
		return nil
	}
	var names []string
	for _, r := range all {
		for item := range r.All() {
			if item.Kind() == resources.KindScalar {
				names = append(names, item.Name())
			}
		}
	}
	return a.admitNames(names)
}

func (a *Allocator) admitNames(names []string) error {
	if !a.ledger.Names.Admit(names, a.vectorsInUse()) {
		return fmt.Errorf("%w: more than %d scalar resource names would be in use", ErrLimit, vec.MaxNames)
	}
	return nil
}

// vectorsInUse yields vectors in which every name that is in use is not zero.
func (a *Allocator) vectorsInUse() iter.Seq[vec.V] {
	return func(yield func(vec.V) bool) {
		for _, s := range a.demand.shapes {
			if !yield(s.bundle.Scalars) {
				return
			}
		}
		if yield(a.ledger.Total) && yield(a.ledger.Overdrawn) {
			a.ledger.Now.Roles.Vectors()(yield)
		}
	}
}

func (a *Allocator) quantities(v vec.V) resources.Quantities {
	q, err := resources.NewQuantities(vec.ToMap[resources.Amount](&a.ledger.Names, v))
	if err != nil {
		panic("allocator: admitted amounts are invalid: " + err.Error())
	}
	return q
}
