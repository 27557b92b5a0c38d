// Package whole makes whole offers: it walks the agents as Mesos does, and offers
// what each has free to the clients in fair order.
package whole

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/queue"
)

// Walker makes whole offers.
type Walker struct {
	*cluster.State
	fit   *fit.Finder
	queue *queue.Queue
	// offer turns resources that have been charged into an offer.
	offer func(cluster.Holding)
	// serveSized serves the first sized work, when that comes before a whole offer.
	serveSized func() bool
	Turn       Turn
	Memory     Memory
}

// New returns a walker for a cluster.
func New(state *cluster.State, finder *fit.Finder, waiting *queue.Queue, offer func(cluster.Holding), serveSized func() bool) *Walker {
	return &Walker{State: state, fit: finder, queue: waiting, offer: offer, serveSized: serveSized}
}
