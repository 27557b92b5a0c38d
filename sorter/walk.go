package sorter

import (
	"iter"

	"github.com/tender/tender/internal/sharetree"
)

const activeLane sharetree.Lane = 0

// Ascending yields the active clients, the most deserving first. Under [Random],
// each walk draws a new order.
//
// The loop body may call any method. A walk keeps the order in which it began,
// and skips the clients that are removed or inactive when their turn comes. The
// first removal or other walk during a walk makes it copy that order.
func (s *Sorter) Ascending() iter.Seq[Client] {
	return func(yield func(Client) bool) { s.run(&walk{yield: yield}) }
}

// Descending is [Sorter.Ascending] in reverse: it says who should give first.
func (s *Sorter) Descending() iter.Seq[Client] {
	return func(yield func(Client) bool) { s.run(&walk{yield: yield, reverse: true}) }
}

// A walk reads the tree until something is about to reorder it, and then goes on
// from a copy.
type walk struct {
	yield   func(Client) bool
	reverse bool
	visited int
	stopped bool
	rest    []*member // what it had not visited when it was detached
}

func (s *Sorter) run(w *walk) {
	s.detachWalk()
	tree := s.engine()
	tree.SetRound(s.walks)
	s.walks++
	s.live = w
	defer s.endWalk(w)
	step := func(m *member) bool { return w.visit(m) && s.live == w }
	if w.reverse {
		tree.Descend(activeLane, step)
	} else {
		tree.Ascend(activeLane, step)
	}
	for i := 0; i < len(w.rest) && !w.stopped; i++ {
		w.visit(w.rest[i])
	}
}

func (w *walk) visit(m *member) bool {
	w.visited++
	w.stopped = m.active && !w.yield(m.client)
	return !w.stopped
}

// detachWalk frees the tree to be reordered.
func (s *Sorter) detachWalk() {
	if w := s.live; w != nil {
		w.rest, s.live = s.tree.Frozen(activeLane, w.reverse)[w.visited:], nil
	}
}

func (s *Sorter) endWalk(w *walk) {
	if s.live == w {
		s.live = nil
	}
}
