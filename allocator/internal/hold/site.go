package hold

import (
	"iter"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/vec"
)

// A site is where a job would start soonest.
type site struct {
	spaces []*cluster.HeldSpace
	// until is when the job is expected to start there, and recheck when time alone may change the choice.
	until, recheck timers.Time
	yielding       bool
}

// horizon is how far off a known start must be for an unknown one to be worth a try.
const horizon = 24 * time.Hour

// A siteSearch finds a site among some agents.
type siteSearch struct {
	*Planner
	who    cluster.Applicant
	agents []*cluster.Agent
	// survey, unless nil, is of the same agents.
	survey *survey
	// moving is the hold that is being sited again, or nil.
	moving *cluster.Hold
	// alone ignores the other holds.
	alone bool
	// wary takes the tasks that sat through the job's last hold to stay for ever.
	wary bool

	// shunned says that being wary has ruled an agent out.
	shunned bool

	needs fit.Needs
	// reserving says that the job may use reservations, so that its quota depends on the agent.
	reserving bool
	// memos says that it keeps and uses the survey's memos.
	memos bool
	// unknown is the time that stands in for a start that is not known, in comparing sites.
	unknown timers.Time
	recheck timers.Time
}

// findSite returns a site for a new hold, or nil.
func (pr *Planner) findSite(who cluster.Applicant, agents []*cluster.Agent) *site {
	return siteSearch{Planner: pr, who: who, agents: agents}.find()
}

// surveySite is findSite among agents that all suit the job. Its hold will carry on the survey.
func (pr *Planner) surveySite(who cluster.Applicant, agents []*cluster.Agent) *site {
	found := siteSearch{Planner: pr, who: who, agents: agents, survey: pr.surveyOf(who.Job, agents)}.find()
	if found == nil {
		delete(pr.surveys, who.Job)
	}
	return found
}

// find returns nil if the job would not fit the agents even if they were empty.
func (s siteSearch) find() *site {
	s.wary = true
	found := s.run()
	if found == nil && s.survey != nil && s.who.Job.Turn.Expired == 0 && !s.shunned {
		s.survey = nil // it may have passed over an agent that it would shun
		found = s.run()
	}
	if found != nil || s.who.Job.Turn.Expired == 0 && !s.shunned {
		return found
	}
	s.wary = false
	return s.run()
}

func (s *siteSearch) run() *site {
	j := s.who.Job
	s.needs, s.unknown, s.recheck = fit.NeedsOf(j), timers.Never, timers.Never
	s.reserving = j.Client.HasReservations()
	s.memos = s.keepsMemos()
	if s.wary {
		s.unknown = s.Now.Add(horizon)
	}
	var found *site
	if len(j.Wanted) > 1 || fit.Intricate(j) || j.Size > 1 && len(j.Wanted[0].Neighbors) > 0 {
		found = s.arrange()
	} else {
		found = s.pickOpenings()
	}
	if found == nil || s.reserving && s.passesCeiling(found) {
		return nil
	}
	found.recheck = s.recheck
	if found.until <= s.Now {
		found.until = timers.Never // it has room, so what it waits for is not known
		found.yielding = s.yields(&s.who)
	}
	if found.until != timers.Never && s.overstayed(found.spaces, j) {
		found.until = timers.Never
	}
	s.keep(found)
	return found
}

// passesCeiling reports whether a site needs more unreserved resources than quota will ever allow.
func (s *siteSearch) passesCeiling(found *site) bool {
	var sum vec.V
	for _, held := range found.spaces {
		sum.Add(held.Need.Loose, 1)
	}
	return !s.withinCeiling(sum)
}

func (s *siteSearch) withinCeiling(unreserved vec.V) bool {
	for i, amount := range unreserved {
		if amount > s.Ledger.Now.Roles.Ceiling(s.who.Client.Now.Quota, i) {
			return false
		}
	}
	return true
}

// affords reports false if a task would take more unreserved resources from some room than quota will ever allow.
func (s *siteSearch) affords(room *ledger.Space, ag *cluster.Agent, r *cluster.Request) bool {
	if !s.reserving {
		return true
	}
	b := s.fit.Carve(room, ag, r)
	return b == nil || s.withinCeiling(b.Unreserved)
}

// overstayed reports whether any task overstays on the agents of some spaces.
func (pr *Planner) overstayed(spaces []*cluster.HeldSpace, j *cluster.Job) bool {
	since := pr.backfilledSince(j)
	return slices.ContainsFunc(spaces, func(held *cluster.HeldSpace) bool { return pr.LateSince(held.Agent, since) })
}

// overstays reports whether a task that was let in ahead of a job has outlived its hint.
// Backfill then stops, since such tasks could put off the job's start for ever.
func (pr *Planner) overstays(t *cluster.Task, j *cluster.Job) bool {
	return t.Duration > 0 && t.Binding == nil && t.Started.Add(t.Duration) <= pr.Now && t.Started > pr.backfilledSince(j)
}

// backfilledSince returns the time after which a task that started was let in ahead of a job.
func (pr *Planner) backfilledSince(j *cluster.Job) timers.Time {
	return j.Turn.Since.Add(pr.Settings.HoldAfter)
}

