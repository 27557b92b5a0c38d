package sim

import (
	"slices"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/resources"
)

// takeDevices picks a task's devices from what a whole offer has free of each: the
// fullest that holds a part of one, or idle ones. It returns them and what is then free.
func takeDevices(agent *allocator.Agent, free []allocator.Device, shape *scenario.Shape) (taken, rest []allocator.Device, ok bool) {
	rest = slices.Clone(free)
	slices.SortStableFunc(rest, func(a, b allocator.Device) int { return int(a.Amount - b.Amount) })
	for name, need := range shape.Scalars.All() {
		if !slices.ContainsFunc(agent.Devices, func(d allocator.Device) bool { return d.Resource == name }) {
			continue
		}
		each := min(need, resources.Unit)
		for i := range rest {
			if d := &rest[i]; need >= each && d.Resource == name && d.Amount >= each {
				taken = append(taken, allocator.Device{Resource: name, ID: d.ID, Amount: each})
				d.Amount -= each
				need -= each
			}
		}
		if need > 0 {
			return nil, free, false
		}
	}
	return taken, rest, true
}
