package state

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/allocator"
)

// TestRestoredNodeAgrees holds a node that is restored now and then against one
// that never is, over a random history.
func TestRestoredNodeAgrees(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steady, restored := newDriver(t, 2), newDriver(t, 2)
		for range rapid.IntRange(1, 60).Draw(t, "steps") {
			if rapid.IntRange(0, 4).Draw(t, "restore") == 0 {
				var err error
				restored.State, err = Restore(bytes.NewReader(snapshotOf(t, restored.State)))
				require.NoError(t, err)
			}
			steady.clock = steady.clock.Add(rapid.SampledFrom([]time.Duration{0, 0, time.Second, 20 * time.Second}).Draw(t, "pause"))
			restored.clock = steady.clock
			entry := drawEntry(t, steady)
			require.Equal(t, outcome(t, steady, entry), outcome(t, restored, entry))
			require.Equal(t, steady.alloc.Stats().Tasks+disconnected(steady.State), steady.timers.Len())
		}
		require.Equal(t, snapshotOf(t, steady.State), snapshotOf(t, restored.State))
	})
}

func outcome(t *rapid.T, d *driver, entry Entry) string {
	outbox, failure := d.try(entry)
	data, err := json.Marshal([]any{outbox, failure == nil})
	require.NoError(t, err)
	return string(data)
}

func disconnected(s *State) (n int) {
	for _, f := range s.frameworks {
		if f.Stream == "" {
			n++
		}
	}
	return n
}

func drawEntry(t *rapid.T, d *driver) Entry {
	id := rapid.SampledFrom([]allocator.FrameworkID{"f", "g", "h"}).Draw(t, "framework")
	task := rapid.SampledFrom([]TaskID{"a", "b", "c"}).Draw(t, "task")
	stream := StreamID(id) + rapid.SampledFrom([]StreamID{"1", "2"}).Draw(t, "stream")
	period := rapid.SampledFrom([]time.Duration{0, 10 * time.Second, time.Hour}).Draw(t, "period")
	var choices []Entry
	for _, offer := range d.offers(id) {
		decline := &allocator.Decline{Framework: id, Offers: []allocator.OfferID{offer.ID}, Refuse: allocator.For(period)}
		choices = append(choices, launch(offer, task, period), Entry{Decline: decline})
	}
	for _, status := range d.Unacknowledged(id) {
		choices = append(choices, acknowledgement(id, status))
	}
	return rapid.SampledFrom(append(choices,
		subscription(id, stream, period),
		Entry{Kill: &Kill{id, task}},
		Entry{Suppress: &FrameworkRoles{Framework: id}},
		Entry{Revive: &FrameworkRoles{Framework: id}},
		Entry{Disconnect: &Disconnect{id, stream}},
		Entry{Lead: &Lead{}},
		Entry{Teardown: &Teardown{id}},
	)).Draw(t, "entry")
}
