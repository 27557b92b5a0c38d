package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/state"
)

// machine presents the replica to Raft. It stops for good at the first entry or
// snapshot that it cannot read, since whatever follows builds on that one.
type machine struct {
	mu      sync.Mutex
	replica *state.Replica
	failed  context.Context
	fail    context.CancelCauseFunc
}

func newMachine() *machine {
	failed, fail := context.WithCancelCause(context.Background())
	return &machine{replica: new(state.Replica), failed: failed, fail: fail}
}

func (m *machine) failure() error { return context.Cause(m.failed) }

func (m *machine) state(config allocator.Config) (*state.State, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.replica.State(config)
}

// Apply returns why the entry did not take effect, or nil.
func (m *machine) Apply(record *raft.Log) any {
	if err := m.failure(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.replica.Apply(record.Data)
	if err != nil && !errors.Is(err, state.ErrSuperseded) {
		m.fail(fmt.Errorf("log entry %d: %w", record.Index, err))
	}
	return err
}

// Snapshot copies the records to memory, so that entries can go on while Raft
// writes the copy to disk.
func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	if err := m.failure(); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	data, err := m.replica.Snapshot()
	if errors.Is(err, state.ErrUpgrading) {
		return nil, raft.ErrNothingNewToSnapshot
	}
	return snapshot(data), err
}

// Restore replaces the records. A transfer from the leader is on disk and checked
// by the time that it gets here, so trying again would not help.
func (m *machine) Restore(r io.ReadCloser) error {
	restored, err := state.Restore(r)
	if err != nil {
		m.fail(fmt.Errorf("snapshot: %w", err))
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replica = restored
	return nil
}

type snapshot []byte

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	if _, err := sink.Write(s); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (snapshot) Release() {}
