package allocator

import (
	"cmp"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/vec"
)

// A job is what waits in line: one request, served a task at a time, or the
// requests of a gang, served all at once.
type job struct {
	client  *client
	gang    string
	members []*request
	inline  [1]*request // backs members while there is one
	seq     uint64      // its age
	// since is when it began to wait. declared dates its latest new demand,
	// on the scale of a claim's seq.
	since    tick
	declared uint64

	backoff, claimBackoff backoff
	expiredHolds          int
	hold                  *hold
	claims                list.List[claim]

	// The rest is worked out from the above.
	waiting, offered, doomed int
	summary
	class           *class
	byRank, bySince heap.Place
	touched         bool
	timer           timers.Timer[job]
}

// A summary describes what a job would be offered next.
type summary struct {
	// wanted are the members that have tasks waiting, in no order.
	wanted   []*request
	size     int
	priority int
	deadline time.Time
	duration time.Duration // the longest, or 0 if any is unknown
	// uses is all its scalars, and extra those that would count against quota.
	uses, extra vec.V
}

func (a *Allocator) joinJob(r *request) {
	c, name := r.client, r.hints.gang
	j := c.gangs[name]
	if j == nil {
		j = &job{client: c, gang: name, seq: a.nextSeq(), since: a.now}
		j.members = j.inline[:0]
		c.fileGang(j)
	}
	r.job, j.members = j, append(j.members, r)
	j.doomed += r.doomed
}

func (c *client) fileGang(j *job) {
	if j.gang == "" {
		return
	}
	if c.gangs == nil {
		c.gangs = map[string]*job{}
	}
	c.gangs[j.gang] = j
}

func (a *Allocator) leaveJob(r *request) {
	j := r.job
	j.members = slices.DeleteFunc(j.members, func(m *request) bool { return m == r })
	j.waiting, j.offered, j.doomed = j.waiting-r.waiting, j.offered-r.offered, j.doomed-r.doomed
	r.job, r.waiting, r.offered = nil, 0, 0
	if len(j.members) == 0 {
		delete(j.client.gangs, j.gang)
	}
	a.touchJob(j)
}

// renew notes that a job is about to want more than it did, or something else.
func (a *Allocator) renew(j *job) {
	if j.waiting+j.offered == 0 {
		j.since = a.now
	}
	j.declared = a.nextSeq()
}

// asGang returns the job if it is a gang, or nil.
func (j *job) asGang() *job {
	if j.gang == "" {
		return nil
	}
	return j
}

// offers returns the offers of all members, oldest first.
func (j *job) offers() []*offer {
	offers := make([]*offer, 0, j.offered)
	for _, r := range j.members {
		offers = slices.AppendSeq(offers, r.offers.All())
	}
	slices.SortFunc(offers, func(x, y *offer) int { return cmp.Compare(x.id.seq, y.id.seq) })
	return offers
}

// unclaimed reports whether the job has a task waiting that no claim is for.
// A gang must also be clear of its last offers, and of a group that is stopping.
func (j *job) unclaimed() bool {
	if j.gang != "" {
		return j.waiting > 0 && j.claims.Len()+j.offered+j.doomed == 0
	}
	return j.waiting > j.claims.Len()
}

// count returns how many tasks of a member go into the job's next offer.
func (j *job) count(r *request) int {
	if j.gang == "" {
		return 1
	}
	return r.waiting
}

func (j *job) summarize() {
	if j.gang == "" {
		r := j.members[0]
		j.summary = summary{j.members, 1, r.spec.Priority, r.hints.deadline, r.hints.duration, r.shape.bundle.Scalars, r.shape.bundle.Unreserved}
		return
	}
	s := summary{size: j.waiting}
	for _, r := range j.members {
		if r.waiting > 0 {
			s.include(r)
		}
	}
	j.summary = s
}

func (s *summary) include(r *request) {
	if len(s.wanted) == 0 {
		s.priority, s.deadline, s.duration = r.spec.Priority, r.hints.deadline, r.hints.duration
	}
	s.wanted, s.priority = append(s.wanted, r), max(s.priority, r.spec.Priority)
	if compareDeadlines(r.hints.deadline, s.deadline) < 0 {
		s.deadline = r.hints.deadline
	}
	if s.duration == 0 || r.hints.duration == 0 {
		s.duration = 0
	} else {
		s.duration = max(s.duration, r.hints.duration)
	}
	s.uses.Add(r.shape.bundle.Scalars, int64(r.waiting))
	s.extra.Add(r.shape.bundle.Unreserved, int64(r.waiting))
}

// compareDeadlines puts the zero time, which is no deadline, last.
func compareDeadlines(x, y time.Time) int {
	if x.IsZero() || y.IsZero() {
		return compareBools(x.IsZero(), y.IsZero())
	}
	return x.Compare(y)
}

// precedes orders a framework's jobs: by priority, then deadline, then age.
func (j *job) precedes(o *job) bool {
	if j.priority != o.priority {
		return j.priority > o.priority
	}
	if order := compareDeadlines(j.deadline, o.deadline); order != 0 {
		return order < 0
	}
	return j.seq < o.seq
}

func (j *job) subject() Subject {
	return Subject{Role: j.client.role, Framework: j.client.framework.spec.ID, Request: slices.MinFunc(j.members, byRequestID).spec.ID}
}

// touchJob has a job refiled before the call ends.
func (a *Allocator) touchJob(j *job) {
	if !j.touched {
		j.touched, a.demand.touched = true, append(a.demand.touched, j)
	}
}

func (a *Allocator) refileJobs() {
	d := &a.demand
	for i := 0; i < len(d.touched); i++ { // refiling may touch more
		j := d.touched[i]
		a.trimClaims(j)
		d.touched[i], j.touched = nil, false
		a.refile(j)
	}
	d.touched = d.touched[:0]
}

// refile puts a job in its class if it can be served, and sets its timer for
// when time alone will change that.
func (a *Allocator) refile(j *job) {
	if j.waiting > 0 {
		j.summarize()
	}
	if !j.unclaimed() || j.backoff.until > a.now {
		if j.hold != nil {
			a.endHold(j.hold)
		}
		a.leaveClass(j)
		a.wakeJobAt(j, j.backoff.until)
		return
	}
	aged, ripe := j.since.Add(a.settings.holdAfter), a.ripeAt(j)
	a.joinClass(j, aged <= a.now, ripe <= a.now)
	a.wakeJobAt(j, aged, ripe)
}

// ripeAt returns when reclaim may act for a job.
func (a *Allocator) ripeAt(j *job) tick {
	if !a.settings.reclaim.Enabled {
		return never
	}
	return max(j.since.Add(a.settings.reclaim.Delay), j.claimBackoff.until)
}

func (a *Allocator) wakeJobAt(j *job, times ...tick) {
	next := never
	for _, t := range times {
		if t > a.now && j.waiting > 0 {
			next = min(next, t)
		}
	}
	if next != j.timer.At() {
		a.timers.jobs.Set(&j.timer, j, next, j.seq)
	}
}
