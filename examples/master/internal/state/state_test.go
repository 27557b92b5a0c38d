package state

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
)

func TestNothingIsDueWithoutWork(t *testing.T) {
	d := newDriver(t, 2)
	_, due := d.NextDeadline()
	assert.False(t, due)
}

func TestTaskEndsAtItsDeadline(t *testing.T) {
	d := newDriver(t, 1)
	d.must(subscription("f", "s", 0))
	running := only[Status](d.must(launch(d.offers("f")[0], "t", time.Second))["s"])
	require.Len(t, running, 1)
	deadline, _ := d.NextDeadline()
	assert.Equal(t, d.clock.Add(time.Second), deadline)

	assert.Empty(t, only[Status](d.wait(time.Second)["s"]), "the first status is not acknowledged")
	assert.Zero(t, d.alloc.Stats().Tasks, "but the resources are free")
	assert.Equal(t, Running, only[Status](d.must(Reconcile{Framework: "f"})["s"])[0].State)

	finished := only[Status](d.must(acknowledgement("f", running[0]))["s"])
	require.Len(t, finished, 1)
	assert.Equal(t, Finished, finished[0].State)
	d.must(acknowledgement("f", running[0]))
	assert.Equal(t, finished, d.Unacknowledged("f"), "a repeat acknowledges nothing more")
	d.must(acknowledgement("f", finished[0]))
	assert.Empty(t, d.must(Reconcile{Framework: "f"}))
}

func TestStatusIsRepeatedLessAndLessOften(t *testing.T) {
	d := newDriver(t, 1)
	d.must(subscription("f", "s", 0))
	running := only[Status](d.must(launch(d.offers("f")[0], "t", time.Second))["s"])
	repeatsWithin := func(seconds int) (times []int) {
		for second := 1; second <= seconds; second++ {
			d.clock = d.clock.Add(time.Second)
			if len(only[Status](d.must(Resend{"f", 5 * time.Second})["s"])) > 0 {
				times = append(times, second)
			}
		}
		return times
	}
	assert.Equal(t, []int{5, 15, 35}, repeatsWithin(60))
	d.must(acknowledgement("f", running[0]))
	assert.Equal(t, []int{5}, repeatsWithin(10), "the next status is old, but has only now been sent")
}

func TestRefusedAccepts(t *testing.T) {
	for name, tt := range map[string]struct {
		spoil func(call *Accept, other allocator.OfferID)
		state TaskState
	}{
		"no offer":        {func(c *Accept, _ allocator.OfferID) { c.Offers = nil }, Dropped},
		"a stale offer":   {func(c *Accept, _ allocator.OfferID) { c.Offers = append(c.Offers, allocator.OfferID{}) }, Dropped},
		"two agents":      {func(c *Accept, other allocator.OfferID) { c.Offers = append(c.Offers, other) }, Dropped},
		"an offer twice":  {func(c *Accept, _ allocator.OfferID) { c.Offers = append(c.Offers, c.Offers[0]) }, Invalid},
		"another agent":   {func(c *Accept, _ allocator.OfferID) { c.Launches[0].Agent = "agent-9" }, Invalid},
		"a task twice":    {func(c *Accept, _ allocator.OfferID) { c.Launches = append(c.Launches, c.Launches[0]) }, Invalid},
		"a pending ID":    {func(c *Accept, _ allocator.OfferID) { c.Launches[0].Task = "ended" }, Invalid},
		"a bad operation": {func(c *Accept, _ allocator.OfferID) { c.Operations = []allocator.Operation{{Kind: "melt"}} }, Invalid},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDriver(t, 2)
			d.must(subscription("f", "s", 0))
			other := d.offers("f")[1]
			d.must(launch(d.offers("f")[0], "ended", 0))
			d.wait(time.Second)
			var call Accept
			for _, offer := range d.offers("f") {
				if offer.Agent != other.Agent {
					call = launch(offer, "t", time.Hour)
				}
			}
			tt.spoil(&call, other.ID)

			outbox, err := d.try(call)
			require.ErrorIs(t, err, ErrRefused)
			statuses := only[Status](outbox["s"])
			require.Len(t, statuses, len(call.Launches))
			assert.Equal(t, tt.state, statuses[0].State)
			assert.Zero(t, d.alloc.Stats().Tasks)
			for _, offer := range d.offers("f") {
				assert.NotContains(t, call.Offers, offer.ID, "it is spent")
			}
		})
	}
}

func TestAnotherFrameworksOfferStands(t *testing.T) {
	d := newDriver(t, 1)
	d.must(subscription("f", "s", 0))
	d.must(subscription("g", "z", 0))
	offers := d.offers("f")
	call := launch(offers[0], "t", time.Hour)
	call.Framework = "g"
	_, err := d.try(call)
	require.ErrorIs(t, err, ErrRefused)
	assert.Equal(t, offers, d.offers("f"))
}

func TestFailoverTimeout(t *testing.T) {
	d := newDriver(t, 1)
	d.must(subscription("f", "old", time.Minute))
	d.must(launch(d.offers("f")[0], "t", time.Hour))
	d.must(subscription("f", "new", time.Minute))
	d.must(Disconnect{"f", "old"})
	assert.NotEmpty(t, d.offers("f"), "the end of the old stream means nothing")

	d.must(Disconnect{"f", "new"})
	assert.Empty(t, d.offers("f"))
	d.wait(time.Minute - 1)
	assert.Equal(t, 1, d.alloc.Stats().Tasks)
	d.wait(1)
	assert.Zero(t, d.alloc.Stats().Tasks)
	_, err := d.try(subscription("f", "late", time.Minute))
	assert.ErrorIs(t, err, ErrRemoved)
}

func TestNewLeader(t *testing.T) {
	d := newDriver(t, 2)
	d.must(subscription("f", "s", 0))
	d.must(launch(d.offers("f")[0], "t", time.Hour))
	before := d.alloc.Stats()

	d.clock = d.clock.Add(-time.Minute) // Its clock is behind.
	assert.Equal(t, Outbox{"s": {Closed{}}}, d.must(Lead{Agents: 1}))
	after := d.alloc.Stats()
	assert.Greater(t, after.Epoch, before.Epoch)
	assert.Zero(t, after.Offers)
	assert.Equal(t, 2, after.Agents, "no agent is removed")

	d.wait(electionGrace)
	assert.Len(t, only[Status](d.must(subscription("f", "z", 0))["z"]), 1, "the framework had time to return")
}

func TestRestartWithoutStateRepeatsNoOfferID(t *testing.T) {
	first := newDriver(t, 1)
	first.must(subscription("f", "s", 0))

	second := &driver{t: t, clock: first.clock.Add(time.Millisecond), replica: new(Replica)}
	second.elect(Lead{Agents: 1, Resources: first.offers("f")[0].Resources})
	second.must(subscription("f", "s", 0))
	assert.NotEqual(t, first.offers("f")[0].ID, second.offers("f")[0].ID)
}

func TestDeclineSkipsStaleAndRepeatedOffers(t *testing.T) {
	d := newDriver(t, 1)
	d.must(subscription("f", "s", 0))
	id := d.offers("f")[0].ID
	d.must(Decline{Framework: "f", Offers: []allocator.OfferID{{}, id, id}})
	assert.Empty(t, d.offers("f"))
}
