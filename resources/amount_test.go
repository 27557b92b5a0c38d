package resources_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/resources"
)

func TestParseAmountRoundsExactly(t *testing.T) {
	for text, want := range map[string]resources.Amount{
		"0": 0, "+1": 1000, ".5": 500, "5.": 5000, "007": 7000,
		"0.0004999": 0, "0.0005": 1, "0.00005": 0, "1.9995": 2000,
		"1e3": 1_000_000, "25E-2": 250, "1e-99999999999": 0, "0e99999999999": 0,
		"9007199254740.993":     9007199254740993,
		"9223372036854775.8074": math.MaxInt64,
	} {
		got, err := resources.ParseAmount(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestParseAmountRefuses(t *testing.T) {
	for _, text := range []string{"", ".", "-1", "-0.0001", "+-1", "NaN", "inf", "0x10", "1_0", "1.2.3", "1e", "1e+-2", "e1", " 1"} {
		_, err := resources.ParseAmount(text)
		assert.ErrorIs(t, err, resources.ErrInvalid, text)
	}
	for _, text := range []string{"9223372036854775.808", "9223372036854775.8075", "1e16", "1e99999999999"} {
		_, err := resources.ParseAmount(text)
		assert.ErrorIs(t, err, resources.ErrLimit, text)
	}
}

func TestAmountPrints(t *testing.T) {
	for a, want := range map[resources.Amount]string{
		0: "0", 1: "0.001", 1050: "1.05", 20000: "20", -500: "-0.5", math.MinInt64: "-9223372036854775.808",
	} {
		assert.Equal(t, want, a.String())
	}
	assert.Equal(t, 1.25, resources.Amount(1250).Float64())
}

func TestAmountRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := resources.Amount(rapid.Int64Min(0).Draw(t, "amount"))
		got, err := resources.ParseAmount(a.String())
		require.NoError(t, err)
		require.Equal(t, a, got)
	})
}
