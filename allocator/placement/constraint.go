package placement

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Constraint is an immutable, compiled test of [Attributes]. It has groups of
// conditions, and matches when all the conditions of some group hold. The zero
// value has no groups, and matches everything.
type Constraint struct {
	_        [0]func()
	compiled *compiled
}

type compiled struct {
	groups []group // sorted, distinct and not empty, as is each group
	text   string
}

type group []term

// Require returns the constraint that all the conditions hold.
func Require(conditions ...Condition) (Constraint, error) { return requireAll(conditions, maxSize) }

func requireAll(conditions []Condition, limit sizeLimit) (Constraint, error) {
	if len(conditions) == 0 {
		return Constraint{}, nil
	}
	terms := make(group, len(conditions))
	for i, c := range conditions {
		var err error
		if terms[i], err = c.compile(limit); err != nil {
			return Constraint{}, fmt.Errorf("condition %d on %s: %w", i+1, excerpt(c.Name), err)
		}
	}
	slices.SortFunc(terms, compareTerms)
	terms = slices.CompactFunc(terms, func(a, b term) bool { return a.Name == b.Name && a.Op == b.Op && a.Value == b.Value })
	return newConstraint([]group{terms}), nil
}

// MustRequire is [Require] for constants. It panics on an error.
func MustRequire(conditions ...Condition) Constraint { return must(Require(conditions...)) }

// AnyOf returns the constraint that at least one alternative matches. Given
// none, it constrains nothing, like an empty list of groups in Mesos.
func AnyOf(alternatives ...Constraint) Constraint {
	if len(alternatives) == 0 || slices.ContainsFunc(alternatives, Constraint.IsZero) {
		return Constraint{}
	}
	var groups []group
	for _, c := range alternatives {
		groups = append(groups, c.compiled.groups...)
	}
	slices.SortFunc(groups, compareGroups)
	return newConstraint(slices.CompactFunc(groups, func(a, b group) bool { return compareGroups(a, b) == 0 }))
}

func compareGroups(a, b group) int { return slices.CompareFunc(a, b, compareTerms) }

func newConstraint(groups []group) Constraint {
	texts := make([]string, len(groups))
	for i, g := range groups {
		if texts[i] = g.String(); len(groups) > 1 && len(g) > 1 {
			texts[i] = "(" + texts[i] + ")"
		}
	}
	return Constraint{compiled: &compiled{groups, strings.Join(texts, " or ")}}
}

func (g group) String() string {
	texts := make([]string, len(g))
	for i, t := range g {
		texts[i] = t.String()
	}
	return strings.Join(texts, " and ")
}

func (g group) holds(a Attributes) bool {
	for i := range g {
		if !g[i].holds(a) {
			return false
		}
	}
	return true
}

// Match reports whether the attributes satisfy the constraint.
func (c Constraint) Match(a Attributes) bool {
	return c.IsZero() || slices.ContainsFunc(c.compiled.groups, func(g group) bool { return g.holds(a) })
}

// IsZero reports whether the constraint has no conditions.
func (c Constraint) IsZero() bool { return c.compiled == nil }

// Groups returns a copy of the conditions, sorted and without repeats.
func (c Constraint) Groups() [][]Condition {
	if c.IsZero() {
		return nil
	}
	groups := make([][]Condition, len(c.compiled.groups))
	for i, g := range c.compiled.groups {
		for _, t := range g {
			groups[i] = append(groups[i], t.Condition)
		}
	}
	return groups
}

// String returns text such as `gpu exists and rack equals "a1"`, or "anything"
// for the zero value. It is computed once, and is equal exactly when Groups is,
// so it can key a cache.
func (c Constraint) String() string {
	if c.IsZero() {
		return "anything"
	}
	return c.compiled.text
}

// MarshalJSON writes the groups, as an array of arrays of conditions.
func (c Constraint) MarshalJSON() ([]byte, error) {
	if c.IsZero() {
		return []byte("[]"), nil
	}
	return json.Marshal(c.Groups())
}

// UnmarshalJSON reads and compiles an array of arrays of conditions.
func (c *Constraint) UnmarshalJSON(data []byte) error { return c.unmarshal(data, maxSize) }

// MarshalBinary returns the constraint's JSON, for saved state.
func (c Constraint) MarshalBinary() ([]byte, error) { return c.MarshalJSON() }

// UnmarshalBinary reads back whatever MarshalBinary or MarshalJSON wrote, however
// large its expressions are once compiled. Give it only data that you trust.
func (c *Constraint) UnmarshalBinary(data []byte) error { return c.unmarshal(data, anySize) }

func (c *Constraint) unmarshal(data []byte, limit sizeLimit) error {
	var groups [][]Condition
	if err := decodeJSON(data, &groups); err != nil || groups == nil {
		return err
	}
	alternatives := make([]Constraint, len(groups))
	for i, conditions := range groups {
		var err error
		if alternatives[i], err = requireAll(conditions, limit); err != nil {
			return fmt.Errorf("group %d: %w", i+1, err)
		}
	}
	*c = AnyOf(alternatives...)
	return nil
}
