package resources_test

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/resources"
)

var quantities = resources.MustParseQuantities

func TestQuantitiesDropZerosAndAddRepeats(t *testing.T) {
	q := quantities("mem:2; gpus:0; cpus:1; mem:3")
	assert.Equal(t, "cpus:1;mem:5", q.String())
	assert.Equal(t, 5*resources.Unit, q.Get("mem"))
	assert.Zero(t, q.Get("gpus"))
	assert.True(t, quantities("cpus:0").IsEmpty())
}

func TestLimitsTellZeroFromUnlimited(t *testing.T) {
	l := resources.MustParseLimits("gpus:0;cpus:2")
	assert.Equal(t, "cpus:2;gpus:0", l.String())
	_, limited := l.Get("gpus")
	assert.True(t, limited)
	_, limited = l.Get("mem")
	assert.False(t, limited)
	assert.False(t, l.IsEmpty())
	assert.True(t, resources.MustParseLimits("").IsEmpty())

	_, err := resources.ParseLimits("cpus:1;cpus:2")
	assert.ErrorIs(t, err, resources.ErrInvalid)
}

func TestQuantitiesAndLimitsAreBareAmounts(t *testing.T) {
	for _, text := range []string{"cpus", "cpus:-1", "cpus(a):1", "ports:[1-2]", "cpus<revocable>:1"} {
		_, err := resources.ParseQuantities(text)
		assert.ErrorIs(t, err, resources.ErrInvalid, text)
		_, err = resources.ParseLimits(text)
		assert.ErrorIs(t, err, resources.ErrInvalid, text)
	}
	for _, byName := range []map[string]resources.Amount{{"": 1}, {"cpus": -1}} {
		_, err := resources.NewQuantities(byName)
		assert.ErrorIs(t, err, resources.ErrInvalid)
		_, err = resources.NewLimits(byName)
		assert.ErrorIs(t, err, resources.ErrInvalid)
	}
}

func TestQuantitiesAndLimitsRoundTrip(t *testing.T) {
	type quota struct {
		Guarantee resources.Quantities
		Limit     resources.Limits
	}
	rapid.Check(t, func(t *rapid.T) {
		byName := rapid.MapOf(awkwardWord, amount).Draw(t, "amounts")
		var want, got quota
		var err error
		want.Guarantee, err = resources.NewQuantities(byName)
		require.NoError(t, err)
		want.Limit, err = resources.NewLimits(byName)
		require.NoError(t, err)
		require.Equal(t, byName, maps.Collect(want.Limit.All()))

		data, err := json.Marshal(want)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(data, &got))
		require.Equal(t, want, got)
	})
}

func TestQuantitiesAgreeWithMaps(t *testing.T) {
	table := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c", "d"}), amount)
	rapid.Check(t, func(t *rapid.T) {
		a, b := table.Draw(t, "a"), table.Draw(t, "b")
		qa, _ := resources.NewQuantities(a)
		qb, _ := resources.NewQuantities(b)
		contains := true
		for name, amount := range b {
			contains = contains && a[name] >= amount
			a[name] += amount
		}
		require.Equal(t, contains, qa.Contains(qb))
		want, _ := resources.NewQuantities(a)
		got, err := qa.Add(qb)
		require.NoError(t, err)
		require.True(t, want.Equal(got), got)
	})
}
