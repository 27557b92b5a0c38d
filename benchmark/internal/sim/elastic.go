package sim

import (
	"math"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
)

// A pool is the work of an elastic job's run, to which each member adds while it
// is there. The work of one that leaves lives on in the others, and is lost with them.
type pool struct {
	// done is the task-seconds of the run, up to the time since.
	done  float64
	since time.Duration
	// left are the attempts of the members that have gone, by index.
	left []int
}

func (j *job) elastic() bool { return j.Min > 0 }

// accrue brings a pool up to date, as it must be before its members change.
func (r *run) accrue(now time.Duration) {
	r.pool.done += float64(float64(len(r.members)) * r.workSince(r.pool.since, now).Seconds())
	r.pool.since = now
}

// pace sets the end of an elastic run by how many members it now has.
func (s *simulation) pace(r *run) {
	if r.pause != never {
		return
	}
	j := r.job
	left := float64(float64(j.Tasks)*j.Duration.Seconds()) - j.pooled - r.pool.done
	each := min(left/float64(len(r.members)), horizon.Seconds())
	r.end = max(s.now, r.begin) + time.Duration(max(0, math.Round(each*1e6)))*time.Microsecond
	s.ends.add(r.end, r)
}

// grow adds tasks that the allocator has accepted to an elastic run.
func (s *simulation) grow(r *run, members []member) error {
	r.accrue(s.now)
	r.members = append(r.members, members...)
	s.pace(r)
	if saved := r.checkpointed(s.now); saved > 0 {
		return s.update(members, allocator.TaskUpdate{Checkpoint: zero.Add(r.begin + saved)})
	}
	return nil
}

// canSpare reports whether a run goes on without so many of its tasks.
func (r *run) canSpare(tasks int) bool {
	return r.job.elastic() && r.pause == never && len(r.members)-tasks >= r.job.Min
}

// shrink takes one task from an elastic run that can spare it.
func (s *simulation) shrink(r *run, id allocator.TaskID) error {
	r.accrue(s.now)
	i := len(r.members) - 1 // the newest are the likeliest to go
	for r.members[i].id != id {
		i--
	}
	m := r.members[i]
	r.members = slices.Delete(r.members, i, i+1)
	r.pool.left = append(r.pool.left, len(s.attempts))
	r.job.evicted = append(r.job.evicted, m.task)
	s.pace(r)
	if err := s.release(r, m, Shrunk, r.workSince(m.start, s.now), allocator.Evicted); err != nil {
		return err
	}
	return s.stopped(r.job, Shrunk)
}

// closePool keeps the work that an elastic run did up to a time, and no more.
func (s *simulation) closePool(r *run, outcome Outcome, safe time.Duration) {
	j := r.job
	for _, i := range r.pool.left {
		a := &s.attempts[i]
		a.Kept = r.workSince(a.Start, min(a.End, safe))
		j.pooled += a.Kept.Seconds()
		if a.End == s.now && a.Outcome == Shrunk && outcome == Killed { // the first kills of a whole run look like this
			a.Outcome = Killed
		}
	}
	for _, m := range r.members {
		j.pooled += r.workSince(m.start, safe).Seconds()
	}
	j.growing = nil
}
