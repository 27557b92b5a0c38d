// Package hold decides which waiting job has room kept for it, and where.
//
// A job that has waited long enough first gathers room under its limits, if it
// lacks any, and then on the agents where it would start soonest. Only so many holds
// may want the same agent; see pools.go.
package hold

import (
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/queue"
	"github.com/tender/tender/allocator/internal/timers"
)

// Planner grants, moves and ends holds.
type Planner struct {
	*cluster.State
	fit   *fit.Finder
	queue *queue.Queue
	pools pools
	// surveys has one for each job that has a hold on agents.
	surveys map[*cluster.Job]*survey
	// stamps counts the sets of agents that have been marked.
	stamps uint64
	// memosMade gives each memo its serial.
	memosMade uint64
	scratch   scratch
}

// scratch is memory that calls reuse.
type scratch struct {
	openings, picked []opening
	grades           []grade
	// spaces are those that holds have left.
	spaces     []*cluster.HeldSpace
	room, left ledger.Space
}

// New returns a planner for a cluster.
func New(state *cluster.State, finder *fit.Finder, waiting *queue.Queue) *Planner {
	return &Planner{State: state, fit: finder, queue: waiting, surveys: map[*cluster.Job]*survey{}}
}

// Forget drops all that the planner keeps only to save work. It changes no decision.
func (pr *Planner) Forget() {
	clear(pr.surveys)
	for c := range pr.Demand.Backlogged.All() {
		c.Backlog.Digest = cluster.Digest{}
	}
	pr.pools = pools{epoch: pr.pools.epoch + 1}
}

// Update ends the holds that no longer qualify, and moves the others to where
// their jobs would now start soonest.
func (pr *Planner) Update() {
	pr.queue.RefileJobs()
	for _, h := range slices.Clone(pr.Holds) {
		if !h.Job.Class.MayHold || !pr.qualifies(h.Job) {
			pr.EndHold(h)
		}
	}
	stale := pr.Take(cluster.StaleSites)
	for _, h := range slices.Clone(pr.Holds) {
		if !stale && h.Recheck > pr.Now {
			continue
		}
		if !pr.replan(h) {
			pr.EndHold(h)
		}
		stale = stale || pr.Settings.MaxHolds > 1 // younger holds must make way for it
	}
	pr.divide()
	pr.tidySurveys()
}

// replan reports whether there is still any place for a hold.
func (pr *Planner) replan(h *cluster.Hold) bool {
	who := pr.fit.Applicant(h.Job)
	if len(h.Spaces) == 0 || pr.shortUnder(&who) != nil {
		pr.move(h, &who, pr.limitSite(&who))
		return true
	}
	agents := pr.poolOf(h)
	found := pr.stay(h, who, agents)
	if found == nil {
		found = siteSearch{Planner: pr, who: who, agents: agents, moving: h, survey: pr.surveyOf(h.Job, agents)}.find()
	}
	if found == nil {
		return false
	}
	pr.move(h, &who, found)
	return true
}

// stay returns a site on a hold's own agents if a task there overstays, or else nil. Were
// it to move, the next agent's tasks could overstay too, and so on for ever.
func (pr *Planner) stay(h *cluster.Hold, who cluster.Applicant, pool []*cluster.Agent) *site {
	if !pr.overstayed(h.Spaces, who.Job) {
		return nil
	}
	pr.stamps++
	for _, held := range h.Spaces {
		held.Agent.Hold.Marked = pr.stamps
	}
	own := slices.DeleteFunc(slices.Clone(pool), func(ag *cluster.Agent) bool { return ag.Hold.Marked != pr.stamps })
	return siteSearch{Planner: pr, who: who, agents: own, moving: h}.find()
}

