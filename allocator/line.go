package allocator

import (
	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/sharetree"
)

// A line is classes in fair order: at each level of the tree covered work first,
// then the lowest share.
type line int

const (
	forOffers line = iota // by the present books
	forClaims             // by the later books
	lines
)

// A ticket is a class's place in a line.
type ticket struct {
	class    *class
	job      *job // the first of the class
	coverage roletree.Coverage
	place    heap.Place
}

// byPrecedence orders a client's tickets: the better covered first.
type byPrecedence struct{}

func (byPrecedence) Less(x, y *ticket) bool {
	if x.coverage != y.coverage {
		return x.coverage > y.coverage
	}
	return x.job.precedes(y.job)
}
func (byPrecedence) Place(t *ticket) *heap.Place { return &t.place }

func (k *class) in(l line) bool { return k.tickets[l].place.In() }

func (a *Allocator) laneOf(l line) (*sharetree.Tree[*client], sharetree.Lane) {
	if l == forClaims {
		return a.ledger.Later.Shares, laneClaiming
	}
	return a.ledger.Now.Shares, laneSized
}

// stand puts a class in a line, or moves it after a change in its first job.
func (a *Allocator) stand(k *class, l line, coverage roletree.Coverage) {
	t := &k.tickets[l]
	t.class, t.job, t.coverage = k, k.first(), coverage
	k.client.ready[l].Put(t)
	a.rank(k.client, l)
}

func (a *Allocator) stepOut(k *class, l line) {
	if k.in(l) {
		k.client.ready[l].Remove(&k.tickets[l])
		a.rank(k.client, l)
	}
}

// reorder follows a change in a class's first job.
func (a *Allocator) reorder(k *class) {
	for l := range lines {
		if k.in(l) {
			a.stand(k, l, k.tickets[l].coverage)
		}
	}
}

func (a *Allocator) rank(c *client, l line) {
	shares, lane := a.laneOf(l)
	node, ready := c.Later.Share, &c.ready[l]
	if l == forOffers {
		node = c.Now.Share
		shares.SetDemand(node, ready.Len() > 0 || c.wantsWhole())
	}
	if ready.Len() > 0 {
		shares.Enter(node, lane, uint64(ready.Top().coverage))
	} else {
		shares.Leave(node, lane)
	}
}

// firstIn returns the ticket whose turn it is, or nil. Serving a line only takes
// coverage away, so it is enough to check that of the first.
func (a *Allocator) firstIn(l line) *ticket {
	for shares, lane := a.laneOf(l); !shares.IsEmpty(lane); {
		t := shares.First(lane).Client.ready[l].Top()
		if t.coverage == 0 {
			return t
		}
		coverage := a.coverage(t.job)
		if coverage == t.coverage {
			return t
		}
		a.stand(t.class, l, coverage)
	}
	return nil
}
