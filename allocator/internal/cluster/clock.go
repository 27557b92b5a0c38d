package cluster

import (
	"time"

	"github.com/tender/tender/allocator/internal/timers"
)

// Deadlines holds the timers, but for those of leases, filters, holds and the
// throttle, whose owners keep them.
type Deadlines struct {
	// Advance runs these.
	Frameworks timers.Queue[Framework] // backoff ends
	Jobs       timers.Queue[Job]       // backoff ends, or it has waited long enough
	Retries    timers.Queue[Request]   // the replacement of a failed task is due
	Aging      timers.Queue[Task]      // it reaches the minimum run time, or is nearly done
	Waits      timers.Queue[Wait]

	// A round runs these, since it may find that they are no longer needed.
	Dated         timers.Queue[Task] // it outlives its duration hint
	Notices       timers.Queue[Notice]
	Evictions     timers.Queue[Agent]
	Claims        timers.Queue[Claim]
	Regrouping    timers.Queue[Job] // a gang has waited long enough for late agents
	InverseOffers timers.Queue[Agent]
}

// TickOf saturates, some 292 years either side of the origin.
func (st *State) TickOf(t time.Time) timers.Time { return timers.Time(t.Round(0).Sub(st.Origin)) }

// TimeOf returns the zero time for never, and before the clock is first set.
func (st *State) TimeOf(t timers.Time) time.Time {
	if t == timers.Never || !st.Started {
		return time.Time{}
	}
	return st.Origin.Add(time.Duration(t))
}

// Backoff is a pause that doubles with each failure in a row.
type Backoff struct {
	Until    timers.Time
	Failures int
}

// BackOff starts a pause, and doubles the next.
func (st *State) BackOff(b *Backoff) {
	b.Until = st.Now.Add(Doubled(st.Settings.Backoff, b.Failures))
	b.Failures = min(b.Failures+1, MaxDoublings)
}
