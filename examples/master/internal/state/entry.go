package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tender/tender/allocator"
)

// version is that of the entries and snapshots that this master writes.
const version = 1

// ErrVersion means that an entry or a snapshot is of a version that this master
// does not know.
var ErrVersion = errors.New("unknown format version")

// Entry is one record of the log: the leader's time, and at most one call. An
// entry without a call only moves the clock.
type Entry struct {
	Time time.Time `json:"time"`

	Lead        *Lead                 `json:"lead,omitempty"`
	SetRoles    *allocator.RoleUpdate `json:"set_roles,omitempty"`
	Subscribe   *Subscribe            `json:"subscribe,omitempty"`
	Disconnect  *Disconnect           `json:"disconnect,omitempty"`
	Teardown    *Teardown             `json:"teardown,omitempty"`
	Suppress    *FrameworkRoles       `json:"suppress,omitempty"`
	Revive      *FrameworkRoles       `json:"revive,omitempty"`
	Accept      *Accept               `json:"accept,omitempty"`
	Decline     *allocator.Decline    `json:"decline,omitempty"`
	Kill        *Kill                 `json:"kill,omitempty"`
	Acknowledge *Acknowledge          `json:"acknowledge,omitempty"`
}

func (s *State) call(e Entry) error {
	switch {
	case e.Lead != nil:
		return s.lead(*e.Lead)
	case e.SetRoles != nil:
		_, err := s.alloc.SetRoles(*e.SetRoles)
		return err
	case e.Subscribe != nil:
		return s.subscribe(*e.Subscribe)
	case e.Disconnect != nil:
		s.disconnect(*e.Disconnect)
	case e.Teardown != nil:
		return s.teardown(e.Teardown.Framework)
	case e.Suppress != nil:
		return s.alloc.Suppress(e.Suppress.Framework, e.Suppress.Roles...)
	case e.Revive != nil:
		return s.alloc.Revive(e.Revive.Framework, e.Revive.Roles...)
	case e.Accept != nil:
		return s.accept(*e.Accept)
	case e.Decline != nil:
		return s.decline(*e.Decline)
	case e.Kill != nil:
		return s.kill(*e.Kill)
	case e.Acknowledge != nil:
		return s.acknowledge(*e.Acknowledge)
	}
	return nil
}

type storedEntry struct {
	Version int `json:"version"`
	Entry
}

// Encode returns the entry as it is stored. It refuses one that could not be
// read back, since that would stop every node.
func (e Entry) Encode() ([]byte, error) {
	data, err := json.Marshal(storedEntry{version, e})
	if err == nil {
		_, err = DecodeEntry(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", allocator.ErrInvalid, err)
	}
	return data, nil
}

// DecodeEntry reads what [Entry.Encode] wrote.
func DecodeEntry(data []byte) (Entry, error) {
	var stored storedEntry
	err := decodeVersioned(data, &stored)
	return stored.Entry, err
}

// decodeVersioned reads the version first, because a newer one may give any
// other field a new shape. An unknown field is an error: to skip it would leave
// this node with another state than the node that wrote it.
func decodeVersioned[T storedEntry | snapshotHeader](data []byte, into *T) error {
	var head struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	if head.Version != version {
		return fmt.Errorf("%w %d: this master reads version %d", ErrVersion, head.Version, version)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
