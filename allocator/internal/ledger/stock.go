package ledger

import (
	"fmt"
	"iter"
	"slices"

	"github.com/tender/tender/resources"
)

// A Stock is resources of one agent that operations convert, one after another. It
// keeps them in piles, so that an operation costs what it names, however many
// volumes and reservations there are.
type Stock map[pile]resources.Resources

// A pile names items that may merge or clash: one volume, or the scalars of one name
// and reservation. Ranges and sets are all in the zero pile.
type pile struct{ name, reservation, volume string }

func pileOf(scalar resources.Item) pile {
	if volume, ok := scalar.Volume(); ok {
		return pile{reservation: string(scalar.Role()), volume: volume.ID}
	}
	return pile{name: scalar.Name(), reservation: fmt.Sprint(scalar.Reservations())}
}

// split yields the parts of r, each with its pile.
func split(r resources.Resources) iter.Seq2[pile, resources.Resources] {
	return func(yield func(pile, resources.Resources) bool) {
		for item := range r.All() {
			if item.Kind() == resources.KindScalar && !yield(pileOf(item), build([]resources.Item{item})) {
				return
			}
		}
		yield(pile{}, r.Filter(func(item resources.Item) bool { return item.Kind() != resources.KindScalar }))
	}
}

// NewStock returns a stock of some resources.
func NewStock(r resources.Resources) Stock {
	s := Stock{}
	for p, part := range split(r) {
		s[p] = Union(s[p], part)
	}
	return s
}

// Convert replaces some resources by another form of them. After an error the stock is of no use.
func (s Stock) Convert(from, to resources.Resources) (err error) {
	for p, part := range split(from) {
		if s[p], err = s[p].Sub(part); err != nil {
			return err
		}
	}
	for p, part := range split(to) {
		// Add would take a second shared volume for the first, and its disk would be lost.
		if p.volume != "" && !s[p].IsEmpty() {
			return fmt.Errorf("%w: volume %q appears twice", resources.ErrInvalid, p.volume)
		}
		if s[p], err = s[p].Add(part); err != nil {
			return err
		}
	}
	return nil
}

// Resources returns all that is in the stock.
func (s Stock) Resources() resources.Resources {
	var scalars []resources.Item // in any order, since build sorts them
	for p, part := range s {
		if p != (pile{}) {
			scalars = slices.AppendSeq(scalars, part.All())
		}
	}
	return Union(build(scalars), s[pile{}])
}

// Difference returns what only before has, and what only after has. A volume that
// they mount differently is in both.
func Difference(before, after resources.Resources) (from, to resources.Resources) {
	from, to = before.Without(after), after.Without(before)
	was, now := before.Intersect(after), after.Intersect(before)
	if was.Equal(now) {
		return from, to
	}
	var old, remounted []resources.Item
	others := slices.Collect(now.All())
	for i, item := range slices.Collect(was.All()) {
		if item.String() != others[i].String() {
			old, remounted = append(old, item), append(remounted, others[i])
		}
	}
	return Union(from, build(old)), Union(to, build(remounted))
}
