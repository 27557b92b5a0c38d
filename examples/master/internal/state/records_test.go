package state

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
	"github.com/tender/tender/sorter"
)

// otherDecisions stands for a later release.
var otherDecisions = allocator.Config{Sorter: sorter.Random(), Lease: allocator.For(time.Second), Lend: true}

// TestRecordsHoldAllThatLasts checks after each call of a random history that a
// leader that decides otherwise would take over the same cluster.
func TestRecordsHoldAllThatLasts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := newDriver(t, 2)
		for range rapid.IntRange(1, 60).Draw(t, "steps") {
			if rapid.IntRange(0, 9).Draw(t, "elect") == 0 {
				d.replica = restored(t, d.replica)
				d.elect(Lead{})
			}
			d.clock = d.clock.Add(rapid.SampledFrom([]time.Duration{0, 0, time.Second, 20 * time.Second}).Draw(t, "pause"))
			_, _ = d.try(drawCall(t, d))
			require.Equal(t, d.alloc.Stats().Tasks+disconnected(d.State), d.timers.Len())

			next, err := d.replica.State(otherDecisions)
			require.NoError(t, err)
			require.Equal(t, summary(d.State), summary(next))
			require.Equal(t, d.Counters().TasksLaunched, next.Counters().TasksLaunched)
		}
	})
}

func restored(t require.TestingT, r *Replica) *Replica {
	snapshot, err := r.Snapshot()
	require.NoError(t, err)
	r, err = Restore(bytes.NewReader(snapshot))
	require.NoError(t, err)
	return r
}

func disconnected(s *State) (n int) {
	for _, f := range s.frameworks {
		if !f.Expires.IsZero() {
			n++
		}
	}
	return n
}

func drawCall(t *rapid.T, d *driver) Call {
	id := rapid.SampledFrom([]allocator.FrameworkID{"f", "g", "h"}).Draw(t, "framework")
	task := rapid.SampledFrom([]TaskID{"a", "b", "c"}).Draw(t, "task")
	stream := StreamID(id) + rapid.SampledFrom([]StreamID{"1", "2"}).Draw(t, "stream")
	period := rapid.SampledFrom([]time.Duration{0, 10 * time.Second, time.Hour}).Draw(t, "period")
	var choices []Call
	for _, offer := range d.offers(id) {
		reserve := launch(offer, task, period)
		reserve.Operations = []allocator.Operation{{Kind: allocator.Reserve, Resources: resources.MustParse("disk(eng dynamic):10")}}
		decline := Decline{Framework: id, Offers: []allocator.OfferID{offer.ID}, Refuse: allocator.For(period)}
		choices = append(choices, launch(offer, task, period), reserve, decline)
	}
	for _, status := range d.Unacknowledged(id) {
		choices = append(choices, acknowledgement(id, status))
	}
	return rapid.SampledFrom(append(choices,
		subscription(id, stream, period),
		Kill{id, task},
		Suppress{Framework: id},
		Revive{Framework: id},
		Disconnect{id, stream},
		SetRoles{Roles: []roles.Config{{Path: "eng", Limit: resources.MustParseLimits("cpus:3")}}},
		SetRoles{},
		Teardown{id},
	)).Draw(t, "call")
}

func TestOffersAndDeclinesAreNotLogged(t *testing.T) {
	d := newDriver(t, 1)
	d.must(subscription("f", "s", 0))
	entries := len(d.log)
	d.must(Decline{Framework: "f", Offers: []allocator.OfferID{d.offers("f")[0].ID}})
	d.wait(time.Minute)
	assert.NotEmpty(t, d.offers("f"))
	assert.Len(t, d.log, entries)
}

func TestReplacedLeaderCannotWrite(t *testing.T) {
	d := newDriver(t, 1)
	old := d.State
	d.elect(Lead{})
	_, err := old.Apply(d.clock, subscription("f", "s", 0))
	require.NoError(t, err)
	entry, err := old.Changes().Encode()
	require.NoError(t, err)
	require.ErrorIs(t, d.replica.Apply(entry), ErrSuperseded)
	assert.Empty(t, d.replica.records.Frameworks)
}
