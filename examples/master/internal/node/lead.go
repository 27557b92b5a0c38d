package node

import (
	"context"
	"errors"
	"time"

	"github.com/tender/tender/examples/master/internal/state"
)

// tickSpacing is the least time between entries that only move the clock.
const tickSpacing = 50 * time.Millisecond

// Run leads whenever this node is elected, until ctx ends or the node meets an
// entry or a snapshot that it cannot read. It closes the node.
func (n *Node) Run(ctx context.Context) error {
	resign := func() {}
	for {
		select {
		case elected := <-n.raft.LeaderCh():
			resign()
			if elected {
				resign = n.startTerm(ctx)
			}
		case <-n.machine.failed.Done():
			resign()
			return errors.Join(n.machine.failure(), n.close())
		case <-ctx.Done():
			n.checkpoint()
			return errors.Join(n.machine.failure(), n.close())
		}
	}
}

// Term returns a context that ends when this node stops leading. It reports
// false if the node does not lead, or has not yet caught up with the log.
func (n *Node) Term() (context.Context, bool) {
	term := n.term.Load()
	if term == nil || (*term).Err() != nil {
		return nil, false
	}
	return *term, true
}

func (n *Node) startTerm(ctx context.Context) (resign func()) {
	term, end := context.WithCancelCause(ctx)
	go n.lead(term)
	return func() { end(ErrNotLeader) }
}

func (n *Node) lead(term context.Context) {
	// Once this entry is applied, so are those of every earlier leader.
	err := n.Propose(state.Entry{Lead: &n.config.Lead})
	if errors.Is(err, ErrNotLeader) || n.machine.failure() != nil || term.Err() != nil {
		return
	}
	if err != nil { // It leads anyway, since Raft would elect no other node.
		n.config.Log.Warn("not all agents were added", "error", err)
	}
	n.term.Store(&term)
	n.config.Log.Info("leading")
	n.keepTime(term)
}

// keepTime appends an entry when the state has a deadline to meet, and at no
// other time, so the log of an idle master does not grow.
func (n *Node) keepTime(term context.Context) {
	ticker := time.NewTicker(tickSpacing)
	defer ticker.Stop()
	for {
		select {
		case <-term.Done():
			return
		case <-ticker.C:
		}
		if n.due() && n.Propose(state.Entry{}) != nil {
			return // The term is over.
		}
	}
}

func (n *Node) due() (due bool) {
	n.View(func(s *state.State) {
		deadline, ok := s.NextDeadline()
		due = ok && !deadline.After(time.Now())
	})
	return due
}
