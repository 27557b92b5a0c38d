package benchmark

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkCalibration is the unit in which times are compared across machines.
func BenchmarkCalibration(b *testing.B) {
	values := make([]uint64, 2_000_000)
	measure(b, steps{
		prepare: func() {
			random := rand.NewPCG(1, 2)
			for i := range values {
				values[i] = random.Uint64()
			}
		},
		timed: func() { slices.Sort(values) },
		check: func() { require.True(b, slices.IsSorted(values)) },
	})
}

// steps are one iteration of a benchmark, in order.
type steps struct{ prepare, timed, check func() }

// measure repeats the steps, and times the middle one.
func measure(b *testing.B, s steps) {
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer()
		s.prepare()
		b.StartTimer()
		s.timed()
		b.StopTimer()
		s.check()
		b.StartTimer()
	}
}

// measureBrief is measure for an operation of microseconds. Stopping the
// benchmark's timer stops the world, which would dwarf the operation and skew
// it. So that timer only bounds the run, and the figures are taken here.
func measureBrief(b *testing.B, s steps) {
	var elapsed time.Duration
	for b.Loop() {
		s.prepare()
		start := time.Now()
		s.timed()
		elapsed += time.Since(start)
		s.check()
	}
	b.ReportMetric(float64(elapsed)/float64(b.N), "ns/op")
	sampleAllocations(b, s)
}

// sampleAllocations reports what the timed step allocates in some further runs.
func sampleAllocations(b *testing.B, s steps) {
	samples := min(b.N, 100)
	var before, after runtime.MemStats
	var objects, bytes uint64
	for range samples {
		s.prepare()
		runtime.ReadMemStats(&before)
		s.timed()
		runtime.ReadMemStats(&after)
		s.check()
		objects += after.Mallocs - before.Mallocs
		bytes += after.TotalAlloc - before.TotalAlloc
	}
	b.ReportAllocs()
	b.ReportMetric(float64(objects)/float64(samples), "allocs/op")
	b.ReportMetric(float64(bytes)/float64(samples), "B/op")
}

// liveHeap returns the MiB that the process holds after a collection, c included.
func liveHeap(c *cluster) float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	runtime.KeepAlive(c)
	return float64(stats.HeapAlloc) / (1 << 20)
}
