package device

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// partsOf gives each device a name of its own, as two calls from a user would.
func partsOf(amounts []int64) (p Parts) {
	for i, amount := range amounts {
		if amount > 0 {
			p = append(p, Part{&Name{Resource: "gpus", ID: strconv.Itoa(8 + i)}, amount})
		}
	}
	return p
}

func someAmounts(dice *rand.Rand, n int, choices ...int64) []int64 {
	amounts := make([]int64, n)
	for i := range amounts {
		amounts[i] = choices[dice.IntN(len(choices))]
	}
	return amounts
}

func TestArithmeticIsThatOfEachDevice(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		x, y := someAmounts(dice, 4, 0, 0, 300, 1000), someAmounts(dice, 4, 0, 0, 300, 1000)
		var sum, rest, least []int64
		for i := range x {
			sum, rest, least = append(sum, x[i]+y[i]), append(rest, x[i]-y[i]), append(least, min(x[i], y[i]))
		}
		added, limited := partsOf(x), partsOf(x)
		added.Add(partsOf(y))
		limited.Limit(partsOf(y))
		require.Equal(t, partsOf(sum), added)
		require.True(t, partsOf(least).Equal(limited))
		require.True(t, partsOf(rest).Equal(partsOf(x).Without(partsOf(y))))
		require.Equal(t, slices.Min(rest) >= 0, partsOf(x).Contains(partsOf(y)))
		require.Equal(t, slices.Equal(x, y), partsOf(x).Equal(partsOf(y)))
	}
}

// fitsSomehow tries every device for every share.
func fitsSomehow(free, shares []int64) bool {
	if len(shares) == 0 {
		return true
	}
	for i := range free {
		rest := slices.Clone(free)
		rest[i] -= shares[0]
		if rest[i] >= 0 && fitsSomehow(rest, shares[1:]) {
			return true
		}
	}
	return false
}

func TestAssignFindsAWayIfThereIsOne(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		free, shares := someAmounts(dice, 3, 600, 700, 1000, 1000), someAmounts(dice, 4+dice.IntN(4), 200, 300, 300, 400, 500, 1000)
		left := partsOf(free)
		given := Assign(left, shares)
		require.Equal(t, fitsSomehow(free, shares), given != nil, "%v on %v", shares, free)
		for i, parts := range given {
			require.Len(t, parts, 1)
			require.Equal(t, shares[i], left.Sub(parts))
		}
	}
}
