package allocator

import (
	"fmt"
	"time"

	"github.com/tender/tender/allocator/internal/timers"
)

// deadlines holds the timers, but for those of leases, filters, holds and the
// throttle, whose owners keep them.
type deadlines struct {
	// Advance runs these.
	frameworks timers.Queue[framework] // backoff ends
	jobs       timers.Queue[job]       // backoff ends, or it has waited long enough
	aging      timers.Queue[task]      // it reaches the minimum run time, or is nearly done
	waits      timers.Queue[wait]

	// A round runs these, since it may find that they are no longer needed.
	dated     timers.Queue[task] // it outlives its duration hint
	notices   timers.Queue[notice]
	evictions timers.Queue[agent]
	claims    timers.Queue[claim]
	inquiries timers.Queue[agent]
}

// Advance moves the clock, which ends the leases, filters and waits that are
// due. It decides nothing. A time earlier than the clock's is ignored, and
// calls made before the first time is given count as made at that time.
func (a *Allocator) Advance(now time.Time) error {
	if a.inHook {
		return ErrInHook
	}
	if now.IsZero() {
		return fmt.Errorf("%w: the time is not set", ErrInvalid)
	}
	if !a.started {
		a.origin, a.started = now.Round(0).UTC(), true
	}
	at := a.tickOf(now)
	if at == never {
		return fmt.Errorf("%w: %v is more than 292 years after the first time given, %v", ErrLimit, now, a.origin)
	}
	a.now = max(a.now, at)
	if min(a.nextTimer(), a.recoveryEnd()) <= a.now {
		a.runTimers()
		a.news.again = true
	}
	a.settle()
	return nil
}

func (a *Allocator) runTimers() {
	if a.recoveryEnd() <= a.now {
		a.endRecovery()
	}
	a.expireLeases()
	a.refusals.Expire(a.now, a.reopen)
	for w := range a.timers.waits.Due(a.now) {
		a.reject(w.binding, refusal{CauseHookTimedOut, w.hook, "no answer in time"})
	}
	for f := range a.timers.frameworks.Due(a.now) {
		a.refreshFramework(f)
	}
	for j := range a.timers.jobs.Due(a.now) {
		a.touchJob(j)
	}
	for t := range a.timers.aging.Due(a.now) {
		a.watchAge(t)
		a.news.changed = true
	}
}

func (a *Allocator) nextTimer() tick {
	t := &a.timers
	return min(a.offers.nextExpiry(), a.refusals.Next(),
		t.frameworks.Next(), t.jobs.Next(), t.aging.Next(), t.waits.Next())
}

// NextDeadline returns when to call [Allocator.Allocate] again if no other call
// comes first, which may be at once. It returns false if time alone will change
// nothing, or if the allocator has never been given the time.
func (a *Allocator) NextDeadline() (time.Time, bool) {
	next := min(a.nextTimer(), a.recoveryEnd())
	if !a.recovering {
		t := &a.timers
		next = min(next, a.nextHoldExpiry(), a.throttle.Next(),
			t.dated.Next(), t.notices.Next(), t.evictions.Next(), t.claims.Next(), t.inquiries.Next())
		if a.news.again {
			next = a.now
		}
	}
	if next == never || !a.started {
		return time.Time{}, false
	}
	return a.timeOf(max(next, a.now)), true
}

// tickOf saturates, some 292 years either side of the origin.
func (a *Allocator) tickOf(t time.Time) tick { return tick(t.Round(0).Sub(a.origin)) }

// timeOf returns the zero time for never, and before the clock is first set.
func (a *Allocator) timeOf(t tick) time.Time {
	if t == never || !a.started {
		return time.Time{}
	}
	return a.origin.Add(time.Duration(t))
}

// backoff is a pause that doubles with each failure in a row.
type backoff struct {
	until    tick
	failures int
}

func (a *Allocator) backOff(b *backoff) {
	b.until = a.now.Add(doubled(a.settings.backoff, b.failures))
	b.failures = min(b.failures+1, maxDoublings)
}
