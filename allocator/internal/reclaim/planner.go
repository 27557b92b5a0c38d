// Package reclaim decides which victims would make room for a job. It only plans:
// the allocator carries a plan out.
package reclaim

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
)

// Planner makes plans.
type Planner struct {
	*cluster.State
	fit      *fit.Finder
	price    PriceFunc
	Planning Planning
	scratch  scratch
}

// A PriceFunc returns the master's price for evicting a task, or false for a veto.
type PriceFunc func(t *cluster.Task, cost float64, underNotice int) (price float64, allowed bool)

// New returns a planner for a cluster. Its price may be nil.
func New(state *cluster.State, finder *fit.Finder, price PriceFunc) *Planner {
	return &Planner{State: state, fit: finder, price: price}
}
