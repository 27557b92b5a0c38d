package spans_test

import (
	"fmt"
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/internal/spans"
)

func Example() {
	free := spans.New([]spans.Range{{Begin: 8000, End: 8009}})
	free.Sub(spans.AppendLowest(nil, free, 3))
	free.Add(spans.Set{{Begin: 8001, End: 8001}})
	fmt.Println(free, free.Count(100))
	// Output: [{8001 8001} {8003 8009}] 8
}

// setOf returns the positions of the bits of a mask.
func setOf(mask uint64) spans.Set {
	var ranges []spans.Range
	for i := range uint64(64) {
		if mask&(1<<i) != 0 {
			ranges = append(ranges, spans.Range{Begin: i, End: i})
		}
	}
	return spans.New(ranges)
}

func TestEditsMatchABitmask(t *testing.T) {
	const scattered = 0x5555555555555555 // more ranges than spans.Few
	masks := rapid.OneOf(rapid.Uint64(), rapid.Just[uint64](scattered))
	rapid.Check(t, func(t *rapid.T) {
		var set spans.Set
		var want uint64
		for range 20 {
			mask := masks.Draw(t, "mask")
			other := setOf(mask)
			require.Equal(t, mask&^want == 0, set.Contains(other))
			switch rapid.IntRange(0, 3).Draw(t, "edit") {
			case 0:
				set.Add(other)
				want |= mask
			case 1:
				set.Sub(other)
				want &^= mask
			case 2:
				set.Limit(other)
				want &= mask
			default:
				set.Set(other)
				want = mask
			}
			clear(other) // the set must not share its memory
			require.True(t, slices.Equal(setOf(want), set), "want %v, got %v", setOf(want), set)
			require.EqualValues(t, min(bits.OnesCount64(want), 20), set.Count(20))
		}
	})
}
