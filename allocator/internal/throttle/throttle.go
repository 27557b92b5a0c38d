// Package throttle paces eviction for taints, zone by zone. The more of a zone
// is tainted, the likelier it is that the fault lies with whoever taints.
package throttle

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/timers"
)

const (
	normalInterval   = 10 * time.Second
	slowInterval     = 100 * time.Second
	unhealthyPercent = 55
	smallZone        = 50
)

// Throttle holds the zones of agents of type A. The zero value is ready for use.
type Throttle[A any] struct {
	zones   map[string]*Zone[A]
	queued  map[string]*Zone[A]   // those that may have agents waiting
	spreads map[string]*spread[A] // by the taint's text
	healthy int                   // zones with an agent that is not tainted
}

// Zone is the agents that share a value of the zone attribute.
type Zone[A any] struct {
	// Last is when an agent was last admitted, or [timers.Never].
	Last timers.Time

	name            string
	agents, tainted int
	waiting         timers.Queue[A]
}

// Zone returns the zone of that name. It lasts until its count of agents falls to zero.
func (t *Throttle[A]) Zone(name string) *Zone[A] {
	z := t.zones[name]
	if z == nil {
		if t.zones == nil {
			t.zones, t.queued = map[string]*Zone[A]{}, map[string]*Zone[A]{}
			t.spreads = map[string]*spread[A]{}
		}
		z = &Zone[A]{name: name, Last: timers.Never}
		t.zones[name] = z
	}
	return z
}

// Count changes the numbers of a zone's agents, and of those that are tainted.
func (t *Throttle[A]) Count(z *Zone[A], agents, tainted int) {
	if z.tainted < z.agents {
		t.healthy--
	}
	z.agents += agents
	z.tainted += tainted
	if z.tainted < z.agents {
		t.healthy++
	}
	if z.agents == 0 {
		delete(t.zones, z.name)
		delete(t.queued, z.name)
	}
}

// interval returns the time between admissions, and false if there are none.
func (t *Throttle[A]) interval(z *Zone[A]) (time.Duration, bool) {
	switch {
	case z.tainted == z.agents:
		return normalInterval, t.healthy > 0
	case z.tainted*100 >= z.agents*unhealthyPercent:
		return slowInterval, z.agents > smallZone
	}
	return normalInterval, true
}

// Wait queues an agent that has had tasks to evict since some time.
func (t *Throttle[A]) Wait(z *Zone[A], ticket *timers.Timer[A], agent *A, since timers.Time, tie uint64) {
	z.waiting.Set(ticket, agent, since, tie)
	t.queued[z.name] = z
}

// Cancel takes an agent out of the queue, if it is in.
func (t *Throttle[A]) Cancel(z *Zone[A], ticket *timers.Timer[A]) {
	if z.waiting.Stop(ticket); z.waiting.Len() == 0 {
		delete(t.queued, z.name)
	}
}

func (t *Throttle[A]) next(z *Zone[A]) timers.Time {
	interval, moving := t.interval(z)
	switch {
	case !moving || z.waiting.Len() == 0:
		return timers.Never
	case z.Last == timers.Never:
		return z.waiting.Next()
	}
	return max(z.Last.Add(interval), z.waiting.Next())
}

// Next returns when the next agent can be admitted.
func (t *Throttle[A]) Next() timers.Time {
	next := timers.Never
	for _, z := range t.queued {
		next = min(next, t.next(z))
	}
	return next
}

// Admit yields the agents whose turn has come, at most one a zone.
func (t *Throttle[A]) Admit(now timers.Time) iter.Seq[*A] {
	return func(yield func(*A) bool) {
		if t.Next() > now {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(t.queued)) {
			if z := t.queued[name]; z != nil && t.next(z) <= now && !yield(z.admit(now)) {
				return
			}
		}
	}
}

func (z *Zone[A]) admit(now timers.Time) *A {
	z.Last = now
	for agent := range z.waiting.Due(now) {
		return agent
	}
	panic("throttle: an agent is waiting since a time to come")
}
