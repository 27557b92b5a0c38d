package benchmark

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
)

// BenchmarkSnapshot times saving and restoring, in memory, the 50,000 agents
// and 1,000,000 tasks that Place/large leaves.
func BenchmarkSnapshot(b *testing.B) {
	c := largeCluster(b)
	fillLarge(c)
	c.expect("launches", largeTasks, c.launched)
	var saved bytes.Buffer
	c.must(c.Snapshot(&saved))

	b.Run("write", func(b *testing.B) {
		out := bytes.NewBuffer(make([]byte, 0, saved.Len()))
		measure(b, steps{
			prepare: out.Reset,
			timed:   func() { require.NoError(b, c.Snapshot(out)) },
			check:   func() { require.True(b, bytes.Equal(saved.Bytes(), out.Bytes()), "the snapshots differ") },
		})
		b.ReportMetric(float64(saved.Len())/(1<<20), "size-MiB")
	})

	// Only the bytes are kept, as in a master that is starting.
	want := c.Stats()
	c = nil
	b.Run("restore", func(b *testing.B) {
		var restored *allocator.Allocator
		var err error
		measure(b, steps{
			prepare: func() { restored = nil },
			timed:   func() { restored, err = allocator.Restore(bytes.NewReader(saved.Bytes()), allocator.Config{}) },
			check: func() {
				require.NoError(b, err)
				require.Equal(b, want, restored.Stats())
			},
		})
	})
}
