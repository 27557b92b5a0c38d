package hold

import (
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
)

// Expiry returns when a hold that has no expected end runs out.
func (pr *Planner) Expiry(h *cluster.Hold) timers.Time {
	if h.Until != timers.Never {
		return timers.Never
	}
	return h.Grown.Add(cluster.Doubled(max(pr.Settings.HoldAfter, time.Second), min(h.Job.ExpiredHolds, 62)))
}

func (pr *Planner) NextHoldExpiry() timers.Time {
	next := timers.Never
	for _, h := range pr.Holds {
		next = min(next, pr.Expiry(h))
	}
	return next
}

// ExpireHolds reports whether any hold ran out.
func (pr *Planner) ExpireHolds() (expired bool) {
	for pr.NextHoldExpiry() <= pr.Now {
		h := pr.Holds[slices.IndexFunc(pr.Holds, func(h *cluster.Hold) bool { return pr.Expiry(h) <= pr.Now })]
		h.Job.ExpiredHolds++
		pr.EndHold(h)
		expired = true
	}
	return expired
}

// PlanHolds ends the holds that no longer qualify, and moves the others to
// where their jobs would now start soonest.
func (pr *Planner) PlanHolds() {
	pr.queue.RefileJobs()
	for i := 0; i < len(pr.Holds); {
		if h := pr.Holds[i]; i < pr.Settings.MaxHolds && h.Job.Class.MayHold && pr.mayHold(h.Job) && (!pr.IsStale(cluster.StaleSites) || pr.replan(h)) {
			i++
		} else {
			pr.EndHold(h)
		}
	}
	pr.Take(cluster.StaleSites)
}

// replan reports whether there is still any place for a hold.
func (pr *Planner) replan(h *cluster.Hold) bool {
	old, who := h.Detach(), pr.fit.Applicant(h.Job)
	site := pr.findSite(who)
	same := site.until == h.Until && who.Coverage == h.Coverage && site.yielding == h.Yielding
	if h.Until != timers.Never {
		h.Grown = pr.Now // it was not waiting in vain
	}
	h.Until, h.Coverage, h.Yielding = site.until, who.Coverage, site.yielding
	h.Attach(site.spaces)
	pr.reopenRefused(site.spaces, old)
	for _, was := range old {
		if !same || !slices.ContainsFunc(was.Agent.Held, func(s *cluster.HeldSpace) bool { return s.Hold == h && s.Kept.Contains(&was.Kept) }) {
			pr.Reopen(was.Agent)
		}
	}
	if size := pr.Index.Size(h.Idle); size > h.Peak {
		h.Peak, h.Grown = size, pr.Now
	}
	return site.found
}
