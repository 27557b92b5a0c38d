// Package hold decides which waiting job has space kept for it, and where.
package hold

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/queue"
)

// Planner grants, moves and ends holds.
type Planner struct {
	*cluster.State
	fit     *fit.Finder
	queue   *queue.Queue
	scratch scratch
}

// New returns a planner for a cluster.
func New(state *cluster.State, finder *fit.Finder, waiting *queue.Queue) *Planner {
	return &Planner{State: state, fit: finder, queue: waiting}
}
