package node

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"
)

// storage is where Raft keeps its log, its votes and the latest snapshot.
type storage struct {
	log       raft.LogStore
	votes     raft.StableStore
	snapshots raft.SnapshotStore
	file      *raftboltdb.BoltStore // nil if all is in memory
}

func openStorage(dir string, logger hclog.Logger) (*storage, error) {
	if dir == "" {
		memory := raft.NewInmemStore()
		return &storage{log: memory, votes: memory, snapshots: raft.NewInmemSnapshotStore()}, nil
	}
	// The log does not reach back to an older snapshot, so one is all that is of use.
	snapshots, err := raft.NewFileSnapshotStoreWithLogger(dir, 1, logger)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", dir, err)
	}
	path := filepath.Join(dir, "raft.db")
	file, err := raftboltdb.New(raftboltdb.Options{Path: path, BoltOptions: &bbolt.Options{Timeout: time.Second}})
	if errors.Is(err, bbolterrors.ErrTimeout) {
		return nil, fmt.Errorf("%s is in use by another master", dir)
	} else if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return &storage{log: file, votes: file, snapshots: snapshots, file: file}, nil
}

func (s *storage) Close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
