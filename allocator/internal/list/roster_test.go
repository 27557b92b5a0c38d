package list

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type guest struct{ seat Seat }

type bySeat struct{}

func (bySeat) Seat(g *guest) *Seat { return &g.seat }

func TestRosterMatchesSlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var roster Roster[guest, bySeat]
		var want []*guest
		pool := make([]guest, 6)
		for range 100 {
			g := &pool[rapid.IntRange(0, len(pool)-1).Draw(t, "guest")]
			roster.Remove(&g.seat)
			want = slices.DeleteFunc(want, func(other *guest) bool { return other == g })
			if rapid.IntRange(0, 3).Draw(t, "leaves") < 3 {
				roster.Push(&g.seat, g)
				want = append(want, g)
				require.LessOrEqual(t, len(roster.seats), 2*len(want)+fewSeats)
			}
			require.Equal(t, slices.Contains(want, g), g.seat.Taken())
			require.True(t, slices.Equal(want, slices.Collect(roster.All())))
			require.Equal(t, len(want), roster.Len())
			require.True(t, len(want) == 0 || roster.First() == want[0] && roster.Last() == want[len(want)-1])
		}
		for g := range roster.All() {
			roster.Remove(&g.seat)
		}
		require.True(t, roster.Len() == 0 && roster.First() == nil && roster.Last() == nil)
	})
}
