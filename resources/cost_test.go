package resources_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/resources"
)

type operation struct {
	name        string
	allocations float64
	run         func()
}

// These keep the compiler from dropping the work being measured.
var (
	bundleSink resources.Resources
	boolSink   bool
)

// operations lists the calls that an allocator makes for every offer, on an
// agent of five items.
func operations() []operation {
	const text = "cpus:8;cpus(eng):4;disk:4096;mem:16384;ports:[80-80,31000-32000]"
	agent, twin, task := parse(text), parse(text), parse("cpus:1;mem:512")
	isCPUs := func(it resources.Item) bool { return it.Name() == "cpus" }
	port, otherPort := parse("ports:[31500-31500]"), parse("ports:[443-443]")
	minimum := quantities("cpus:0.01;ports:2")
	return []operation{
		{"Add/empty", 0, func() { bundleSink, _ = agent.Add(resources.Resources{}) }},
		{"Sub/itself", 0, func() { bundleSink, _ = agent.Sub(agent) }},
		{"Sub/equal", 0, func() { bundleSink, _ = agent.Sub(twin) }},
		{"Filter/all", 0, func() { bundleSink = agent.Filter(resources.Item.Divisible) }},
		{"Filter/none", 0, func() { bundleSink = agent.Filter(resources.Item.Shared) }},
		{"Filter/run", 0, func() { bundleSink = agent.Filter(isCPUs) }},
		{"Contains", 0, func() { boolSink = agent.Contains(task) }},
		{"Equal", 0, func() { boolSink = agent.Equal(twin) }},
		{"Covers", 0, func() { boolSink = agent.Covers(minimum) }},
		{"Role.Contains", 0, func() { boolSink = resources.Role("eng").Contains("eng/ml") }},
		{"All", 0, func() {
			for it := range agent.All() {
				boolSink = it.Plain()
			}
		}},
		{"New", 1, func() { bundleSink, _ = resources.New(resources.Scalar("mem", 2), resources.Scalar("fpgas", 1)) }},
		{"Add", 1, func() { bundleSink, _ = agent.Add(task) }},
		{"Sub", 1, func() { bundleSink, _ = agent.Sub(task) }},
		{"Filter/some", 1, func() { bundleSink = agent.Filter(resources.Item.Plain) }},
		{"Take", 2, func() { bundleSink, _, _ = agent.Take(task) }},
		{"Add/port", 2, func() { bundleSink, _ = agent.Add(otherPort) }},
		{"Sub/port", 2, func() { bundleSink, _ = agent.Sub(port) }},
		{"TakePorts", 4, func() { bundleSink, _, _ = agent.TakePorts(2) }},
	}
}

func TestAllocations(t *testing.T) {
	for _, op := range operations() {
		assert.LessOrEqual(t, testing.AllocsPerRun(20, op.run), op.allocations, op.name)
	}
}

func BenchmarkResources(b *testing.B) {
	for _, op := range operations() {
		b.Run(op.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				op.run()
			}
		})
	}
}
