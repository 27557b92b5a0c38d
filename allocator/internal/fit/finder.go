// Package fit decides whether and where work fits, and if not, why.
package fit

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/packing"
)

// Finder finds agents for work, within quota and the work's own rules.
type Finder struct {
	*cluster.State
	Hooks Hooks
	// Packers is nil unless the packing is by least fragmentation.
	Packers    *packing.Packers
	spareSpots []cluster.Spot
}

// New returns a finder for a cluster.
func New(state *cluster.State, hooks Hooks) *Finder { return &Finder{State: state, Hooks: hooks} }