// yields reports whether fair order is to decide between a job that has room and its equals.
func (pr *Planner) yields(who *cluster.Applicant) bool {
	return pr.Settings.HalfLife > 0 || who.Client.Now.Share.Held.Covers(who.Job.Uses)
}

// returns is [cluster.State.Returns] that notes when the search must be made again.
func (s *siteSearch) returns(ag *cluster.Agent) []cluster.Return {
	s.recheck = min(s.recheck, s.TimelineUntil(ag))
	return s.Returns(ag)
}

// admits reports whether the present member may use an agent, space aside.
func (s *siteSearch) admits(ag *cluster.Agent, who *cluster.Applicant) bool {
	if s.fit.Check(ag, who, nil).Blocks() || !ag.Filters.IsEmpty() && ag.Filters.Blocks(&who.Client.Filters, who.Request.Spec.Resources) != nil {
		return false
	}
	if !s.affords(&ag.Total.Space, ag, who.Request) {
		return false
	}
	if s.wary && s.despairsOf(ag) {
		return false
	}
	if ag.Restrictions.Draining() {
		s.recheck = min(s.recheck, s.ClosesAt(ag, who.Duration))
	}
	return true
}

// despairsOf reports whether a task on an agent has been overdue for much of the job's wait.
// It is always about to end, and so would keep the hold there for ever.
func (s *siteSearch) despairsOf(ag *cluster.Agent) bool {
	from := s.despairsFrom(ag, s.who.Job.Turn.Since)
	if from > s.Now {
		s.recheck = min(s.recheck, from)
		return false
	}
	s.shunned = true
	return true
}

// despairsFrom returns from when a job that has waited since some time despairs of an agent, or never.
func (pr *Planner) despairsFrom(ag *cluster.Agent, since timers.Time) timers.Time {
	const holdAfters, least = 10, 10 * time.Minute
	overdue := pr.Overdue(ag)
	if overdue == timers.Never {
		return timers.Never
	}
	return max(overdue, since).Add(max(least, holdAfters*min(pr.Settings.HoldAfter, horizon)))
}

// candidates yields, oldest first, the agents whose outlook passes a test, and perhaps others.
func (s *siteSearch) candidates(passes func(*outlook) bool) iter.Seq[*cluster.Agent] {
	if s.survey == nil {
		return slices.Values(s.agents)
	}
	return s.survey.promising(func(o *outlook) bool { return s.mayHasten(o) || passes(o) })
}

// noteStart follows the finding of a known start, which will come within the horizon.
func (s *siteSearch) noteStart(at timers.Time) {
	if at > s.unknown {
		s.recheck = min(s.recheck, at-timers.Time(horizon))
	}
}

// dueBy returns, in scratch memory, some room with all that is due back on an agent by a time.
func (s *siteSearch) dueBy(ag *cluster.Agent, base *ledger.Space, t timers.Time) *ledger.Space {
	room, items := &s.scratch.room, s.needs.Items(ag)
	room.Set(base)
	for _, r := range s.Returns(ag) {
		if r.At > t {
			break
		}
		fit.Widen(room, &r.Bundle.Space, items)
	}
	return room
}

// inTheEnd returns, possibly in scratch memory, what an agent will have free at some unknown time.
func (s *siteSearch) inTheEnd(ag *cluster.Agent) *ledger.Space {
	turn := s.who.Job.Turn
	if !s.wary || turn.Expired == 0 {
		return &ag.Total.Space
	}
	room := &s.scratch.room
	room.Set(&ag.Total.Space)
	for t := range ag.Tasks.All() {
		if t.Started <= turn.Stayed && s.ExpectedEnd(t) > s.unknown {
			room.Sub(&t.Bundle.Space)
		}
	}
	return room
}

// contested reports whether the search must mind another hold on an agent.
func (s *siteSearch) contested(ag *cluster.Agent) bool {
	return !s.alone && len(ag.Held) > 0 && (len(ag.Held) > 1 || ag.Held[0].Hold != s.moving)
}

// beside returns, possibly in scratch memory, some room on an agent less what other holds need there.
func (s *siteSearch) beside(ag *cluster.Agent, room *ledger.Space) *ledger.Space {
	if !s.contested(ag) {
		return room
	}
	left := &s.scratch.left
	left.Set(room)
	for _, other := range ag.Held {
		// Younger holds make way. If each made way for the other, they could move for ever.
		if own := s.moving; own == nil || slices.Index(s.Holds, other.Hold) < slices.Index(s.Holds, own) {
			left.Sub(&other.Need)
		}
	}
	return left
}

// shortfall returns the size of what an agent lacks for some amounts, n times over and more besides.
// Only the resources of those amounts count, since which others a vector spans is an accident.
func (pr *Planner) shortfall(ag *cluster.Agent, each vec.V, n int, besides vec.V) int64 {
	var buffer [8]int64
	lacking := buffer[:0]
	for i, amount := range each {
		if amount > 0 {
			amount = max(0, int64(n)*amount+besides.At(i)-ag.FreeScalars.At(i))
		}
		lacking = append(lacking, amount)
	}
	return pr.Index.Size(lacking)
}
