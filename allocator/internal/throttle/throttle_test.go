package throttle

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/internal/timers"
)

const second = timers.Time(time.Second)

type agent struct {
	name   string
	ticket timers.Timer[agent]
}

func zone(t *Throttle[agent], name string, agents, tainted int) *Zone[agent] {
	z := t.Zone(name)
	t.Count(z, agents, tainted)
	return z
}

func wait(t *Throttle[agent], z *Zone[agent], name string, since timers.Time) *agent {
	a := &agent{name: name}
	t.Wait(z, &a.ticket, a, since, uint64(name[0]))
	return a
}

func admit(t *Throttle[agent], now timers.Time) (names []string) {
	for a := range t.Admit(now) {
		names = append(names, a.name)
	}
	return names
}

func TestRates(t *testing.T) {
	for name, c := range map[string]struct {
		agents, tainted, otherAgents, otherTainted int
		interval                                   timers.Time
	}{
		"a healthy zone":                      {100, 54, 0, 0, 10 * second},
		"a healthy small zone":                {20, 10, 0, 0, 10 * second},
		"55% of a large zone":                 {100, 55, 0, 0, 100 * second},
		"all but one of the least large zone": {51, 50, 0, 0, 100 * second},
		"55% of a small zone":                 {20, 11, 5, 0, timers.Never},
		"all but one of 50":                   {50, 49, 5, 0, timers.Never},
		"a whole small zone, but not another": {3, 3, 5, 4, 10 * second},
		"a whole large zone, but not another": {99, 99, 1, 0, 10 * second},
		"every zone":                          {99, 99, 5, 5, timers.Never},
		"the only zone":                       {3, 3, 0, 0, timers.Never},
	} {
		t.Run(name, func(t *testing.T) {
			var th Throttle[agent]
			z := zone(&th, "z", c.agents, c.tainted)
			zone(&th, "other", c.otherAgents, c.otherTainted)
			wait(&th, z, "b", 0)
			wait(&th, z, "a", 0)
			if c.interval == timers.Never {
				assert.Empty(t, admit(&th, 1000*second))
				assert.Equal(t, timers.Never, th.Next())
				return
			}
			assert.Equal(t, []string{"a"}, admit(&th, 0))
			assert.Equal(t, c.interval, th.Next())
			assert.Empty(t, admit(&th, c.interval-1))
			assert.Equal(t, []string{"b"}, admit(&th, c.interval))
			assert.Equal(t, timers.Never, th.Next())
		})
	}
}

func TestZonesArePacedApartAndSaveNothingUp(t *testing.T) {
	var th Throttle[agent]
	west, east := zone(&th, "west", 9, 2), zone(&th, "east", 9, 3)
	wait(&th, west, "w", 0)
	wait(&th, east, "a", 2)
	wait(&th, east, "b", 1)
	th.Cancel(east, &wait(&th, east, "cancelled", 0).ticket)
	assert.Equal(t, []string{"b", "w"}, admit(&th, 500*second))
	assert.Empty(t, admit(&th, 500*second))
	assert.Equal(t, []string{"a"}, admit(&th, 510*second))
}

func TestEvictionFollowsTheHealthOfOtherZones(t *testing.T) {
	var th Throttle[agent]
	z, other := zone(&th, "z", 2, 2), zone(&th, "other", 1, 1)
	wait(&th, z, "a", 0)
	assert.Equal(t, timers.Never, th.Next())
	th.Count(other, 0, -1)
	assert.Zero(t, th.Next())
	th.Count(other, -1, 0)
	assert.Equal(t, timers.Never, th.Next())
}

func TestNoAgentIsAdmittedBeforeItsTime(t *testing.T) {
	var th Throttle[agent]
	z := zone(&th, "z", 9, 2)
	wait(&th, z, "a", 0)
	wait(&th, z, "b", 60*second)
	assert.Equal(t, []string{"a"}, admit(&th, 0))
	assert.Equal(t, 60*second, th.Next())
	assert.Empty(t, admit(&th, 30*second))
}

func TestAZoneMayVanishDuringAdmission(t *testing.T) {
	var th Throttle[agent]
	wait(&th, zone(&th, "first", 9, 1), "a", 0)
	last := zone(&th, "last", 1, 1)
	leaving := wait(&th, last, "b", 0)
	for a := range th.Admit(0) {
		require.Equal(t, "a", a.name)
		th.Cancel(last, &leaving.ticket)
		th.Count(last, -1, -1)
	}
	assert.Equal(t, timers.Never, th.Next())
}
