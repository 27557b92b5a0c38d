package benchmark

import (
	"runtime"
	"testing"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/busy"
)

// BenchmarkBusy keeps a cluster overloaded, with about 20 tasks an agent. One
// operation is all the library's work for a simulated second: the round, and the
// calls around it. Quota, gangs, holds and reclaim are on, unless the name says otherwise.
func BenchmarkBusy(b *testing.B) {
	everything := allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true, Delay: 30 * time.Second}}
	lendOnly := allocator.Config{Lend: true, HoldAfter: allocator.Forever}
	withHistory, unfragmented := everything, everything
	withHistory.HalfLife = allocator.For(time.Hour)
	unfragmented.Packing = allocator.LeastFragmentation
	for _, each := range []struct {
		name    string
		options busy.Options
	}{
		{"100", busy.Options{Agents: 100, Config: everything}},
		{"1k", busy.Options{Agents: 1_000, Config: everything}},
		{"10k", busy.Options{Agents: 10_000, Config: everything}},
		{"50k", busy.Options{Agents: 50_000, Config: everything}},
		{"10k-no-holds-or-reclaim", busy.Options{Agents: 10_000, Config: lendOnly}},
		{"1k-devices-elastic", busy.Options{Agents: 1_000, Config: unfragmented, Devices: true, Elastic: true}},
		{"1k-half-life", busy.Options{Agents: 1_000, Config: withHistory}},
	} {
		b.Run(each.name, func(b *testing.B) { measureBusy(b, each.options) })
	}
}

// measureBusy runs five simulated minutes at a time, since seconds differ greatly.
// It also reports what would show that speed came from doing less.
func measureBusy(b *testing.B, o busy.Options) {
	const warmUp, ticks = 10 * time.Minute, 300
	o.Seed, o.Stopwatch = 1, cpuTime
	c := busy.Start(b, o, warmUp)
	runtime.GC()
	for b.Loop() {
		for range ticks {
			c.Tick()
		}
	}
	figures := c.Audit()
	if figures.Launches == 0 || figures.CPUsUsed < 70 {
		b.Fatalf("%d tasks were launched, and %.0f%% of the cpus are in use", figures.Launches, figures.CPUsUsed)
	}
	tick := figures.Library / time.Duration(len(figures.Rounds))
	b.ReportMetric(float64(tick), "ns/op")
	b.ReportMetric(units(tick), "units/op")
	b.ReportMetric(units(percentile99(figures.Rounds)), "p99-units/round")
	b.ReportMetric(figures.CPUsUsed, "cpus-used-%")
	b.ReportMetric(figures.ProbeWait.Seconds(), "probe-wait-s")
	b.ReportMetric(float64(figures.Evictions)/float64(figures.Launches), "evictions/launch")
}
