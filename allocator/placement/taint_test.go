package placement_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

var broken = placement.Taint{Key: "broken", Value: "yes", Effect: placement.NoExecute}

func TestPeriodTellsDefaultFromZero(t *testing.T) {
	for _, c := range []struct {
		period placement.Period
		text   string
		length time.Duration
	}{
		{0, "default", time.Hour},
		{placement.For(0), "0s", 0},
		{placement.For(math.MinInt64), "0s", 0},
		{placement.For(90 * time.Second), "1m30s", 90 * time.Second},
		{placement.Forever - 1, "2562047h47m16.854775806s", math.MaxInt64 - 1},
		{placement.Forever, "forever", math.MaxInt64},
	} {
		assert.Equal(t, c.text, c.period.String())
		assert.Equal(t, c.length, c.period.Or(time.Hour))
		requireJSONRoundTrip(t, c.period)
	}
	assert.ErrorIs(t, new(placement.Period).UnmarshalText([]byte("30")), resources.ErrInvalid)
}

func TestParseTaint(t *testing.T) {
	for text, want := range map[string]placement.Taint{
		"broken=yes:NoExecute":       broken,
		"example.com/gpu:NoSchedule": {Key: "example.com/gpu", Effect: placement.NoSchedule},
		"old:PreferNoSchedule":       {Key: "old", Effect: placement.PreferNoSchedule},
	} {
		got, err := placement.ParseTaint(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Equal(t, text, got.String())
		requireJSONRoundTrip(t, got)
	}
	for _, text := range []string{"", "a", "a=b:", "=b:NoExecute", "a:noexecute", "a b:NoExecute", "a=b=c:NoExecute", "a:b:NoExecute"} {
		_, err := placement.ParseTaint(text)
		assert.ErrorIs(t, err, resources.ErrInvalid, text)
	}
}

func TestTolerates(t *testing.T) {
	for _, c := range []struct {
		name       string
		toleration placement.Toleration
		want       bool
	}{
		{"the same taint", placement.Toleration{Key: "broken", Value: "yes", Effect: placement.NoExecute}, true},
		{"any effect", placement.Toleration{Key: "broken", Value: "yes", For: placement.For(0)}, true},
		{"any value", placement.Toleration{Key: "broken", AnyValue: true}, true},
		{"any key", placement.Toleration{AnyValue: true}, true},
		{"another effect", placement.Toleration{AnyValue: true, Effect: placement.NoSchedule}, false},
		{"an empty value", placement.Toleration{Key: "broken"}, false},
		{"another key", placement.Toleration{Key: "slow", AnyValue: true}, false},
	} {
		assert.NoError(t, c.toleration.Validate(), c.name)
		assert.Equal(t, c.want, c.toleration.Tolerates(broken), c.name)
		requireJSONRoundTrip(t, c.toleration)
	}
	for _, bad := range []placement.Toleration{{}, {Key: "a", Value: "b", AnyValue: true}, {Key: "a", Effect: 9}, {Key: "a=b"}} {
		assert.ErrorIs(t, bad.Validate(), resources.ErrInvalid, bad)
	}
}

func TestTheLongestToleranceWins(t *testing.T) {
	lasting := func(p placement.Period) placement.Toleration { return placement.Toleration{AnyValue: true, For: p} }
	now, minute, other := lasting(placement.For(0)), lasting(placement.For(time.Minute)), placement.Toleration{Key: "slow"}
	for want, by := range map[time.Duration][]placement.Toleration{
		0:             {now, other},
		time.Minute:   {now, minute, other},
		math.MaxInt64: {minute, lasting(0)},
	} {
		for range 2 {
			got, tolerated := placement.Tolerance(broken, by)
			assert.True(t, tolerated)
			assert.Equal(t, want, got)
			slices.Reverse(by)
		}
	}
	got, tolerated := placement.Tolerance(broken, []placement.Toleration{other})
	assert.False(t, tolerated)
	assert.Zero(t, got)
}
