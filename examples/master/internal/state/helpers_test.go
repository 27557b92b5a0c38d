package state

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// TestMain fixes rapid's seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	must(flag.Set("rapid.seed", "1"))
	m.Run()
}

// driver makes calls as a leader does, and logs their changes to a replica.
type driver struct {
	*State
	t       require.TestingT
	config  allocator.Config
	clock   time.Time
	replica *Replica
	log     [][]byte
}

func newDriver(t require.TestingT, agents int) *driver {
	d := &driver{t: t, clock: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), replica: new(Replica)}
	d.elect(Lead{Agents: agents, Resources: resources.MustParse("cpus:8;disk:1000")})
	return d
}

// elect replaces the leader with one that has only the records.
func (d *driver) elect(lead Lead) {
	var err error
	d.State, err = d.replica.State(d.config)
	require.NoError(d.t, err)
	d.must(lead)
}

func (d *driver) try(call Call) (Outbox, error) {
	outbox, failure := d.Apply(d.clock, call)
	if changes := d.Changes(); changes != nil {
		entry, err := changes.Encode()
		require.NoError(d.t, err)
		require.NoError(d.t, d.replica.Apply(entry))
		d.log = append(d.log, entry)
	}
	return outbox, failure
}

func (d *driver) must(call Call) Outbox {
	outbox, err := d.try(call)
	require.NoError(d.t, err)
	return outbox
}

func (d *driver) wait(period time.Duration) Outbox {
	d.clock = d.clock.Add(period)
	return d.must(Tick{})
}

func subscription(id allocator.FrameworkID, stream StreamID, failover time.Duration) Subscribe {
	framework := allocator.Framework{ID: id, Roles: []roles.Path{"eng"}}
	return Subscribe{Framework: framework, Stream: stream, Failover: failover}
}

// offers returns those that the framework holds.
func (d *driver) offers(id allocator.FrameworkID) []*allocator.Offer {
	events, _ := d.alloc.Outstanding(id)
	return only[*allocator.Offer](events)
}

// launch runs a task of one cpu, and has the rest offered again at once.
func launch(offer *allocator.Offer, id TaskID, runTime time.Duration) Accept {
	return Accept{
		Framework: offer.Framework, Offers: []allocator.OfferID{offer.ID}, Refuse: allocator.For(0),
		Launches: []Launch{{Task: id, Agent: offer.Agent, Resources: resources.MustParse("cpus:1"), RunTime: runTime}},
	}
}

func acknowledgement(id allocator.FrameworkID, s Status) Acknowledge {
	return Acknowledge{Framework: id, Task: s.Task, UUID: s.UUID}
}

func only[T, E any](events []E) (matches []T) {
	for _, e := range events {
		if match, ok := any(e).(T); ok {
			matches = append(matches, match)
		}
	}
	return matches
}

// summary says in words all that must outlive a leader.
func summary(s *State) (lines []string) {
	for _, id := range s.alloc.Agents() {
		info, _ := s.alloc.Agent(id)
		lines = append(lines, fmt.Sprintf("agent %s has %s", id, info.Agent.Resources))
		for _, taskID := range info.Tasks {
			t, _ := s.alloc.Task(taskID)
			lines = append(lines, fmt.Sprintf("task %s in %s uses %s", taskID, t.Role, t.Resources))
		}
	}
	for _, c := range s.alloc.RoleConfigs() {
		lines = append(lines, fmt.Sprintf("role %s weighs %v, from %s to %s", c.Path, c.Weight, c.Guarantee, c.Limit))
	}
	for _, id := range slices.Sorted(maps.Keys(s.frameworks)) {
		lines = append(lines, "framework "+string(id))
		for _, status := range s.Unacknowledged(id) {
			lines = append(lines, fmt.Sprintf("status %s is %s as %x", status.Task, status.State, status.UUID))
		}
	}
	for _, j := range inOrder(s.jobs) {
		lines = append(lines, fmt.Sprintf("job %s is %s with %v after %d failures", j.Spec.ID, j.status().State, j.Ranks, j.Failures))
	}
	for _, id := range slices.Sorted(maps.Keys(s.machines)) {
		info, _ := s.alloc.Agent(id)
		orders, _ := s.Orders(protocol.Report{Agent: info.Agent, Instance: s.machines[id].Instance, Start: s.machines[id].Start})
		lines = append(lines, fmt.Sprintf("machine %s has %v, %v, %v and %v", id, s.machines[id].Silent, info.Taints, info.DrainBy.IsZero(), orders))
	}
	return append(lines, fmt.Sprint("removed ", s.removed))
}

// Unacknowledged returns the statuses that wait for the framework's acknowledgement.
func (s *State) Unacknowledged(id allocator.FrameworkID) (waiting []Status) {
	if f, ok := s.frameworks[id]; ok {
		for _, t := range f.unacknowledged() {
			waiting = append(waiting, t.Pending[0])
		}
	}
	return waiting
}
