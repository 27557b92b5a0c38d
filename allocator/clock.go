package allocator

import (
	"fmt"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
)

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
	if !a.state.Started {
		a.state.Origin, a.state.Started = now.Round(0).UTC(), true
	}
	at := a.state.TickOf(now)
	if at == timers.Never {
		return fmt.Errorf("%w: %v is more than 292 years after the first time given, %v", ErrLimit, now, a.state.Origin)
	}
	a.state.MoveClock(at)
	if min(a.nextTimer(), a.recoveryEnd()) <= a.state.Now {
		a.runTimers()
		a.state.Note(cluster.WorkLeft)
	}
	a.settle()
	return nil
}

func (a *Allocator) runTimers() {
	if a.recoveryEnd() <= a.state.Now {
		a.endRecovery()
	}
	a.state.EndPauses()
	a.expireLeases()
	a.state.Refusals.Expire(a.state.Now, a.state.Unfilter)
	for w := range a.state.Timers.Waits.Due(a.state.Now) {
		a.reject(w.Binding, refusal{CauseHookTimedOut, w.Hook, "no answer in time"})
	}
	for f := range a.state.Timers.Frameworks.Due(a.state.Now) {
		a.refreshFramework(f)
	}
	for j := range a.state.Timers.Jobs.Due(a.state.Now) {
		a.state.TouchJob(j)
		a.state.Note(cluster.JobChanged)
	}
	for t := range a.state.Timers.Aging.Due(a.state.Now) {
		a.state.WatchAge(t)
		a.state.Note(cluster.VictimsChanged)
	}
}

func (a *Allocator) nextTimer() timers.Time {
	t := &a.state.Timers
	return min(a.state.Offers.NextExpiry(), a.state.Refusals.Next(),
		t.Frameworks.Next(), t.Jobs.Next(), t.Retries.Next(), t.Aging.Next(), t.Waits.Next())
}

// NextDeadline returns when to call [Allocator.Allocate] again if no other call
// comes first, which may be at once. It returns false if time alone will change
// nothing, or if the allocator has never been given the time.
func (a *Allocator) NextDeadline() (time.Time, bool) {
	next := min(a.nextTimer(), a.recoveryEnd())
	if !a.recovering {
		t := &a.state.Timers
		next = min(next, a.holds.NextDeadline(), a.state.Throttle.Next(), a.state.NextHistoryReview(),
			t.Dated.Next(), t.Notices.Next(), t.Evictions.Next(), t.Claims.Next(), t.Regrouping.Next(), t.InverseOffers.Next())
		if a.state.IsStale(cluster.StaleRest) {
			next = a.state.Now
		}
	}
	if next == timers.Never || !a.state.Started {
		return time.Time{}, false
	}
	return a.state.TimeOf(max(next, a.state.Now)), true
}
