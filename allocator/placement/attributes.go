package placement

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
)

// Kind is the type that Mesos gives an attribute's value. It plays no part in
// matching, which compares text.
type Kind uint8

// The kinds of attribute.
const (
	KindText   Kind = iota // rack:a1
	KindScalar             // level:10
	KindRanges             // keys:[1000-1500]
)

var kinds = enum[Kind]{"kind", KindText, []string{"TEXT", "SCALAR", "RANGES"}}

// String returns Mesos's name for the kind: TEXT, SCALAR or RANGES.
func (k Kind) String() string { return kinds.name(k) }

// Attributes is an immutable table of values by name, which describes an agent
// or labels a task. The zero value is empty.
type Attributes struct {
	_     [0]func()
	table *table // nil if empty
}

type table struct {
	list []attribute // by name
	text string
}

func (a Attributes) list() []attribute {
	if a.table == nil {
		return nil
	}
	return a.table.list
}

type attribute struct {
	name, text string
	kind       Kind
}

// NewAttributes copies a map. Every value is of [KindText], and may be empty.
func NewAttributes(byName map[string]string) (Attributes, error) {
	list := slices.Grow([]attribute(nil), len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		list = append(list, attribute{name: name, text: byName[name]})
	}
	return newAttributes(list)
}

// newAttributes checks list, and takes it over.
func newAttributes(list []attribute) (Attributes, error) {
	slices.SortFunc(list, func(a, b attribute) int { return strings.Compare(a.name, b.name) })
	for i, a := range list {
		if err := cmp.Or(checkName("name", a.name), checkText("value", a.text, maxTextBytes)); err != nil {
			return Attributes{}, attributeError(a.name, err)
		}
		if i > 0 && a.name == list[i-1].name {
			return Attributes{}, attributeError(a.name, invalid("it appears twice"))
		}
	}
	if len(list) == 0 {
		return Attributes{}, nil
	}
	return Attributes{table: &table{list, textOf(list)}}, nil
}

func (a Attributes) find(name string) (attribute, bool) {
	i, found := slices.BinarySearchFunc(a.list(), name, func(a attribute, name string) int {
		return strings.Compare(a.name, name)
	})
	if !found {
		return attribute{}, false
	}
	return a.list()[i], true
}

// Get returns a value's text: a scalar as it was written, and ranges merged and
// ascending. It does not allocate.
func (a Attributes) Get(name string) (string, bool) {
	found, ok := a.find(name)
	return found.text, ok
}

// Kind returns the kind of a value, and whether there is one.
func (a Attributes) Kind(name string) (Kind, bool) {
	found, ok := a.find(name)
	return found.kind, ok
}

// All yields each name and its value's text, in order of name.
func (a Attributes) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, next := range a.list() {
			if !yield(next.name, next.text) {
				return
			}
		}
	}
}

// Len returns the number of attributes.
func (a Attributes) Len() int { return len(a.list()) }

// IsEmpty reports whether there are no attributes.
func (a Attributes) IsEmpty() bool { return a.table == nil }

// Equal reports whether a and o have the same names, kinds and values.
func (a Attributes) Equal(o Attributes) bool {
	return a.table == o.table || slices.Equal(a.list(), o.list())
}
