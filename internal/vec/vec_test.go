package vec

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestLengthDoesNotMatter(t *testing.T) {
	vectors := rapid.SliceOfN(rapid.Int64Range(0, 3), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		a, b, n := V(vectors.Draw(t, "a")), V(vectors.Draw(t, "b")), rapid.Int64Range(-2, 2).Draw(t, "n")
		var x, y, sum [4]int64
		copy(x[:], a)
		copy(y[:], b)
		covers, overlaps, dominant := true, false, 0.0
		for i := range x {
			sum[i], covers, overlaps = x[i]+n*y[i], covers && x[i] >= y[i], overlaps || x[i]*y[i] > 0
			if y[i] > 0 {
				dominant = max(dominant, float64(x[i])/float64(y[i]))
			}
		}
		assert.Equal(t, x == y, a.Equal(b))
		assert.Equal(t, x == [4]int64{}, a.IsZero())
		assert.Equal(t, covers, a.Covers(b))
		assert.Equal(t, overlaps, a.Overlaps(b))
		assert.Equal(t, dominant, a.Dominant(b))
		a.Add(b, n)
		assert.True(t, a.Equal(sum[:]))
	})
}

func TestGrowingAfterSetFindsZeros(t *testing.T) {
	v := V{1, 2, 3}
	v.Set(V{4})
	v.Grow(3)
	assert.Equal(t, V{4, 0, 0}, v)
}

func TestOverflowsIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		have, x, n := rapid.Int64Range(0, MaxTotal).Draw(t, "have"), rapid.Int64Min(0).Draw(t, "x"), rapid.Int64Min(0).Draw(t, "n")
		sum := new(big.Int).Mul(big.NewInt(x), big.NewInt(n))
		over := sum.Add(sum, big.NewInt(have)).Cmp(big.NewInt(MaxTotal)) > 0
		assert.Equal(t, over, V{0, have}.Overflows(V{0, x}, n) == 1)
	})
}

func numbered(from, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint("r", from+i))
	}
	return names
}

func TestNamesAreAdmittedWhileTheyFit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var names Names
		var held V
		want := map[string]int64{}
		for range 8 {
			batch := numbered(rapid.IntRange(0, 400).Draw(t, "from"), rapid.SampledFrom([]int{1, 3, 100, 200, 256, 257}).Draw(t, "count"))
			union := maps.Clone(want)
			for _, name := range batch {
				union[name]++
			}
			admitted := names.Admit(append(batch, batch[0]), slices.Values([]V{held}))
			require.Equal(t, len(union) <= MaxNames, admitted)
			if admitted {
				for _, name := range batch {
					names.Put(&held, name, 1)
				}
				want = union
			}
			require.Equal(t, want, ToMap[int64](&names, held))
			require.LessOrEqual(t, names.Len(), MaxNames)
			if rapid.Bool().Draw(t, "release") {
				held.Add(From(&names, maps.All(want)), -1)
				clear(want)
			}
		}
	})
}

func TestAFreeIndexHasNoName(t *testing.T) {
	var names Names
	inUse := slices.Values([]V{{1}})
	require.True(t, names.Admit([]string{"kept", "swept"}, inUse))
	require.False(t, names.Admit(numbered(0, MaxNames), inUse))
	_, ok := names.Index("")
	assert.False(t, ok)
}
