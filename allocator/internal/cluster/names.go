package cluster

import (
	"fmt"
	"iter"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// AdmitResources gives the scalar names of some resources their indexes.
func (st *State) AdmitResources(all ...resources.Resources) error {
	var fresh bool
	for _, r := range all {
		for item := range r.All() {
			if item.Kind() == resources.KindScalar {
				_, known := st.Ledger.Names.Index(item.Name())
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
	return st.AdmitNames(names)
}

// AdmitNames gives scalar names their indexes, or fails if too many would be in use.
func (st *State) AdmitNames(names []string) error {
	if !st.Ledger.Names.Admit(names, st.vectorsInUse()) {
		return fmt.Errorf("%w: more than %d scalar resource names would be in use", resources.ErrLimit, vec.MaxNames)
	}
	return nil
}

// vectorsInUse yields vectors in which every name that is in use is not zero.
func (st *State) vectorsInUse() iter.Seq[vec.V] {
	return func(yield func(vec.V) bool) {
		for _, s := range st.Demand.Shapes {
			if !yield(s.Bundle.Scalars) {
				return
			}
		}
		if yield(st.Ledger.Total) && yield(st.Ledger.Overdrawn) {
			st.Ledger.Now.Roles.Vectors()(yield)
		}
	}
}

// Quantities returns amounts in the form that users see.
func (st *State) Quantities(v vec.V) resources.Quantities {
	q, err := resources.NewQuantities(vec.ToMap[resources.Amount](&st.Ledger.Names, v))
	if err != nil {
		panic("allocator: admitted amounts are invalid: " + err.Error())
	}
	return q
}
