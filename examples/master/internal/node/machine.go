package node

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/tender/tender/examples/master/internal/state"
)

// machine presents the state to Raft. It stops for good at the first entry or
// snapshot that it cannot read, since whatever follows builds on that one.
type machine struct {
	mu      sync.Mutex
	state   *state.State
	deliver func(state.Outbox)
	failed  context.Context
	fail    context.CancelCauseFunc
}

func newMachine(deliver func(state.Outbox)) (*machine, error) {
	s, err := state.New()
	if err != nil {
		return nil, err
	}
	failed, fail := context.WithCancelCause(context.Background())
	return &machine{state: s, deliver: deliver, failed: failed, fail: fail}, nil
}

func (m *machine) failure() error { return context.Cause(m.failed) }

// Apply returns the error of the entry's call, or nil.
func (m *machine) Apply(record *raft.Log) any {
	entry, err := state.DecodeEntry(record.Data)
	if err != nil {
		m.fail(fmt.Errorf("log entry %d: %w", record.Index, err))
	}
	if err := m.failure(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	outbox, err := m.state.Apply(entry)
	m.deliver(outbox)
	return err
}

// Snapshot copies the state to memory, so that entries can go on while Raft
// writes the copy to disk.
func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	if err := m.failure(); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	var buffer bytes.Buffer
	err := m.state.Snapshot(&buffer)
	return snapshot(buffer.Bytes()), err
}

// Restore replaces the state. A transfer from the leader is on disk and checked
// by the time that it gets here, so trying again would not help.
func (m *machine) Restore(r io.ReadCloser) error {
	restored, err := state.Restore(r)
	if err != nil {
		m.fail(fmt.Errorf("snapshot: %w", err))
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.state = restored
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