// move gives a hold another site, and wakes the work that it has ceased to keep out.
func (pr *Planner) move(h *cluster.Hold, who *cluster.Applicant, to *site) {
	same := to.until == h.Until && who.Coverage == h.Coverage && to.yielding == h.Yielding
	moreBackfill := to.until != timers.Never && (h.Until == timers.Never || to.until > h.Until)
	loosened := moreBackfill || who.Coverage != h.Coverage || to.yielding != h.Yielding
	if h.Until != timers.Never && to.until == timers.Never {
		h.Grown = pr.Now // it was not waiting in vain
	}
	h.Until, h.Recheck, h.Coverage, h.Yielding = to.until, to.recheck, who.Coverage, to.yielding
	old := h.Spaces
	h.Exchange(to.spaces)
	if keptAll := pr.reopen(h, old, loosened); !same || !keptAll || pr.makesWay(h, old) {
		pr.NoteEased() // other work may now pass it under a limit, claim its agents, or have a hold beside it
	}
	if size := pr.gathered(h); size > h.Peak {
		h.Peak, h.Grown = size, pr.Now
	}
	pr.recycle(old)
}

// reopen wakes the agents where a hold that has moved, or has loosened, may let other work in.
// It reports whether the hold still keeps all that it did.
func (pr *Planner) reopen(h *cluster.Hold, old []*cluster.HeldSpace, loosened bool) (keptAll bool) {
	keptAll = true
	for _, was := range old {
		keepsAsMuch := func(s *cluster.HeldSpace) bool { return s.Hold == h && s.Kept.Contains(&was.Kept) }
		stays := was.Hold == h || slices.ContainsFunc(was.Agent.Held, keepsAsMuch)
		keptAll = keptAll && stays
		if (loosened || !stays) && was.Agent.Free.Overlaps(&was.Kept) {
			pr.Uncover(was.Agent)
		}
	}
	for _, s := range h.Spaces {
		// Which ports it leaves to others may no longer be the ones that they refused.
		unchanged := func(was *cluster.HeldSpace) bool { return was.Agent == s.Agent && was.Kept.Equal(&s.Kept) }
		if s.Kept.HasItems() && !s.Agent.Filters.IsEmpty() && !slices.ContainsFunc(old, unchanged) {
			pr.Uncover(s.Agent)
		}
	}
	return keptAll
}

// makesWay reports whether a hold that has moved has ceased to need room that another hold could have.
// It may keep just what it did, since it does not keep what is due back in time.
func (pr *Planner) makesWay(h *cluster.Hold, old []*cluster.HeldSpace) bool {
	return pr.Settings.MaxHolds > 1 && slices.ContainsFunc(old, func(was *cluster.HeldSpace) bool {
		needsAsMuch := func(s *cluster.HeldSpace) bool { return s.Hold == h && s.Need.Contains(&was.Need) }
		return !slices.ContainsFunc(was.Agent.Held, needsAsMuch)
	})
}

// gathered returns the size of the room that a hold has so far.
func (pr *Planner) gathered(h *cluster.Hold) int64 {
	if len(h.Spaces) > 0 {
		return pr.Index.Size(h.Idle)
	}
	room := slices.Clone(h.Job.Extra)
	for n := h.Job.Client.Now.Quota.Parent; !n.IsRoot(); n = n.Parent {
		for i := range room {
			room[i] = min(room[i], n.Left(i))
		}
	}
	return pr.Index.Size(room)
}

// patience returns how long a job's hold may go without gathering more, if its start is not known.
func (pr *Planner) patience(j *cluster.Job) time.Duration {
	return cluster.Doubled(max(pr.Settings.HoldAfter, time.Second), min(j.Turn.Expired, 62))
}

// Expiry returns when a hold that has no expected end runs out.
func (pr *Planner) Expiry(h *cluster.Hold) timers.Time {
	if h.Until != timers.Never {
		return timers.Never
	}
	return h.Grown.Add(pr.patience(h.Job))
}

// NextDeadline returns when time alone will end or move a hold, or never.
func (pr *Planner) NextDeadline() timers.Time {
	next := timers.Never
	for _, h := range pr.Holds {
		next = min(next, pr.Expiry(h), h.Recheck)
	}
	return next
}

// Expire ends the holds that have gathered nothing for too long, and reports whether there were any.
func (pr *Planner) Expire() (expired bool) {
	for _, h := range slices.Clone(pr.Holds) {
		if pr.Expiry(h) > pr.Now {
			continue
		}
		h.Job.Turn.Stayed = h.Grown
		h.Job.Turn.Expired++
		pr.EndHold(h)
		expired = true
	}
	return expired
}
