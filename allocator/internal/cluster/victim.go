package cluster

import (
	"iter"

	"github.com/tender/tender/allocator/internal/timers"
)

// A Victim is what a claim takes as one: a task or a group, an offer or a gang's offers.
type Victim struct {
	Client *Client
	Tasks  []*Task
	Offers []*Offer
	// Awaited says that it is about to end anyway, and gets no notice.
	// Volunteered says that its framework gave it up.
	Awaited, Volunteered bool
	Cause                Cause
	// Deadline is the latest that its notice may give, or never.
	Deadline timers.Time
	// Claim is set once one relies on it.
	Claim *Claim
}

// A Mark ties a record to what package reclaim has worked out about it. It is void
// unless its stamp is the present one, so that nothing need be cleared.
type Mark struct {
	Stamp uint64
	Index int
}

// Live yields the victim's tasks, but for those that have left its claim.
func (v *Victim) Live() iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for _, t := range v.Tasks {
			if (v.Claim == nil || t.Victim == v) && !yield(t) {
				return
			}
		}
	}
}

// Gone reports whether all the victim's tasks have left its claim.
func (v *Victim) Gone() bool {
	for range v.Live() {
		return false
	}
	return true
}

// Painless reports that taking it loses no work.
func (v *Victim) Painless() bool { return v.Awaited || len(v.Offers) > 0 }

// Sunk reports that it is too late to spare it.
func (v *Victim) Sunk() bool {
	for t := range v.Live() {
		return t.Killed != "" || t.Doomed()
	}
	return false
}

// Judged reports whether a victim needs a reason.
func (v *Victim) Judged() bool { return !v.Awaited && !v.Volunteered && !v.Sunk() }
