package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc64"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"
)

// checkDirectory refuses a directory that has lost something. Raft would start
// without it, or panic.
func checkDirectory(config Config) error {
	dir := config.Dir
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("open %s: %w", dir, err)
	}
	log, badLog := inspectLog(dir)
	switch {
	case errors.Is(badLog, bbolterrors.ErrTimeout):
		return fmt.Errorf("%s is in use by another master", dir)
	case errors.Is(badLog, fs.ErrPermission):
		return badLog
	}
	latest, badSnapshot := inspectSnapshots(dir)
	if badLog == nil && log.term < latest.Term {
		badLog = errors.New("is older than the snapshot")
	}
	switch {
	case badSnapshot != nil && badLog == nil && log.first == 1:
		return fmt.Errorf("%w; the log is complete, so remove that snapshot's folder and start again", badSnapshot)
	case badSnapshot != nil:
		return damaged(config, badSnapshot, startEmpty)
	case badLog != nil && latest.Index > 0 && config.FromSnapshot:
		config.Log.Warn("going on from the snapshot, without what was written after it", "log", badLog)
		return replaceLog(dir, latest.Term)
	case badLog != nil && latest.Index > 0:
		return damaged(config, fmt.Errorf("%s %w", filepath.Join(dir, logName), badLog), startFromSnapshot)
	case badLog != nil:
		return damaged(config, fmt.Errorf("%s %w", filepath.Join(dir, logName), badLog), startEmpty)
	case log.first > latest.Index+1:
		cause := fmt.Errorf("%s lacks the snapshot of the entries before %d", filepath.Join(dir, snapshotsName), log.first)
		return damaged(config, cause, startEmpty)
	}
	return nil
}

// stateNames are what a node must be rid of to start afresh. The rest of its directory
// must stay, since the secret may be there.
const stateNames = logName + " and " + snapshotsName

// The last resorts of a node without peers.
const (
	startEmpty        = "move " + stateNames + " out of it to start with nothing"
	startFromSnapshot = "start once with -from-snapshot to give up what was written after the snapshot"
)

func damaged(config Config, cause error, lastResort string) error {
	if len(config.Peers) > 1 {
		return fmt.Errorf("%w; while the other nodes run, move %s out of %s and start again, and they will send this one the state",
			cause, stateNames, config.Dir)
	}
	return fmt.Errorf("%w; restore %s from a backup, or %s", cause, config.Dir, lastResort)
}

// logExtent is zero for a node that has never run.
type logExtent struct{ first, term uint64 }

// inspectLog reads the whole log. Its error completes a sentence about the file.
func inspectLog(dir string) (extent logExtent, err error) {
	path := filepath.Join(dir, logName)
	file, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// The folder of snapshots is made after the log.
		if _, err := os.Stat(filepath.Join(dir, snapshotsName)); err == nil {
			return extent, errors.New("is missing")
		}
		return extent, nil
	case err != nil:
		return extent, err
	case file.Size() == 0:
		return extent, errors.New("is empty")
	}
	// Bolt maps the file to memory, and trusts what it finds there.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("is damaged: %v", p)
		}
	}()
	if err := checkSize(path, file.Size()); err != nil {
		return extent, err
	}
	if extent, err = readLog(path); err != nil {
		return extent, fmt.Errorf("is damaged: %w", err)
	}
	return extent, nil
}

func checkSize(path string, size int64) error {
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: lockTimeout})
	if err != nil {
		return fmt.Errorf("is truncated or damaged: %w", err)
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error {
		if size < tx.Size() {
			return fmt.Errorf("is truncated: it has %d bytes of %d", size, tx.Size())
		}
		return nil
	})
}

func readLog(path string) (extent logExtent, err error) {
	options := &bbolt.Options{ReadOnly: true, PreLoadFreelist: true, Timeout: lockTimeout}
	store, err := raftboltdb.New(raftboltdb.Options{Path: path, BoltOptions: options})
	if err != nil {
		return extent, err
	}
	defer store.Close()
	first, badFirst := store.FirstIndex()
	last, badLast := store.LastIndex()
	term, badTerm := store.GetUint64([]byte(termKey))
	if errors.Is(badTerm, raftboltdb.ErrKeyNotFound) {
		badTerm = nil
	}
	if err := errors.Join(badFirst, badLast, badTerm); err != nil {
		return extent, err
	}
	// A node that was sent a snapshot may keep older entries, with a gap after them.
	extent = logExtent{first: last + 1, term: term}
	for ; extent.first > max(first, 1); extent.first-- {
		err := store.GetLog(extent.first-1, new(raft.Log))
		if errors.Is(err, raft.ErrLogNotFound) {
			break
		} else if err != nil {
			return extent, fmt.Errorf("entry %d: %w", extent.first-1, err)
		}
	}
	if last == 0 {
		extent.first = 0
	}
	return extent, nil
}

// inspectSnapshots checks the finished snapshots, and returns the latest, or zero.
func inspectSnapshots(dir string) (latest raft.SnapshotMeta, err error) {
	folders, err := os.ReadDir(filepath.Join(dir, snapshotsName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return latest, err
	}
	for _, folder := range folders {
		if !folder.IsDir() || strings.HasSuffix(folder.Name(), ".tmp") {
			continue
		}
		meta, err := inspectSnapshot(filepath.Join(dir, snapshotsName, folder.Name()))
		if err != nil {
			return latest, err
		}
		if meta.Index > latest.Index {
			latest = meta
		}
	}
	return latest, nil
}

func inspectSnapshot(folder string) (raft.SnapshotMeta, error) {
	var meta struct {
		raft.SnapshotMeta
		CRC []byte
	}
	metaPath, statePath := filepath.Join(folder, "meta.json"), filepath.Join(folder, "state.bin")
	data, err := os.ReadFile(metaPath)
	if err != nil {
		return meta.SnapshotMeta, err
	}
	if err := json.Unmarshal(data, &meta); err != nil {
		return meta.SnapshotMeta, fmt.Errorf("%s is truncated or damaged: %w", metaPath, err)
	}
	if data, err = os.ReadFile(statePath); err != nil {
		return meta.SnapshotMeta, err
	}
	sum := crc64.New(crc64.MakeTable(crc64.ECMA))
	sum.Write(data)
	if !slices.Equal(sum.Sum(nil), meta.CRC) {
		return meta.SnapshotMeta, fmt.Errorf("%s is truncated or damaged: its checksum is wrong", statePath)
	}
	return meta.SnapshotMeta, nil
}

// replaceLog sets the log aside, and starts one that follows a snapshot of that term.
func replaceLog(dir string, term uint64) error {
	path := filepath.Join(dir, logName)
	if err := os.Rename(path, path+".damaged"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := openLog(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.SetUint64([]byte(termKey), term), file.Close())
}
