package capacity

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/internal/vec"
)

func TestFrontierMissesNoAgentAndIsExactForFew(t *testing.T) {
	vectors := rapid.SliceOfN(rapid.Int64Range(0, 40), 0, 3)
	var f Frontier
	rapid.Check(t, func(t *rapid.T) {
		f.Clear()
		agents := rapid.SliceOfN(vectors, 0, 60).Draw(t, "agents")
		for _, free := range agents {
			f.Add(free)
		}
		for _, free := range agents {
			require.True(t, f.Covers(free))
		}
		if needs := vec.V(vectors.Draw(t, "needs")); len(agents) <= maxCorners {
			require.Equal(t, slices.ContainsFunc(agents, func(free []int64) bool { return vec.V(free).Covers(needs) }), f.Covers(needs))
		}
	})
}
