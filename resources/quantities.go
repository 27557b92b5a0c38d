package resources

import (
	"iter"
	"slices"
)

// Quantities is an immutable table of positive amounts by resource name. A
// missing name has amount zero, and the zero value is empty.
type Quantities struct {
	amounts amounts
}

// NewQuantities copies a map, and drops its zeros.
func NewQuantities(byName map[string]Amount) (Quantities, error) {
	return sumQuantities(amountsOf(byName))
}

// ParseQuantities reads up to 1 MiB of text such as "cpus:2;mem:1024". Repeated
// names add up.
func ParseQuantities(text string) (Quantities, error) {
	if err := checkTextSize(len(text)); err != nil {
		return Quantities{}, err
	}
	return sumQuantities(parseAmounts(text))
}

// MustParseQuantities is [ParseQuantities] for constants. It panics on an error.
func MustParseQuantities(text string) Quantities { return must(ParseQuantities(text)) }

// sumQuantities adds up repeated names and drops zeros.
func sumQuantities(list amounts, err error) (Quantities, error) {
	if err != nil {
		return Quantities{}, err
	}
	var sums amounts
	for _, next := range list {
		switch last := len(sums) - 1; {
		case next.amount == 0:
		case last < 0 || sums[last].name != next.name:
			sums = append(sums, next)
		default:
			if sums[last].amount, err = sums[last].amount.plus(next.amount); err != nil {
				return Quantities{}, overflow(next.name)
			}
		}
	}
	return Quantities{sums}, nil
}

// Get returns the amount of a name, or 0.
func (q Quantities) Get(name string) Amount {
	a, _ := q.amounts.get(name)
	return a
}

// All yields the amounts in order of name.
func (q Quantities) All() iter.Seq2[string, Amount] { return q.amounts.all() }

// IsEmpty reports whether every amount is zero.
func (q Quantities) IsEmpty() bool { return len(q.amounts) == 0 }

// Equal reports whether q and o have the same amounts.
func (q Quantities) Equal(o Quantities) bool { return slices.Equal(q.amounts, o.amounts) }

// Contains reports whether q has at least o's amount of every name.
func (q Quantities) Contains(o Quantities) bool {
	have := q.amounts
	for _, want := range o.amounts {
		for len(have) > 0 && have[0].name != want.name {
			have = have[1:]
		}
		if len(have) == 0 || have[0].amount < want.amount {
			return false
		}
	}
	return true
}

// Add returns the sum by name. It fails only on overflow.
func (q Quantities) Add(o Quantities) (Quantities, error) {
	switch {
	case q.IsEmpty():
		return o, nil
	case o.IsEmpty():
		return q, nil
	}
	a, b := q.amounts, o.amounts
	sums := make(amounts, 0, max(len(a), len(b)))
	for len(a) > 0 && len(b) > 0 {
		if b[0].name < a[0].name {
			a, b = b, a
		}
		next := a[0]
		if a = a[1:]; next.name == b[0].name {
			var err error
			if next.amount, err = next.amount.plus(b[0].amount); err != nil {
				return Quantities{}, overflow(next.name)
			}
			b = b[1:]
		}
		sums = append(sums, next)
	}
	return Quantities{append(append(sums, a...), b...)}, nil
}

// String returns the text that [ParseQuantities] reads, in order of name.
func (q Quantities) String() string { return string(q.amounts.text()) }

// MarshalText returns the text of [Quantities.String].
func (q Quantities) MarshalText() ([]byte, error) { return q.amounts.text(), nil }

// UnmarshalText reads back whatever MarshalText wrote, however long.
func (q *Quantities) UnmarshalText(text []byte) error {
	return assign(q)(sumQuantities(parseAmounts(string(text))))
}

// assign returns a function that stores a result, unless it is an error.
func assign[T any](target *T) func(T, error) error {
	return func(v T, err error) error {
		if err == nil {
			*target = v
		}
		return err
	}
}
