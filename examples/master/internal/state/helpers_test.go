package state

import (
	"bytes"
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// TestMain fixes rapid's seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	must(flag.Set("rapid.seed", "1"))
	m.Run()
}

// driver applies entries as a node does, after a trip through their stored form.
type driver struct {
	*State
	t     require.TestingT
	clock time.Time
	log   bytes.Buffer
}

func newDriver(t require.TestingT, agents int) *driver {
	s, err := New()
	require.NoError(t, err)
	d := &driver{State: s, t: t, clock: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	d.must(Entry{Lead: &Lead{Agents: agents, Resources: resources.MustParse("cpus:8;disk:1000")}})
	return d
}

func (d *driver) try(e Entry) (Outbox, error) {
	e.Time = d.clock
	data, err := e.Encode()
	require.NoError(d.t, err)
	d.log.Write(append(data, '\n'))
	e, err = DecodeEntry(data)
	require.NoError(d.t, err)
	return d.Apply(e)
}

func (d *driver) must(e Entry) Outbox {
	outbox, err := d.try(e)
	require.NoError(d.t, err)
	return outbox
}

func (d *driver) wait(period time.Duration) Outbox {
	d.clock = d.clock.Add(period)
	return d.must(Entry{})
}

func subscription(id allocator.FrameworkID, stream StreamID, failover time.Duration) Entry {
	framework := allocator.Framework{ID: id, Roles: []roles.Path{"eng"}}
	return Entry{Subscribe: &Subscribe{Framework: framework, Stream: stream, Failover: failover}}
}

// offers returns those that the framework holds.
func (d *driver) offers(id allocator.FrameworkID) []*allocator.Offer {
	events, _ := d.alloc.Outstanding(id)
	return only[*allocator.Offer](events)
}

// launch runs a task of one cpu, and has the rest offered again at once.
func launch(offer *allocator.Offer, id TaskID, runTime time.Duration) Entry {
	return Entry{Accept: &Accept{
		Framework: offer.Framework, Offers: []allocator.OfferID{offer.ID}, Refuse: allocator.For(0),
		Launches: []Launch{{Task: id, Agent: offer.Agent, Resources: resources.MustParse("cpus:1"), RunTime: runTime}},
	}}
}

func acknowledgement(id allocator.FrameworkID, s Status) Entry {
	return Entry{Acknowledge: &Acknowledge{Framework: id, Task: s.Task, UUID: s.UUID}}
}

func only[T, E any](events []E) (matches []T) {
	for _, e := range events {
		if match, ok := any(e).(T); ok {
			matches = append(matches, match)
		}
	}
	return matches
}

func snapshotOf(t require.TestingT, s *State) []byte {
	var buffer bytes.Buffer
	require.NoError(t, s.Snapshot(&buffer))
	return buffer.Bytes()
}
