package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/vec"
)

// A Job is what waits in line: one request, served a task at a time, or the
// requests of a gang, served all at once.
type Job struct {
	Client  *Client
	Gang    string
	Members []*Request
	inline  [1]*Request // backs members while there is one
	Seq     uint64      // its age
	// Since is when it began to wait. Declared dates its latest new demand,
	// on the scale of a claim's seq.
	Since    timers.Time
	Declared uint64

	Backoff, ClaimBackoff Backoff
	Turn                  Turn
	Reclaim               Attempts
	Regrouping            timers.Timer[Job] // runs while more of its tasks may yet be reported
	Hold                  *Hold
	Claims                list.List[Claim]

	// The rest is worked out from the above.
	Waiting, Offered, Doomed int
	// Short counts the waiting tasks that a gang must have before it may run.
	Short int
	// sharesRules says that a member may have a rule for the whole gang.
	sharesRules, rulesChanged bool
	Summary
	summarized int      // the first so many members of a gang are as Summary has them
	Total      GangSize // of a gang
	Class      *Class
	byRank     heap.Place
	Touched    bool
	Timer      timers.Timer[Job]
}

// A Summary describes what a job would be offered next.
type Summary struct {
	// Wanted are the members that have tasks waiting, in no order.
	Wanted []*Request
	Size   int
	// Surplus says that it is one task more for an elastic gang that has its minimum.
	Surplus  bool
	Priority int
	deadline time.Time
	Duration time.Duration // the longest, or 0 if any is unknown
	// Uses is all its scalars, and Extra those that would count against quota.
	Uses, Extra vec.V
}

// JoinJob puts a request in its gang's job, or in one of its own.
func (st *State) JoinJob(r *Request) {
	c, name := r.Client, r.Hints.Gang
	j := c.Gangs[name]
	if j == nil {
		j = &Job{Client: c, Gang: name, Seq: st.NextSeq(), Since: st.Now}
		j.Members = j.inline[:0]
		c.FileGang(j)
		st.Requeue(j)
	}
	r.Job, j.Members = j, append(j.Members, r)
	j.Doomed += r.Doomed
}

// FileGang lets a gang's further members find its job.
func (c *Client) FileGang(j *Job) {
	if j.Gang == "" {
		return
	}
	if c.Gangs == nil {
		c.Gangs = map[string]*Job{}
	}
	c.Gangs[j.Gang] = j
}

// LeaveJob takes a request out of its job.
func (st *State) LeaveJob(r *Request) {
	j := r.Job
	j.Client.Waiting.Remove(&r.InQueue)
	j.resize(r, nil, 0)
	r.membership = membership{}
	i := slices.Index(j.Members, r)
	j.Members = slices.Delete(j.Members, i, i+1)
	j.Waiting, j.Offered, j.Doomed = j.Waiting-r.Waiting, j.Offered-r.Offered, j.Doomed-r.Doomed
	j.Short, j.rulesChanged = j.Short-r.short, true
	r.Job, r.Waiting, r.Offered, r.short = nil, 0, 0, 0
	if len(j.Members) == 0 {
		delete(j.Client.Gangs, j.Gang)
	}
	st.TouchJob(j)
	st.Dwindled(j)
}

// Renew notes that a job is about to want more than it did, or something else.
func (st *State) Renew(j *Job) {
	if j.Waiting+j.Offered == 0 {
		j.Since = st.Now
		st.Requeue(j)
	}
	j.Declared = st.NextSeq()
}

// AsGang returns the job if it is a gang, or nil.
func (j *Job) AsGang() *Job {
	if j.Gang == "" {
		return nil
	}
	return j
}

// AllOffers returns the offers of all members, oldest first.
func (j *Job) AllOffers() []*Offer {
	offers := make([]*Offer, 0, j.Offered)
	for _, r := range j.Members {
		offers = slices.AppendSeq(offers, r.Offers.All())
	}
	slices.SortFunc(offers, func(x, y *Offer) int { return cmp.Compare(x.ID.Seq, y.ID.Seq) })
	return offers
}

