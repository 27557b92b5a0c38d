package node

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
)

// ErrStorage means that the node could not write to its disk, and stops.
var ErrStorage = errors.New("cannot write the log")

// The names within a node's directory, and Raft's key for its term.
const (
	logName       = "raft.db"
	snapshotsName = "snapshots"
	termKey       = "CurrentTerm"
)

// lockTimeout is how long a node waits for another to leave its directory.
const lockTimeout = time.Second

// A logStore holds Raft's log and its votes.
type logStore interface {
	raft.LogStore
	raft.StableStore
}

// storage is all that Raft keeps.
type storage struct {
	log       logStore
	snapshots raft.SnapshotStore
	file      *raftboltdb.BoltStore // nil if all is in memory
}

func openStorage(config Config, logger hclog.Logger) (*storage, error) {
	if config.Dir == "" {
		return &storage{log: raft.NewInmemStore(), snapshots: raft.NewInmemSnapshotStore()}, nil
	}
	if err := checkDirectory(config); err != nil {
		return nil, err
	}
	file, err := openLog(config.Dir)
	if err != nil {
		return nil, err
	}
	// The log does not reach back to an older snapshot, so one is all that is of use.
	snapshots, err := raft.NewFileSnapshotStoreWithLogger(config.Dir, 1, logger)
	if err != nil {
		return nil, errors.Join(writeFailure(config.Dir, err), file.Close())
	}
	return &storage{log: file, snapshots: snapshots, file: file}, nil
}

func openLog(dir string) (*raftboltdb.BoltStore, error) {
	options := raftboltdb.Options{Path: filepath.Join(dir, logName), BoltOptions: &bbolt.Options{Timeout: lockTimeout}}
	file, err := raftboltdb.New(options)
	if err != nil {
		return nil, writeFailure(dir, err)
	}
	return file, nil
}

// found writes the cluster's members into an empty store. Every node does so
// alike, so they can start in any order.
func (s *storage) found(settings *raft.Config, transport raft.Transport, peers []string) error {
	var members raft.Configuration
	for _, peer := range slices.Sorted(slices.Values(peers)) {
		members.Servers = append(members.Servers, raft.Server{ID: raft.ServerID(peer), Address: raft.ServerAddress(peer)})
	}
	err := raft.BootstrapCluster(settings, s.log, s.log, s.snapshots, transport, members)
	if errors.Is(err, raft.ErrCantBootstrap) {
		return nil
	}
	return err
}

func (s *storage) Close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

func writeFailure(dir string, cause error) error {
	return fmt.Errorf("%w in %s: %w; make room on that disk or repair it, and start again: no acknowledged write is lost",
		ErrStorage, dir, cause)
}

// watchedStore stops the node when a write fails. Left to itself, Raft would only
// step down, and be elected again.
type watchedStore struct {
	logStore
	dir  string
	fail func(error)
}

func (w watchedStore) watch(err error) error {
	if err != nil {
		w.fail(writeFailure(w.dir, err))
	}
	return err
}

func (w watchedStore) StoreLog(entry *raft.Log) error { return w.watch(w.logStore.StoreLog(entry)) }

func (w watchedStore) StoreLogs(entries []*raft.Log) error {
	return w.watch(w.logStore.StoreLogs(entries))
}

func (w watchedStore) DeleteRange(first, last uint64) error {
	return w.watch(w.logStore.DeleteRange(first, last))
}

func (w watchedStore) Set(key, value []byte) error { return w.watch(w.logStore.Set(key, value)) }

// SetUint64 ends the goroutine of Raft that could not store a term, which would
// panic if told so. On starting, Raft writes back what it has read, and that is skipped.
func (w watchedStore) SetUint64(key []byte, value uint64) error {
	if stored, err := w.GetUint64(key); err == nil && stored == value {
		return nil
	}
	if w.watch(w.logStore.SetUint64(key, value)) != nil {
		runtime.Goexit()
	}
	return nil
}
