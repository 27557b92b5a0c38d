package state

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

// A log of version 1 holds calls, not their outcomes, and an accept names its
// offers by ID. To read one is to make every decision again as its writer did.

// config1 gives the decisions of the release that wrote version 1.
var config1 = allocator.Config{AgentsInIDOrder: true, CountClosedAgents: true, UncountedSharedVolumes: true}

// entry1 is the leader's time, and at most one call.
type entry1 struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`

	Lead        *Lead        `json:"lead"`
	SetRoles    *SetRoles    `json:"set_roles"`
	Subscribe   *Subscribe   `json:"subscribe"`
	Disconnect  *Disconnect  `json:"disconnect"`
	Teardown    *Teardown    `json:"teardown"`
	Suppress    *Suppress    `json:"suppress"`
	Revive      *Revive      `json:"revive"`
	Accept      *accept1     `json:"accept"`
	Decline     *Decline     `json:"decline"`
	Kill        *Kill        `json:"kill"`
	Acknowledge *Acknowledge `json:"acknowledge"`
}

func (e *entry1) call() Call {
	switch {
	case e.Lead != nil:
		return e.Lead
	case e.SetRoles != nil:
		return e.SetRoles
	case e.Subscribe != nil:
		return e.Subscribe
	case e.Disconnect != nil:
		return e.Disconnect
	case e.Teardown != nil:
		return e.Teardown
	case e.Suppress != nil:
		return e.Suppress
	case e.Revive != nil:
		return e.Revive
	case e.Accept != nil:
		return e.Accept
	case e.Decline != nil:
		return e.Decline
	case e.Kill != nil:
		return e.Kill
	case e.Acknowledge != nil:
		return e.Acknowledge
	}
	return Tick{}
}

func (r *Replica) replay(data []byte) error {
	var entry entry1
	if err := decodeStrictly(data, &entry); err != nil {
		return err
	}
	if r.records.Seq > 0 {
		return errors.New("an entry of version 1 follows one of version 2: upgrade the node that wrote it")
	}
	if r.version1 == nil {
		alloc, err := allocator.New(config1)
		if err != nil {
			return err
		}
		r.version1 = newState(alloc)
	}
	_, _ = r.version1.Apply(entry.Time, entry.call()) // Calls that failed were logged too.
	return nil
}

// accept1 is an accept from when a volume with another mode or container path
// was another volume, and so not on offer.
type accept1 struct{ Accept }

func (call accept1) apply(s *State) error {
	var onOffer, needed []string
	for _, id := range call.Offers {
		if offer, held := s.heldOffer(call.Framework, id); held {
			onOffer = append(onOffer, volumesIn(offer.Resources)...)
		}
	}
	for i, op := range call.Operations {
		if op.Kind == allocator.CreateVolume {
			call.Operations[i].Resources = renameRepeats(op.Resources, onOffer, fmt.Sprint(call.Offers, i))
			onOffer = append(onOffer, volumesIn(op.Resources)...)
		} else {
			needed = append(needed, volumesIn(op.Resources)...)
		}
	}
	for _, l := range call.Launches {
		needed = append(needed, volumesIn(l.Resources)...)
	}
	f, known := s.frameworks[call.Framework]
	for _, volume := range needed {
		if known && !slices.Contains(onOffer, volume) {
			return s.refuse(f, call.Accept, Invalid, fmt.Errorf("%s is not on offer", volume))
		}
	}
	return call.Accept.apply(s)
}

// renameRepeats lets a shared volume that exists be made again, as version 1 did. The
// disk that this lost becomes a volume of its own, whose name is drawn from the seed.
func renameRepeats(made resources.Resources, existing []string, seed string) resources.Resources {
	items := slices.Collect(made.All())
	for i, item := range items {
		if volume, _ := item.Volume(); item.Shared() && slices.Contains(existing, item.String()) {
			volume.ID = fmt.Sprintf("lost-%x", uuidOf(seed+volume.ID))
			items[i] = item.WithVolume(volume)
		}
	}
	renamed, err := resources.New(items...)
	must(err)
	return renamed
}

func volumesIn(r resources.Resources) (volumes []string) {
	for item := range r.All() {
		if _, ok := item.Volume(); ok {
			volumes = append(volumes, item.String())
		}
	}
	return volumes
}

// snapshot1 is the first line of a snapshot, and the allocator's own is the rest.
type snapshot1 struct {
	Version    int                                  `json:"version"`
	Time       time.Time                            `json:"time"`
	Frameworks map[allocator.FrameworkID]*framework `json:"frameworks"`
	Removed    []allocator.FrameworkID              `json:"removed"`
}

func restoreVersion1(line []byte, rest io.Reader) (*State, error) {
	var header snapshot1
	if err := decodeStrictly(line, &header); err != nil {
		return nil, err
	}
	alloc, err := allocator.Restore(rest, config1)
	if err != nil {
		return nil, err
	}
	s := newState(alloc)
	s.now, s.removed = header.Time, header.Removed
	for id, f := range header.Frameworks {
		if err := s.restoreFramework1(id, f); err != nil {
			return nil, fmt.Errorf("the first line and the allocator disagree: %w", err)
		}
	}
	return s, nil
}

// restoreFramework1 refuses what the allocator does not know, on which a later
// entry would panic.
func (s *State) restoreFramework1(id allocator.FrameworkID, f *framework) error {
	info, err := s.alloc.Framework(id)
	if err != nil {
		return err
	}
	if f == nil || f.ID != id || f.Tasks == nil {
		return fmt.Errorf("framework %q is malformed", id)
	}
	s.frameworks[id], f.description = f, info.Framework
	if f.Stream == "" {
		s.timers.ReplaceOrInsert(f.expiry())
	}
	for taskID, t := range f.Tasks {
		if t == nil || t.ID != taskID {
			return fmt.Errorf("task %q is malformed", GlobalID(id, taskID))
		}
		if !t.running() {
			continue
		}
		if _, err := s.alloc.Task(GlobalID(id, taskID)); err != nil {
			return err
		}
		s.timers.ReplaceOrInsert(f.finish(t))
	}
	return nil
}
