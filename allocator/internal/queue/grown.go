package queue

import (
	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/vec"
)

// grown is the agents that have more free than when the last pass ended. A quiet shape fits no other.
type grown struct {
	agents []*cluster.Agent
	// The rest bounds what they have free, and may be too high by what has been taken since.
	peak vec.V
	// plain is of the agents for any work, and all includes those kept for GPU work.
	plain, all capacity.Frontier
	// misses counts the shapes that it has let through in vain since it was measured.
	misses int
}

// measure works the bounds out again.
func (g *grown) measure(shareGPUAgents bool) {
	g.peak, g.misses = g.peak[:0], 0
	g.plain.Clear()
	g.all.Clear()
	for _, ag := range g.agents {
		g.peak.Raise(ag.FreeScalars)
		g.all.Add(ag.FreeScalars)
		if !ag.HasGPUs || shareGPUAgents {
			g.plain.Add(ag.FreeScalars)
		}
	}
}

// mayTake reports false if none of the agents has room for a task, which may be GPU work.
func (g *grown) mayTake(needs vec.V, gpu bool) bool {
	if gpu {
		return g.all.Covers(needs)
	}
	return g.plain.Covers(needs)
}
