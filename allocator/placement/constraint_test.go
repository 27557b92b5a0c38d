package placement_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

func condition(name string, op placement.Op, value string) placement.Condition {
	return placement.Condition{Name: name, Op: op, Value: value}
}

func TestEachOpAndItsOpposite(t *testing.T) {
	opposite := map[placement.Op]placement.Op{
		placement.Exists: placement.NotExists, placement.Equals: placement.NotEquals, placement.Matches: placement.NotMatches,
	}
	agent := attributes(`rack:2;zone:west-1;empty:""`)
	for _, row := range []struct {
		condition placement.Condition
		want      bool
	}{
		{condition("empty", placement.Exists, ""), true},
		{condition("gpu", placement.Exists, ""), false},
		{condition("rack", placement.Equals, "2"), true},
		{condition("rack", placement.Equals, "3"), false},
		{condition("empty", placement.Equals, ""), true},
		{condition("gpu", placement.Equals, ""), false},
		{condition("zone", placement.Matches, `west-\d`), true},
		{condition("zone", placement.Matches, "west|west-1"), true},
		{condition("zone", placement.Matches, "west|1"), false},
		{condition("zone", placement.Matches, `\Qwest-1`), true},
		{condition("gpu", placement.Matches, ".*"), false},
	} {
		c, want := row.condition, row.want
		assert.Equal(t, want, placement.MustRequire(c).Match(agent), c)
		c.Op = opposite[c.Op]
		assert.Equal(t, !want, placement.MustRequire(c).Match(agent), c)
	}
}

func TestRequireRefusesBadConditions(t *testing.T) {
	for cause, c := range map[string]placement.Condition{
		"name is empty":  condition("", placement.Exists, ""),
		"unknown op 0":   {Name: "a"},
		"unknown op 7":   condition("a", 7, ""),
		"takes no value": condition("a", placement.Exists, "x"),
		"not UTF-8":      condition("a", placement.Equals, "\xff"),
		"unexpected )":   condition("a", placement.Matches, "a)|(b"),
	} {
		_, err := placement.Require(condition("ok", placement.Exists, ""), c)
		require.ErrorIs(t, err, resources.ErrInvalid, cause)
		assert.ErrorContains(t, err, "condition 2")
		assert.ErrorContains(t, err, cause)
	}
}

func TestNoConditionsMatchEverything(t *testing.T) {
	some := placement.MustRequire(condition("a", placement.Exists, ""))
	for _, c := range []placement.Constraint{{}, placement.MustRequire(), placement.AnyOf(), placement.AnyOf(some, placement.Constraint{})} {
		assert.True(t, c.IsZero())
		assert.True(t, c.Match(placement.Attributes{}))
		assert.Empty(t, c.Groups())
		requireJSONRoundTrip(t, c)
	}
}

func TestConstraintsAreCanonicalAndMatchAnyGroup(t *testing.T) {
	name := rapid.SampledFrom([]string{"a", "b", "a exists and b", "(a", "anything"})
	conditions := rapid.Custom(func(t *rapid.T) placement.Condition {
		c := condition(name.Draw(t, "name"), placement.Op(rapid.IntRange(1, 6).Draw(t, "op")), "")
		if c.Op >= placement.Equals {
			c.Value = rapid.SampledFrom([]string{"1", "2", `1" or b equals "2`}).Draw(t, "value")
		}
		return c
	})
	groups := rapid.SliceOfN(rapid.SliceOfN(conditions, 1, 3), 1, 3)
	build := func(groups [][]placement.Condition) placement.Constraint {
		var alternatives []placement.Constraint
		for _, g := range groups {
			alternatives = append(alternatives, placement.MustRequire(g...))
		}
		return placement.AnyOf(alternatives...)
	}
	rapid.Check(t, func(t *rapid.T) {
		drawn, agent := groups.Draw(t, "groups"), attributes("a:1")
		c, other := build(drawn), build(groups.Draw(t, "other"))
		fails := func(c placement.Condition) bool { return !placement.MustRequire(c).Match(agent) }
		holds := func(g []placement.Condition) bool { return !slices.ContainsFunc(g, fails) }
		require.Equal(t, slices.ContainsFunc(drawn, holds), c.Match(agent))
		require.Equal(t, assert.ObjectsAreEqual(c.Groups(), other.Groups()), c.String() == other.String())

		slices.Reverse(drawn)
		slices.Reverse(drawn[0])
		require.Equal(t, c.String(), placement.AnyOf(build(drawn), c).String())
		requireJSONRoundTrip(t, c)
	})
}

func TestConstraintJSON(t *testing.T) {
	var c placement.Constraint
	require.NoError(t, json.Unmarshal([]byte(`[[{"attribute":"rack","op":"not_equals","value":"a"}]]`), &c))
	for _, bad := range []string{`{}`, `[[{"attribute":"a"}]]`, `[[{"attribute":"a","op":"is"}]]`, `[[{"attribute":"a","op":"equals","val":"x"}]]`} {
		assert.ErrorIs(t, json.Unmarshal([]byte(bad), &c), resources.ErrInvalid, bad)
	}
	assert.Equal(t, `rack not_equals "a"`, c.String())
}

func TestMatchingDoesNotAllocate(t *testing.T) {
	agent := attributes("rack:2;zone:west")
	c := placement.MustRequire(condition("rack", placement.Equals, "2"), condition("gpu", placement.NotExists, ""))
	assert.Zero(t, testing.AllocsPerRun(20, func() { c.Match(agent) }))
}

func TestNeighbor(t *testing.T) {
	db := placement.MustRequire(condition("app", placement.Equals, "db"))
	for want, n := range map[string]placement.Neighbor{
		`same "rack"`:    {Rule: placement.Same, Attribute: "rack"},
		`distinct agent`: {Rule: placement.Distinct},
		`in a "rack" with tasks matching app equals "db"`: {Rule: placement.With, Attribute: "rack", Tasks: db},
		`on an agent away from tasks matching anything`:   {Rule: placement.Away},
	} {
		assert.NoError(t, n.Validate())
		assert.Equal(t, want, n.String())
		requireJSONRoundTrip(t, n)
	}
	for _, n := range []placement.Neighbor{{}, {Rule: 9}, {Rule: placement.Same, Tasks: db}} {
		assert.ErrorIs(t, n.Validate(), resources.ErrInvalid, n)
	}
}
