package resources

import "iter"

// Limits is an immutable table of upper bounds by resource name. A missing name
// is unlimited, whereas zero is a limit. The zero value limits nothing.
type Limits struct {
	amounts amounts
}

// NewLimits copies a map.
func NewLimits(byName map[string]Amount) (Limits, error) {
	return distinctLimits(amountsOf(byName))
}

// ParseLimits reads up to 1 MiB of text such as "cpus:8;gpus:0". No name may be
// repeated.
func ParseLimits(text string) (Limits, error) {
	if err := checkTextSize(len(text)); err != nil {
		return Limits{}, err
	}
	return distinctLimits(parseAmounts(text))
}

// MustParseLimits is [ParseLimits] for constants. It panics on an error.
func MustParseLimits(text string) Limits { return must(ParseLimits(text)) }

func distinctLimits(list amounts, err error) (Limits, error) {
	for i := 1; i < len(list); i++ {
		if list[i].name == list[i-1].name {
			return Limits{}, invalid("%s has two limits", excerpt(list[i].name))
		}
	}
	return Limits{list}, err
}

// Get returns the limit on a name, and whether it has one.
func (l Limits) Get(name string) (Amount, bool) { return l.amounts.get(name) }

// All yields the limits in order of name.
func (l Limits) All() iter.Seq2[string, Amount] { return l.amounts.all() }

// IsEmpty reports whether nothing is limited.
func (l Limits) IsEmpty() bool { return len(l.amounts) == 0 }

// String returns the text that [ParseLimits] reads, in order of name.
func (l Limits) String() string { return string(l.amounts.text()) }

// MarshalText returns the text of [Limits.String].
func (l Limits) MarshalText() ([]byte, error) { return l.amounts.text(), nil }

// UnmarshalText reads back whatever MarshalText wrote, however long.
func (l *Limits) UnmarshalText(text []byte) error {
	return assign(l)(distinctLimits(parseAmounts(string(text))))
}
