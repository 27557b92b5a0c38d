package state

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tender/tender/allocator"
)

// version is that of the entries and snapshots that this master writes.
const version = 2

var (
	// ErrVersion means that an entry or a snapshot is of a version that this master
	// does not know.
	ErrVersion = errors.New("unknown format version")
	// ErrSuperseded means that an entry was passed over, because its leader did
	// not know of the entry before it.
	ErrSuperseded = errors.New("another leader has written since")
	// ErrUpgrading means that there can be no snapshot yet, because the next entry
	// may be of version 1, and name an offer that records do not hold.
	ErrUpgrading = errors.New("the log is still of version 1")
)

// Replica is what a log comes to. The zero value is that of an empty log.
type Replica struct {
	records Records
	// version1 has replayed the log, while all of it is of that version.
	version1 *State
}

// Encode returns the records as they are stored. It refuses any that could not be
// read back, since they would stop every node.
func (r *Records) Encode() ([]byte, error) {
	r.Version = version
	data, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	return data, decodeStrictly(data, new(Records))
}

// Apply takes the next entry of the log. After any error but [ErrSuperseded], the
// replica is of no further use.
func (r *Replica) Apply(data []byte) error {
	v, err := versionOf(data)
	if err != nil {
		return err
	}
	if v == 1 {
		return r.replay(data)
	}
	var entry Records
	if err := decodeStrictly(data, &entry); err != nil {
		return err
	}
	if entry.Seq != r.records.Seq+1 || r.version1 != nil && !entry.Whole {
		return ErrSuperseded
	}
	r.version1 = nil
	r.records.merge(&entry)
	return nil
}

// State returns a new state to lead with, whose first call must be [Lead].
func (r *Replica) State(config allocator.Config) (*State, error) {
	if r.version1 == nil {
		return load(&r.records, config)
	}
	// Its first entry is whole, so that no later release need replay the old ones.
	r.version1.changeAll()
	upgraded := r.version1.Changes()
	upgraded.Seq = 0
	s, err := load(upgraded, config)
	if err != nil {
		return nil, err
	}
	s.changeAll()
	return s, nil
}

// Snapshot returns all the records. Equal records give equal bytes.
func (r *Replica) Snapshot() ([]byte, error) {
	if r.version1 != nil {
		return nil, ErrUpgrading
	}
	all := r.records
	all.Version, all.Whole = version, true
	data, err := json.Marshal(all)
	return append(data, '\n'), err
}

// Restore reads a snapshot of this or an earlier release.
func Restore(snapshot io.Reader) (*Replica, error) {
	buffered := bufio.NewReader(snapshot)
	line, err := buffered.ReadBytes('\n')
	if err != nil {
		return nil, fmt.Errorf("first line is incomplete: %w", err)
	}
	v, err := versionOf(line)
	if err != nil {
		return nil, err
	}
	r := new(Replica)
	if v == 1 {
		r.version1, err = restoreVersion1(line, buffered)
		return r, err
	}
	var all Records
	if err := decodeStrictly(line, &all); err != nil {
		return nil, err
	}
	r.records.merge(&all)
	return r, nil
}

// versionOf reads the version alone, because a newer one may give any other field
// a new shape.
func versionOf(data []byte) (int, error) {
	var head struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return 0, err
	}
	if head.Version < 1 || head.Version > version {
		return 0, fmt.Errorf("%w %d: this master reads versions 1 to %d", ErrVersion, head.Version, version)
	}
	return head.Version, nil
}

// decodeStrictly refuses an unknown field: to skip it would lose what a later
// release has stored.
func decodeStrictly[T Records | entry1 | snapshot1](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
