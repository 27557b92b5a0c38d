package placement

import (
	"fmt"
	"strings"
)

// enum spells the values of a small integer type.
type enum[T ~uint8] struct {
	what  string
	first T
	names []string // from first on
}

func (e enum[T]) check(v T) error {
	if v < e.first || int(v-e.first) >= len(e.names) {
		return invalid("unknown %s %d", e.what, uint8(v))
	}
	return nil
}

func (e enum[T]) name(v T) string {
	if e.check(v) != nil {
		return fmt.Sprintf("%s(%d)", e.what, uint8(v))
	}
	return e.names[v-e.first]
}

func (e enum[T]) marshal(v T) ([]byte, error) {
	if err := e.check(v); err != nil {
		return nil, err
	}
	return []byte(e.name(v)), nil
}

func (e enum[T]) unmarshal(v *T, text []byte) error {
	for i, name := range e.names {
		if name == string(text) {
			*v = e.first + T(i)
			return nil
		}
	}
	choices := strings.TrimPrefix(strings.Join(e.names, ", "), ", ")
	return invalid("%s %s is not one of %s", e.what, excerpt(string(text)), choices)
}
