// Package fit decides whether and where work fits, and if not, why.
package fit

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/packing"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/roles"
)

// Finder finds agents for work, within quota and the work's own rules.
type Finder struct {
	*cluster.State
	Hooks Hooks
	// Packers is nil unless the packing is by least fragmentation.
	Packers *packing.Packers
	scratch freeRoom
}

// New returns a finder for a cluster.
func New(state *cluster.State, hooks Hooks) *Finder { return &Finder{State: state, Hooks: hooks} }

// A Hooks is the master's own say in where work goes. A hook that is absent is nil.
type Hooks struct {
	// Filter returns what keeps a request off an agent.
	Filter func(*cluster.Agent, *cluster.Request) Obstacle
	// Score rates an agent for a request, or says what keeps it off.
	Score func(*cluster.Agent, *cluster.Request) (int64, Obstacle)
	// Limits returns the limit of each quota hook on a role above a client.
	Limits func(*cluster.Client, roles.Path) []roletree.Limit
	// Limiters names the quota hooks.
	Limiters []string
}

// Placing reports whether any hook has a say in the choice of agents.
func (p *Hooks) Placing() bool { return p.Filter != nil || p.Score != nil }
