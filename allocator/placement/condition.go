package placement

import (
	"cmp"
	"fmt"
	"regexp"
)

// Op is the test that a [Condition] makes. The zero Op is not valid.
type Op uint8

// The tests. Each Not form is the exact opposite of the one before it, and so
// holds when the attribute is absent.
const (
	Exists     Op = iota + 1 // the attribute is present
	NotExists                // it is absent
	Equals                   // its text is Value
	NotEquals                // its text is not Value
	Matches                  // the RE2 expression Value matches its whole text
	NotMatches               // that expression does not
)

var ops = enum[Op]{"op", Exists, []string{"exists", "not_exists", "equals", "not_equals", "matches", "not_matches"}}

// String returns the op's name, such as "not_equals".
func (o Op) String() string { return ops.name(o) }

// MarshalText returns the op's name.
func (o Op) MarshalText() ([]byte, error) { return ops.marshal(o) }

// UnmarshalText reads an op's name.
func (o *Op) UnmarshalText(text []byte) error { return ops.unmarshal(o, text) }

// Condition tests one attribute.
type Condition struct {
	_ [0]func()

	// Name is the attribute to test.
	Name string `json:"attribute"`
	// Op is the test.
	Op Op `json:"op"`
	// Value is empty for Exists and NotExists. An expression has at most
	// 1,024 bytes, and 2,048 steps once its counted repeats are written out.
	Value string `json:"value,omitempty"`
}

// String returns the condition as an operator would say it: rack equals "a1".
func (c Condition) String() string {
	if c.Op == Exists || c.Op == NotExists {
		return fmt.Sprintf("%s %v", word(c.Name), c.Op)
	}
	return fmt.Sprintf("%s %v %q", word(c.Name), c.Op, c.Value)
}

// term is a checked condition.
type term struct {
	Condition
	pattern *regexp.Regexp // for Matches and NotMatches
}

func (c Condition) compile(limit sizeLimit) (term, error) {
	t := term{Condition: c}
	err := cmp.Or(checkName("attribute name", c.Name), ops.check(c.Op))
	switch {
	case err != nil:
	case c.Op == Matches || c.Op == NotMatches:
		t.pattern, err = compileWhole(c.Value, limit)
	case c.Op == Equals || c.Op == NotEquals:
		err = checkText("value", c.Value, maxTextBytes)
	case c.Value != "":
		err = invalid("%v takes no value", c.Op)
	}
	return t, err
}

func (t *term) holds(a Attributes) bool {
	text, present := a.Get(t.Name)
	switch t.Op {
	case Exists, NotExists:
		return present == (t.Op == Exists)
	case Equals, NotEquals:
		return (present && text == t.Value) == (t.Op == Equals)
	}
	return (present && t.pattern.MatchString(text)) == (t.Op == Matches)
}

func compareTerms(a, b term) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Op, b.Op), cmp.Compare(a.Value, b.Value))
}
