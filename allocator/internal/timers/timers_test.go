package timers

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAddEndsAtNever(t *testing.T) {
	assert.Equal(t, Time(7), Time(3).Add(4))
	assert.Equal(t, Never, Time(0).Add(math.MaxInt64))
	assert.Equal(t, Never, (Never - 1).Add(2))
	assert.Equal(t, Never, Never.Add(0))
}

func TestQueueMatchesSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var q Queue[int]
		var timers [8]Timer[int]
		at := slices.Repeat([]Time{Never}, len(timers))
		due := func(limit Time) (ids []int) {
			for id := range at {
				if at[id] <= limit {
					ids = append(ids, id)
				}
			}
			slices.SortStableFunc(ids, func(a, b int) int { return cmp.Compare(at[a], at[b]) })
			return ids
		}
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				for range 4 {
					id := rapid.IntRange(0, len(at)-1).Draw(t, "id")
					at[id] = rapid.SampledFrom([]Time{3, 2, 1, 0, Never}).Draw(t, "at")
					q.Set(&timers[id], &id, at[id], uint64(id))
				}
			},
			"fire some": func(t *rapid.T) {
				now := Time(rapid.IntRange(0, 3).Draw(t, "now"))
				want := due(now)
				for id := range q.Due(now) {
					require.Equal(t, want[0], *id)
					if want, at[*id] = want[1:], Never; rapid.Bool().Draw(t, "break") {
						return
					}
				}
				require.Empty(t, want)
			},
			"": func(t *rapid.T) {
				require.Equal(t, slices.Min(at), q.Next())
				require.Equal(t, len(due(Never-1)), q.Len())
				for id := range at {
					require.Equal(t, at[id], timers[id].At())
				}
				var soon []int
				for _, id := range q.Until(2) {
					soon = append(soon, *id)
				}
				require.ElementsMatch(t, due(2), soon)
			},
		})
	})
}
