package benchmark

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkCalibration is the unit in which times are compared across machines.
func BenchmarkCalibration(b *testing.B) {
	var values []uint64
	measure(b, steps{
		prepare: func() { values = unsorted() },
		timed:   func() { slices.Sort(values) },
		check:   func() { require.True(b, slices.IsSorted(values)) },
	})
}

func unsorted() []uint64 {
	random, values := rand.NewPCG(1, 2), make([]uint64, 2_000_000)
	for i := range values {
		values[i] = random.Uint64()
	}
	return values
}

var unit = sync.OnceValue(func() time.Duration {
	values := unsorted()
	return timed(func() { slices.Sort(values) })
})

// units gives a CPU time as a multiple of BenchmarkCalibration's.
func units(d time.Duration) float64 { return float64(d) / float64(unit()) }

// timed returns the CPU time that work takes, which unlike its wall time changes
// little when the machine is busy.
func timed(work func()) time.Duration {
	start := cpuTime()
	work()
	return cpuTime() - start
}

// steps are one iteration of a benchmark, in order.
type steps struct{ prepare, timed, check func() }

// measure repeats the steps, times the middle one, and returns its CPU times.
func measure(b *testing.B, s steps) (times []time.Duration) {
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer()
		s.prepare()
		b.StartTimer()
		took := timed(s.timed)
		b.StopTimer()
		times = append(times, took)
		s.check()
		b.StartTimer()
	}
	b.ReportMetric(units(mean(times)), "units/op")
	return times
}

// reportRounds reports the CPU times of rounds, in place of the benchmark's timer.
func reportRounds(b *testing.B, times []time.Duration) {
	b.ReportMetric(float64(mean(times)), "ns/op")
	b.ReportMetric(units(mean(times)), "units/op")
	b.ReportMetric(units(percentile99(times)), "p99-units/op")
}

func mean(times []time.Duration) time.Duration {
	var sum time.Duration
	for _, t := range times {
		sum += t
	}
	return sum / time.Duration(len(times))
}

func percentile99(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)*99/100]
}

// measureBrief is measure for an operation of microseconds. Stopping the
// benchmark's timer stops the world, which would dwarf the operation and skew
// it, as would reading the CPU time. So that timer only bounds the run, and the
// figures are taken here, by the wall clock.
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
	b.ReportMetric(units(elapsed)/float64(b.N), "units/op")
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
