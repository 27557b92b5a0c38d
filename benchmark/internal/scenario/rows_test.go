package scenario

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/benchmark/internal/trace"
)

// Any log that is accepted must give jobs that the allocator can be asked for.
func FuzzReadSWF(f *testing.F) {
	f.Add("; MaxNodes: 3\n; MaxProcs: 200\n1 0 0 5 200 -1 -1 1 -1 -1 1 -1\n2 7.5 0 0.5 -1 -1 -1 2.5 90 -1 1 7 1 -1 -1 -1 -1 -1 x\n")
	f.Add("\ufeff;maxprocs: 4\r\n1 100 0 -1 4 -1 -1 4 90 -1 0 7\r\n2\t5\t0\t30\t9\t-1\t-1\t2\t2147483647\t-1\t1\ta/b ; late\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		log, err := trace.Read(strings.NewReader(text), trace.Layout{Format: trace.SWF})
		if err != nil || log.Nodes > 1000 {
			return
		}
		sc, err := Options{}.readLog(log, "fuzz.swf")
		if err != nil {
			return
		}
		require.Zero(t, sc.Jobs[0].Submit)
		for _, j := range sc.Jobs {
			require.True(t, j.Duration > 0 && j.Duration <= input.MaxTime && j.Submit <= input.MaxTime && j.Estimate > 0, "%+v", j)
			require.True(t, j.Tasks > 0 && j.Tasks <= maxGangTasks && !j.Shape(j.Tasks-1).Resources.IsEmpty(), "%+v", j)
			require.True(t, !j.Gang || sc.Agents[len(sc.Agents)-1].Resources.Contains(j.Shape(0).Resources), "%s of a gang does not fit", j.Shape(0).Resources)
			require.NoError(t, j.Path.Validate())
		}
	})
}
