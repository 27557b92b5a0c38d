package sorter

import (
	"fmt"
	"slices"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// admit returns q as a vector that can be added to sum.
func (s *Sorter) admit(q resources.Quantities, sum vec.V) (vec.V, error) {
	var names []string
	for name := range q.All() {
		names = append(names, name)
	}
	if !s.names.Admit(names, slices.Values([]vec.V{s.total, s.held})) {
		return nil, fmt.Errorf("%w: more than %d resource names would be in use", resources.ErrLimit, vec.MaxNames)
	}
	amounts := vec.From(&s.names, q.All())
	if i := sum.Overflows(amounts, 1); i >= 0 {
		return nil, fmt.Errorf("%w: %s would add up to more than %v",
			resources.ErrLimit, s.names.Name(i), resources.Amount(vec.MaxTotal))
	}
	return amounts, nil
}

// shortfall returns an error unless held covers q.
func (s *Sorter) shortfall(held vec.V, q resources.Quantities) error {
	missing := map[string]resources.Amount{}
	for name, amount := range q.All() {
		if i, ok := s.names.Index(name); ok {
			amount -= resources.Amount(held.At(i))
		}
		if amount > 0 {
			missing[name] = amount
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return &resources.Shortfall{Missing: quantities(missing)}
}

// nameSet checks resource names, and returns them as the keys of a map.
func nameSet(names []string) (map[string]resources.Amount, error) {
	set := make(map[string]resources.Amount, len(names))
	for _, name := range names {
		set[name] = 0
	}
	_, err := resources.NewQuantities(set)
	return set, err
}

// quantities converts amounts that came from valid quantities.
func quantities(byName map[string]resources.Amount) resources.Quantities {
	q, err := resources.NewQuantities(byName)
	if err != nil {
		panic("sorter: valid amounts became invalid: " + err.Error())
	}
	return q
}
