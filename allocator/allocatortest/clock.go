package allocatortest

import (
	"slices"
	"sort"
	"time"

	"github.com/tender/tender/allocator"
)

// Rounds take no time, so a framework that declines and is at once offered the
// same again would stop the clock. After maxRounds, rounds rest for a while.
const (
	maxRounds = 100
	rest      = time.Second
)

type timer struct {
	at   time.Time
	fire func()
}

// Now returns the time on the pretend clock.
func (c *Cluster) Now() time.Time { return c.now }

// Run lets d pass, and does all that falls due up to and including its end. It
// leaps from one thing to the next, so idle time costs nothing. Run(0) does what
// is due now.
//
// Rounds follow every change at once, but after 100 at one instant the next is a
// second later. Neither Run nor a restart may be called from a function that the
// cluster calls.
func (c *Cluster) Run(d time.Duration) {
	c.t.Helper()
	c.notNegative("the time to run", d)
	c.notRunning()
	c.running = true
	defer func() { c.running = false }()

	end := c.now.Add(d)
	for {
		next := c.step(end)
		if !c.now.Before(end) {
			break
		}
		c.now = next
	}
	if !c.down {
		c.audit(c.allocator.Agents())
	}
}

func (c *Cluster) notRunning() {
	c.t.Helper()
	if c.running {
		c.failf("Run or a restart was called from inside Run")
	}
}

// After makes a call during [Cluster.Run], once d has passed and any restart is
// over. It serves as a framework's timer, or to script a test. An error fails the test.
func (c *Cluster) After(d time.Duration, call func(*allocator.Allocator) error) {
	c.t.Helper()
	c.notNegative("the time to wait", d)
	fire := func() { c.must("After", call(c.allocator)) }
	c.schedule(c.now.Add(d), func() {
		if c.restarting {
			c.postponed = append(c.postponed, fire)
		} else {
			fire()
		}
	})
}

// schedule sets a timer, behind those that are set for the same time.
func (c *Cluster) schedule(at time.Time, fire func()) {
	i := sort.Search(len(c.timers), func(i int) bool { return c.timers[i].at.After(at) })
	c.timers = slices.Insert(c.timers, i, timer{at, fire})
}

// step does all that is due now, and returns when more is, or end if that is sooner.
func (c *Cluster) step(end time.Time) time.Time {
	next := end
	if c.down {
		c.fireTimers()
	} else {
		round, ok := c.runRounds()
		if ok && round.Before(next) {
			next = round
		}
		c.auditChanges()
	}
	if len(c.timers) > 0 && c.timers[0].at.Before(next) {
		next = c.timers[0].at
	}
	return next
}

// runRounds runs rounds until nothing more happens, and returns when the next is
// due, if one is.
func (c *Cluster) runRounds() (time.Time, bool) {
	c.must("Advance", c.allocator.Advance(c.now))
	c.carryOutEvents()
	c.fireTimers()
	for range maxRounds {
		c.must("Allocate", c.allocator.Allocate(c.now))
		events := c.carryOutEvents()
		c.fireTimers()
		deadline, ok := c.allocator.NextDeadline()
		if events == 0 && (!ok || deadline.After(c.now)) {
			return deadline, ok
		}
	}
	return c.now.Add(rest), true
}

func (c *Cluster) fireTimers() {
	for len(c.timers) > 0 && !c.timers[0].at.After(c.now) {
		due := c.timers[0]
		c.timers = c.timers[1:]
		due.fire()
		c.carryOutEvents()
	}
}
