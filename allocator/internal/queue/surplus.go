package queue

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
)

// withCoveredSurplus returns the clients that have covered surplus in line. That waits behind
// their other classes, and so it matters which of those are in line, even if they will fail.
func (q *Queue) withCoveredSurplus() (clients []*cluster.Client) {
	listed := map[*cluster.Client]bool{}
	for k := range q.OfferLine.guarded.All() {
		if k.Surplus && k.Queue.Tickets[cluster.ForOffers].Coverage != 0 && !listed[k.Client] {
			clients, listed[k.Client] = append(clients, k.Client), true
		}
	}
	return clients
}

// reseat leaves in line just those of a client's classes that would be there without any shortcut.
func (q *Queue) reseat(c *cluster.Client) {
	q.lineUpRoused(c)
	for _, t := range slices.Clone(c.Ready[cluster.ForOffers].Items()) {
		q.SetAside(t.Class)
		q.seat(t.Class)
	}
}