// Unclaimed reports whether the job has a task waiting that no claim is for.
// A gang must also be clear of its last offers, and of a group that is stopping.
func (j *Job) Unclaimed() bool {
	if j.AwaitsMembers() {
		return false
	}
	if j.Short > 0 {
		return j.Claims.Len()+j.Offered+j.Doomed == 0
	}
	return j.Waiting > j.Claims.Len() && (j.Gang == "" || j.Doomed == 0)
}

// Count returns how many tasks of a member go into the job's next offer.
func (j *Job) Count(r *Request) int {
	if j.Short == 0 {
		return 1
	}
	return r.short
}

// Summarize works out what the job would be offered next.
func (j *Job) Summarize() {
	if j.Gang == "" {
		j.Summary = summarizeOne(j.Members)
		return
	}
	if j.Short == 0 {
		j.Summary = summarizeOne([]*Request{j.growing()})
		j.Surplus, j.summarized = true, 0
		return
	}
	var s Summary
	if j.summarized > 0 {
		s = j.Summary
		s.Uses, s.Extra = slices.Clone(s.Uses), slices.Clone(s.Extra)
	}
	for _, r := range j.Members[j.summarized:] {
		r.membership.summarized = true
		if r.short > 0 {
			s.include(r)
		}
	}
	s.Size = j.Short
	j.Summary, j.summarized = s, len(j.Members)
}

// summarizeOne describes one task of the only request in a slice.
func summarizeOne(wanted []*Request) Summary {
	r := wanted[0]
	return Summary{
		Wanted: wanted, Size: 1, Priority: r.Spec.Priority, deadline: r.Hints.Deadline, Duration: r.Hints.Duration,
		Uses: r.Shape.Bundle.Scalars, Extra: r.Shape.Bundle.Unreserved,
	}
}

func (s *Summary) include(r *Request) {
	if len(s.Wanted) == 0 {
		s.Priority, s.deadline, s.Duration = r.Spec.Priority, r.Hints.Deadline, r.Hints.Duration
	}
	s.Wanted, s.Priority = append(s.Wanted, r), max(s.Priority, r.Spec.Priority)
	if CompareDeadlines(r.Hints.Deadline, s.deadline) < 0 {
		s.deadline = r.Hints.Deadline
	}
	if s.Duration == 0 || r.Hints.Duration == 0 {
		s.Duration = 0
	} else {
		s.Duration = max(s.Duration, r.Hints.Duration)
	}
	s.Uses.Add(r.Shape.Bundle.Scalars, int64(r.short))
	s.Extra.Add(r.Shape.Bundle.Unreserved, int64(r.short))
}

// CompareDeadlines puts the zero time, which is no deadline, last.
func CompareDeadlines(x, y time.Time) int {
	if x.IsZero() || y.IsZero() {
		return CompareBools(x.IsZero(), y.IsZero())
	}
	return x.Compare(y)
}

// A Precedence orders a framework's jobs: minimums before surplus, and then by priority, then deadline, then age.
type Precedence struct {
	surplus  bool
	priority int
	deadline time.Time
	seq      uint64
}

func (p *Precedence) before(o *Precedence) bool {
	if p.surplus != o.surplus {
		return o.surplus
	}
	if p.priority != o.priority {
		return p.priority > o.priority
	}
	if order := CompareDeadlines(p.deadline, o.deadline); order != 0 {
		return order < 0
	}
	return p.seq < o.seq
}

// Precedence returns the job's place among those of its framework.
func (j *Job) Precedence() Precedence { return Precedence{j.Surplus, j.Priority, j.deadline, j.Seq} }

// Precedes reports whether the job comes before another of its framework.
func (j *Job) Precedes(o *Job) bool {
	p, q := j.Precedence(), o.Precedence()
	return p.before(&q)
}

// TouchJob has a job refiled before the call ends.
func (st *State) TouchJob(j *Job) {
	j.summarized = 0
	if !j.Touched {
		j.Touched, st.Demand.Touched = true, append(st.Demand.Touched, j)
	}
}

// Attempts is what reclaim remembers of a job for which it found no plan.
type Attempts struct {
	// Sweep is the number of the unfinished sweep that has tried it.
	Sweep uint64
	// Affordable is when it will have waited long enough for the work that its plan would lose, or 0.
	Affordable timers.Time
}
