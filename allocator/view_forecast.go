package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/internal/vec"
)

// A stage is how near a waiting job is to being served, fair order aside.
type stage uint8

const (
	claiming stage = iota
	holding
	inLine
	paused
)

// A turn is a waiting job in a forecast of the order of service.
type turn struct {
	job      *cluster.Job
	requests []*cluster.Request // those that wait, by ID
	stage    stage
	covered  bool
	// coverage is what the jobs before it will have left of its coverage.
	coverage roletree.Coverage
}

type shareNode = sharetree.Node[*cluster.Client]

// A branch is the turns of one node of the share tree, in order, while they are
// merged with those of its siblings.
type branch struct {
	share *shareNode
	quota *roletree.Node // nil for a client
	kids  []*branch
	turns []*turn

	// These count the turns that have been merged so far as served.
	held, extra vec.V
	grants      uint64
	rank        roletree.Coverage
	standing    float64
	place       heap.Place
}

// forecast returns the waiting jobs of some clients in order of service. It changes nothing,
// so it cannot walk the share tree: it merges the clients' lines up a copy of their paths.
func (a *Allocator) forecast(clients []*cluster.Client) []*turn {
	root, branches := new(branch), map[*shareNode]*branch{}
	for _, c := range clients {
		if c.Waiting.Len() == 0 {
			continue
		}
		b, quota := &branch{share: c.Now.Share, turns: a.turnsOf(c)}, c.Later.Quota
		for above := b.share.Parent; !quota.IsRoot() && branches[above] == nil; above, quota = above.Parent, quota.Parent {
			b = &branch{share: above, quota: quota, kids: []*branch{b}}
			branches[above] = b
		}
		parent := cmp.Or(branches[b.share.Parent], root)
		parent.kids = append(parent.kids, b)
	}
	return a.merge(root)
}

// turnsOf returns a client's waiting jobs in the order in which it is offered them.
func (a *Allocator) turnsOf(c *cluster.Client) (turns []*turn) {
	requests := cluster.Collect(&c.Waiting)
	slices.SortFunc(requests, func(x, y *cluster.Request) int {
		if x.Job != y.Job {
			return cmp.Compare(x.Job.Seq, y.Job.Seq)
		}
		return cluster.ByRequestID(x, y)
	})
	for len(requests) > 0 {
		n := 1
		for n < len(requests) && requests[n].Job == requests[0].Job {
			n++
		}
		turns, requests = append(turns, a.newTurn(requests[:n])), requests[n:]
	}
	slices.SortFunc(turns, compareTurns)
	return turns
}

func (a *Allocator) newTurn(requests []*cluster.Request) *turn {
	j := requests[0].Job
	t := &turn{job: j, requests: requests, stage: inLine}
	switch {
	case j.Claims.Len() > 0:
		t.stage = claiming
	case j.Hold != nil:
		t.stage = holding
	case j.Class == nil || !j.Client.Eligible:
		t.stage = paused
	}
	if t.stage == claiming {
		t.coverage = j.Claims.First().Coverage // the later books count its task already
	} else if j.Waiting > 0 {
		t.coverage = a.fit.Coverage(j)
	}
	t.covered = t.coverage != 0
	return t
}

// compareTurns orders the turns of one client.
func compareTurns(x, y *turn) int {
	if order := cmp.Or(cmp.Compare(x.stage, y.stage), cmp.Compare(y.coverage, x.coverage)); order != 0 {
		return order
	}
	if x.stage == paused {
		return cmp.Compare(x.job.Seq, y.job.Seq)
	}
	return cluster.CompareBools(y.job.Precedes(x.job), x.job.Precedes(y.job))
}

// merge returns the turns of a branch, taking each from the child that would be served next.
func (a *Allocator) merge(b *branch) []*turn {
	for _, kid := range b.kids {
		if kid.kids != nil {
			kid.turns = a.merge(kid)
		}
	}
	var kids heap.Heap[*branch, byNextTurn]
	for _, kid := range b.kids {
		kid.held, kid.grants = slices.Clone(kid.share.Held), kid.share.Grants
		a.rate(kid)
		kids.Put(kid)
	}
	var merged []*turn
	for kids.Len() > 0 {
		first := kids.Top()
		kids.Remove(first)
		merged = append(merged, first.serve())
		if len(first.turns) > 0 {
			a.rate(first)
			kids.Put(first)
		}
	}
	return merged
}

// serve takes a branch's first turn, and counts all the tasks that it waits for as started.
func (b *branch) serve() *turn {
	t := b.turns[0]
	b.turns = b.turns[1:]
	for _, r := range t.requests {
		each, n := r.Shape.Bundle, int64(r.Waiting)
		if b.held.Overflows(each.Scalars, n) < 0 {
			b.held.Add(each.Scalars, n)
			b.extra.Add(each.Unreserved, n)
		}
		b.grants += uint64(n)
	}
	return t
}

// rate works out what a branch's first turn is compared by.
func (a *Allocator) rate(b *branch) {
	t, books := b.turns[0], a.state.Ledger
	b.rank = t.coverage
	if q := b.quota; q != nil {
		if t.coverage.At(q) && t.stage == inLine {
			extra := slices.Clone(b.extra)
			extra.Add(t.job.Extra, 1)
			if !q.Covers(t.job.Uses, extra) {
				t.coverage &^= roletree.Coverage(0).With(q)
			}
		}
		// Coverage further down gives no precedence at this level.
		b.rank = t.coverage &^ (roletree.Coverage(0).With(q) - 1)
	}
	b.standing = (b.held.Dominant(books.Counted()) + books.Now.Shares.Usage(b.share)) / b.share.Weight
}

// byNextTurn puts first the branch that is to be served next.
type byNextTurn struct{}

func (byNextTurn) Place(b *branch) *heap.Place { return &b.place }

func (byNextTurn) Less(x, y *branch) bool {
	return cmp.Or(cmp.Compare(x.turns[0].stage, y.turns[0].stage), cmp.Compare(y.rank, x.rank),
		cmp.Compare(x.standing, y.standing), cmp.Compare(x.grants, y.grants), cmp.Compare(x.share.Name(), y.share.Name())) < 0
}
