package node

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/hashicorp/raft"

	"github.com/tender/tender/examples/master/internal/state"
)

// tickSpacing is the least time between calls that only move the clock.
const tickSpacing = 50 * time.Millisecond

// Run leads whenever this node is elected, until ctx ends, the node's disk fails,
// or it meets an entry or a snapshot that it cannot read. It closes the node.
func (n *Node) Run(ctx context.Context) error {
	resign := func() {}
	for {
		select {
		case elected := <-n.raft.LeaderCh():
			resign()
			if elected {
				resign = n.startLeading()
			}
		case <-n.machine.failed.Done():
			resign()
			return errors.Join(n.machine.failure(), n.close())
		case <-ctx.Done():
			resign()
			n.checkpoint()
			return errors.Join(n.machine.failure(), n.close())
		}
	}
}

// Term returns a context that ends when this node stops leading. It reports
// false if the node does not lead, or has not yet caught up with the log.
func (n *Node) Term() (context.Context, bool) {
	t, leading := n.leading()
	if !leading {
		return nil, false
	}
	return t.ctx, true
}

func (n *Node) leading() (*term, bool) {
	t := n.term.Load()
	return t, t != nil && t.ctx.Err() == nil
}

// whyNotLeading returns the failure that has stopped the node, or else [ErrNotLeader].
func (n *Node) whyNotLeading() error { return cmp.Or(n.machine.failure(), ErrNotLeader) }

// startLeading leads until resign is called, which waits for it to stop.
func (n *Node) startLeading() (resign func()) {
	elected, cancel := context.WithCancelCause(n.machine.failed)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		// A state whose changes were not stored is dropped. If Raft still has this
		// node for its leader, it starts again from the records.
		for elected.Err() == nil && n.raft.State() == raft.Leader {
			n.config.Log.Info("not leading", "cause", n.lead(elected))
			time.Sleep(electionPoll)
		}
	}()
	return func() {
		// Run may see a failure before it has reached the term, whose callers must hear of it.
		cancel(n.whyNotLeading())
		<-stopped
	}
}

// lead runs one term, and returns why it ended.
func (n *Node) lead(elected context.Context) error {
	number := n.raft.CurrentTerm()
	// Past the barrier, the replica has the entries of every earlier leader.
	if err := await(elected, n.raft.Barrier(0)); err != nil {
		return err
	}
	s, err := n.machine.state(n.config.Allocator)
	if err != nil {
		n.machine.fail(err)
		return err
	}
	t := newTerm(elected, n, number, s)
	defer t.end(ErrNotLeader)
	if _, err := s.Apply(time.Now().UTC(), n.config.Lead); errors.Is(err, state.ErrOtherAgents) {
		n.machine.fail(err)
		return err
	} else if err != nil {
		// It leads anyway, since Raft would elect no other node.
		n.config.Log.Warn("not all agents were added", "error", err)
	}
	if err := t.commit(); err != nil {
		return err
	}
	t.stalls.note(time.Now())
	n.term.Store(t)
	n.config.Log.Info("leading")
	go t.keepTime()
	return t.commitAll()
}

// keepTime moves the clock when the state has a deadline to meet.
func (t *term) keepTime() {
	ticker := time.NewTicker(tickSpacing)
	defer ticker.Stop()
	for {
		select {
		case <-t.ctx.Done():
			return
		case <-ticker.C:
		}
		t.stalls.note(time.Now())
		if t.due() {
			_ = t.do(state.Tick{}) // If the term goes on, the next tick tries again.
		}
	}
}

func (t *term) due() (due bool) {
	t.peek(func(s *state.State) {
		deadline, ok := s.NextDeadline()
		due = ok && !deadline.After(time.Now())
	})
	return due
}
