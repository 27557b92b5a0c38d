package scenario

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/benchmark/internal/input"
)

// Any log that is accepted must give jobs that the allocator can be asked for.
func FuzzReadSWF(f *testing.F) {
	f.Add("; MaxNodes: 3\n; MaxProcs: 200\n1 0 0 5 200 -1 -1 1 -1 -1 1 -1\n2 7.5 0 0.5 -1 -1 -1 2.5 90 -1 1 7 1 -1 -1 -1 -1 -1 x\n")
	f.Add("\ufeff;maxprocs: 4\r\n1 100 0 -1 4 -1 -1 4 90 -1 0 7\r\n2\t5\t0\t30\t9\t-1\t-1\t2\t2147483647\t-1\t1\ta/b ; late\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		sc, err := readSWF(strings.NewReader(text), "fuzz.swf")
		if err != nil {
			return
		}
		require.Zero(t, sc.Jobs[0].Submit)
		for _, j := range sc.Jobs {
			require.True(t, j.Duration > 0 && j.Duration <= input.MaxTime && j.Submit <= input.MaxTime && j.Estimate > 0, "%+v", j)
			require.True(t, j.Tasks > 0 && j.Tasks <= maxGangTasks && !j.Shape.Resources.IsEmpty(), "%+v", j)
			require.True(t, !j.Gang || sc.Agents[0].Resources.Contains(j.Shape.Resources), "%s of a gang does not fit", j.Shape.Resources)
			require.NoError(t, j.Path.Validate())
		}
	})
}
