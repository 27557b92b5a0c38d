package node

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tender/tender/examples/master/internal/state"
)

// commitTimeout is how long a caller waits for a majority.
const commitTimeout = 10 * time.Second

// A term is one spell of leading. Its state runs ahead of the log: calls change
// it at once, but nobody hears of that until their batch is committed.
type term struct {
	node   *Node
	number uint64 // Raft's
	ctx    context.Context
	end    context.CancelCauseFunc
	wanted chan struct{} // holds a value when somebody waits for the open batch
	stalls stallWatch

	mu    sync.Mutex
	state *state.State
	open  *batch
}

// A batch is the calls and views that came while the one before was being
// committed. They share one entry of the log.
type batch struct {
	outboxes  []state.Outbox
	committed chan struct{}
}

func newBatch() *batch { return &batch{committed: make(chan struct{})} }

func newTerm(elected context.Context, n *Node, number uint64, s *state.State) *term {
	ctx, end := context.WithCancelCause(elected)
	return &term{node: n, number: number, ctx: ctx, end: end, wanted: make(chan struct{}, 1), state: s, open: newBatch()}
}

func (t *term) do(call state.Call) error { return t.use(t.applying(call)) }

// applying returns what makes the call, and keeps its events for the open batch.
func (t *term) applying(call state.Call) func(*state.State) error {
	return func(s *state.State) error {
		outbox, err := s.Apply(time.Now().UTC(), call)
		t.open.outboxes = append(t.open.outboxes, outbox)
		return err
	}
}

// join runs f on the state, and has the batch that it falls in committed.
func (t *term) join(f func(*state.State) error) (b *batch, err error) {
	t.peek(func(s *state.State) { b, err = t.open, f(s) })
	select {
	case t.wanted <- struct{}{}:
	default:
	}
	return b, err
}

// use runs f on the state, and returns its error once the batch is committed.
func (t *term) use(f func(*state.State) error) error {
	b, err := t.join(f)
	select {
	case <-b.committed:
		return err
	case <-t.ctx.Done():
		return context.Cause(t.ctx)
	case <-time.After(commitTimeout):
		return fmt.Errorf("%w: no majority has answered in %v", ErrNotLeader, commitTimeout)
	}
}

func (t *term) peek(f func(*state.State)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f(t.state)
}

// commitAll commits batches until the term ends, and returns why it did.
func (t *term) commitAll() error {
	for {
		select {
		case <-t.ctx.Done():
			return context.Cause(t.ctx)
		case <-t.wanted:
		}
		if err := t.commit(); err != nil {
			t.end(cmp.Or(t.node.machine.failure(), fmt.Errorf("%w: %w", ErrNotLeader, err)))
		}
	}
}

// commit closes the open batch and stores its changes. If it has none, the log
// does not grow, but a majority must still confirm that this node leads.
func (t *term) commit() error {
	b, entry, err := t.closeBatch()
	switch {
	case err != nil:
	case entry != nil:
		err = t.store(entry)
	default:
		err = t.confirm()
	}
	if err != nil {
		return err
	}
	for _, outbox := range b.outboxes {
		t.node.config.Deliver(outbox)
	}
	close(b.committed)
	return nil
}

func (t *term) closeBatch() (b *batch, entry []byte, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	b, t.open = t.open, newBatch()
	if changes := t.state.Changes(); changes != nil {
		entry, err = changes.Encode()
	}
	return b, entry, err
}

func (t *term) store(entry []byte) error {
	future := t.node.raft.Apply(entry, 0)
	if err := await(t.ctx, future); err != nil {
		return err
	}
	err, _ := future.Response().(error)
	return err
}

// confirm asks twice, because Raft counts an answer that was already on its way. A node
// that has been frozen may find several waiting, so it has an empty entry stored first.
func (t *term) confirm() error {
	if len(t.node.config.Peers) > 1 && t.stalls.take(time.Now()) {
		if err := await(t.ctx, t.node.raft.Barrier(0)); err != nil {
			return err
		}
	}
	for range 2 {
		if err := await(t.ctx, t.node.raft.VerifyLeader()); err != nil {
			return err
		}
	}
	if t.node.raft.CurrentTerm() != t.number {
		return state.ErrSuperseded
	}
	return nil
}
