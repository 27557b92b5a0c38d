package resources

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// amounts is the table behind Quantities and Limits, sorted by name.
type amounts []namedAmount

type namedAmount struct {
	name   string
	amount Amount
}

func amountsOf(byName map[string]Amount) (amounts, error) {
	var list amounts
	for i, name := range slices.Sorted(maps.Keys(byName)) {
		it := Scalar(name, byName[name])
		if err := it.validate(); err != nil {
			return nil, itemError(i, it.String(), err)
		}
		list = append(list, namedAmount{name, it.size})
	}
	return list, nil
}

// parseAmounts keeps zeros and repeated names, for the caller to judge.
func parseAmounts(text string) (amounts, error) {
	items, err := parseItems(text)
	if err != nil {
		return nil, err
	}
	var list amounts
	for i, it := range items {
		if !it.Plain() {
			return nil, itemError(i, it.String(), invalid("want a bare name:amount"))
		}
		list = append(list, namedAmount{it.name, it.size})
	}
	slices.SortFunc(list, func(a, b namedAmount) int { return strings.Compare(a.name, b.name) })
	return list, nil
}

func (list amounts) get(name string) (Amount, bool) {
	i, found := slices.BinarySearchFunc(list, name, func(a namedAmount, name string) int {
		return strings.Compare(a.name, name)
	})
	if !found {
		return 0, false
	}
	return list[i].amount, true
}

func (list amounts) all() iter.Seq2[string, Amount] {
	return func(yield func(string, Amount) bool) {
		for _, a := range list {
			if !yield(a.name, a.amount) {
				return
			}
		}
	}
}

func (list amounts) text() []byte {
	var b []byte
	for i, a := range list {
		b = Scalar(a.name, a.amount).appendText(separate(b, i, ';'))
	}
	return b
}
