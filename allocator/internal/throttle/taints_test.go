package throttle

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/allocator/internal/timers"
)

func TestTaintedAgentsAreThoseOfACountFromScratch(t *testing.T) {
	const agents = 4
	taint := rapid.Custom(func(t *rapid.T) Taint {
		return Taint{
			Text:   rapid.SampledFrom([]string{"down", "gpu"}).Draw(t, "text"),
			Since:  timers.Time(rapid.IntRange(0, 3).Draw(t, "since")) * timers.Time(30*time.Minute),
			Evicts: rapid.Bool().Draw(t, "evicts"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		var th Throttle[agent]
		z := zone(&th, "z", agents, 0)
		var records [agents]Taints[agent]
		var taints [agents][]Taint
		inOutage := func(own Taint) bool {
			var began []timers.Time
			for _, other := range slices.Concat(taints[:]...) {
				if other.Text == own.Text && other.Evicts {
					began = append(began, other.Since)
				}
			}
			return len(began) > 0 && time.Duration(slices.Min(began)-own.Since) < time.Hour
		}
		for range 20 {
			i := rapid.IntRange(0, agents-1).Draw(t, "agent")
			taints[i] = rapid.SliceOfN(taint, 0, 2).Draw(t, "taints")
			th.SetTaints(z, &records[i], taints[i])
			want := 0
			for _, own := range taints {
				if slices.ContainsFunc(own, inOutage) {
					want++
				}
			}
			require.Equal(t, want, z.tainted)
		}
		for i := range records {
			th.SetTaints(z, &records[i], nil)
		}
		require.Empty(t, th.spreads)
	})
}
