package queue

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/sharetree"
)

func (q *Queue) laneOf(l cluster.Line) (*sharetree.Tree[*cluster.Client], sharetree.Lane) {
	if l == cluster.ForClaims {
		return q.Ledger.Later.Shares, cluster.LaneClaiming
	}
	return q.Ledger.Now.Shares, cluster.LaneSized
}

// Stand puts a class in a line, or moves it after a change in its first job.
func (q *Queue) Stand(k *cluster.Class, l cluster.Line, coverage roletree.Coverage) {
	t := &k.Queue.Tickets[l]
	t.Class, t.Job, t.Coverage = k, k.First(), coverage
	t.Precedence = t.Job.Precedence()
	k.Client.Ready[l].Put(t)
	q.rank(k.Client, l)
}

// StepOut takes a class out of a line, if it is in it.
func (q *Queue) StepOut(k *cluster.Class, l cluster.Line) {
	if k.In(l) {
		k.Client.Ready[l].Remove(&k.Queue.Tickets[l])
		q.rank(k.Client, l)
	}
}

// reorder follows a change in a class's first job.
func (q *Queue) reorder(k *cluster.Class) {
	for l := range cluster.Lines {
		if k.In(l) {
			q.Stand(k, l, k.Queue.Tickets[l].Coverage)
		}
	}
}

// rank puts a client in a line's lane, as well covered as its best class may be, or takes it out.
func (q *Queue) rank(c *cluster.Client, l cluster.Line) {
	shares, lane := q.laneOf(l)
	node, ready := c.Later.Share, &c.Ready[l]
	in, coverage := ready.Len() > 0, roletree.Coverage(0)
	if in {
		coverage = ready.Top().Coverage
	}
	if l == cluster.ForOffers {
		node = c.Now.Share
		shares.SetDemand(node, in || c.WantsWhole())
		in, coverage = in || len(c.Parking.Roused) > 0, max(coverage, c.Parking.Coverage)
	}
	if in {
		shares.Enter(node, lane, uint64(coverage))
	} else {
		shares.Leave(node, lane)
	}
}

// FirstIn returns the ticket whose turn it is, or nil. Serving a line only takes
// coverage away, so it is enough to check that of the first.
func (q *Queue) FirstIn(l cluster.Line) *cluster.Ticket {
	for shares, lane := q.laneOf(l); !shares.IsEmpty(lane); {
		c := shares.First(lane).Client
		if l == cluster.ForOffers && len(c.Parking.Roused) > 0 {
			q.lineUpRoused(c)
			continue
		}
		t := c.Ready[l].Top()
		if t.Coverage == 0 {
			return t
		}
		coverage := q.fit.Coverage(t.Job)
		if coverage == t.Coverage {
			return t
		}
		q.Stand(t.Class, l, coverage)
	}
	return nil
}
