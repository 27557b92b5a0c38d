package state

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/tender/tender/allocator"
)

// snapshotHeader is the master's own state. It is the first line of a snapshot,
// and the allocator's snapshot is the rest.
type snapshotHeader struct {
	Version    int                                  `json:"version"`
	Time       time.Time                            `json:"time"`
	Frameworks map[allocator.FrameworkID]*framework `json:"frameworks"`
	Removed    []allocator.FrameworkID              `json:"removed,omitempty"`
}

// Snapshot writes the whole state. Equal states give equal bytes.
func (s *State) Snapshot(w io.Writer) error {
	if err := json.NewEncoder(w).Encode(snapshotHeader{version, s.now, s.frameworks, s.removed}); err != nil {
		return err
	}
	return s.alloc.Snapshot(w)
}

// Restore reads what [State.Snapshot] wrote.
func Restore(r io.Reader) (*State, error) {
	buffered := bufio.NewReader(r)
	line, err := buffered.ReadBytes('\n')
	if err != nil {
		return nil, fmt.Errorf("first line is incomplete: %w", err)
	}
	var header snapshotHeader
	if err := decodeVersioned(line, &header); err != nil {
		return nil, err
	}
	alloc, err := allocator.Restore(buffered, allocatorConfig)
	if err != nil {
		return nil, err
	}
	s := newState(alloc)
	s.now, s.removed = header.Time, header.Removed
	for id, f := range header.Frameworks {
		if err := s.restoreFramework(id, f); err != nil {
			return nil, fmt.Errorf("the first line and the allocator disagree: %w", err)
		}
	}
	return s, nil
}

// restoreFramework refuses what the allocator does not know, on which a later
// entry would panic.
func (s *State) restoreFramework(id allocator.FrameworkID, f *framework) error {
	if _, err := s.alloc.Framework(id); err != nil {
		return err
	}
	if f == nil || f.ID != id || f.Tasks == nil {
		return fmt.Errorf("framework %q is malformed", id)
	}
	s.frameworks[id] = f
	if f.Stream == "" {
		s.timers.ReplaceOrInsert(f.expiry())
	}
	for taskID, t := range f.Tasks {
		if t == nil || t.ID != taskID {
			return fmt.Errorf("task %q is malformed", globalID(id, taskID))
		}
		if !t.running() {
			continue
		}
		if _, err := s.alloc.Task(globalID(id, taskID)); err != nil {
			return err
		}
		s.timers.ReplaceOrInsert(f.finish(t))
	}
	return nil
}
