package sim

import (
	"strconv"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/resources"
)

// A run is one attempt of a task, or of all the tasks of a gang.
//
//	start --restore--> begin --work--> pause --save--> end
//
// Without a notice it never pauses, and ends when its work is done, unless it fails first.
type run struct {
	job                     *job
	members                 []member
	begin, pause, end, fail time.Duration
	pool                    *pool // if the job is elastic
	over                    bool
}

type member struct {
	task
	id      allocator.TaskID
	agent   resources.AgentID
	devices []allocator.Device
	start   time.Duration
}

// workSince returns how much a member that is there from one time has done by another.
func (r *run) workSince(from, to time.Duration) time.Duration {
	return max(0, min(to, r.pause)-max(from, r.begin))
}

// checkpointed returns how long the run had worked when it last saved by itself.
func (r *run) checkpointed(at time.Duration) time.Duration {
	work := r.workSince(r.begin, at)
	return work - work%r.job.CheckpointEvery
}

// place takes a job's next waiting task for an agent.
func (s *simulation) place(j *job, agent resources.AgentID, devices []allocator.Device) member {
	s.tasksStarted++
	return member{j.take(), allocator.TaskID(strconv.Itoa(s.tasksStarted)), agent, devices, s.now}
}

// start sets to work some tasks that the allocator has accepted.
func (s *simulation) start(j *job, members ...member) error {
	r := j.growing
	if r == nil {
		r = s.newRun(j, members)
	} else if err := s.grow(r, members); err != nil {
		return err
	}
	j.fate.Start = min(j.fate.Start, s.now)
	s.recount(j)
	for _, m := range members {
		s.runs[m.id] = r
	}
	if j.Save == never && j.Restore == 0 {
		return nil
	}
	update := allocator.TaskUpdate{Restore: allocator.For(j.Restore)}
	if j.Save != never {
		update.Save = allocator.For(j.Save)
	}
	return s.update(members, update)
}

func (s *simulation) newRun(j *job, members []member) *run {
	r := &run{job: j, members: members, begin: s.now, pause: never, fail: never}
	done, failures := members[0].done, members[0].failures // a gang's tasks keep in step
	if done > 0 || j.pooled > 0 {
		r.begin += j.Restore
	}
	if j.elastic() {
		r.pool, j.growing, failures = &pool{}, r, j.failures
		s.pace(r)
	} else {
		r.end = r.begin + j.Duration - done
		s.ends.add(r.end, r)
	}
	if failures < len(j.FailAfter) {
		r.fail = r.begin + j.FailAfter[failures]
		s.ends.add(r.fail, r)
	}
	s.awaitCheckpoint(r)
	return r
}

func (s *simulation) update(members []member, update allocator.TaskUpdate) error {
	for _, m := range members {
		update.ID = m.id
		if err := s.alloc.UpdateTask(update); err != nil {
			return err
		}
	}
	return nil
}

func (s *simulation) awaitCheckpoint(r *run) {
	if every := r.job.CheckpointEvery; every != never && r.pause == never {
		s.checkpoints.add(r.begin+r.checkpointed(s.now)+every, r)
	}
}

// reportCheckpoints tells the allocator of each run's latest checkpoint. One
// changes only the price of a victim, so it needs no instant of its own.
func (s *simulation) reportCheckpoints() error {
	for s.checkpoints.next() <= s.now {
		r := s.checkpoints.pop()
		if err := s.update(r.members, allocator.TaskUpdate{Checkpoint: zero.Add(r.begin + r.checkpointed(s.now))}); err != nil {
			return err
		}
		s.awaitCheckpoint(r)
	}
	return nil
}

// heed gives up a notice's victims that their runs can spare, and makes the
// others save, if they can by their deadline.
func (s *simulation) heed(n *allocator.Notice) error {
	if s.settings.Policy == scenario.Kill && n.Cause != allocator.CauseTaint && n.Cause != allocator.CauseDrain {
		return nil
	}
	// A gang must be done by the first of its tasks' deadlines.
	late, victims := map[*run]bool{}, map[*run]int{}
	for _, v := range n.Victims {
		if r := s.runs[v.Task]; r != nil {
			late[r] = late[r] || r.job.Save > v.Deadline.Sub(zero)-s.now
			victims[r]++
		}
	}
	for _, v := range n.Victims {
		switch r := s.runs[v.Task]; {
		case r == nil:
		case r.canSpare(victims[r]):
			victims[r]--
			if err := s.shrink(r, v.Task); err != nil {
				return err
			}
		case !late[r] && r.pause == never:
			r.pause, r.end = s.now, s.now+r.job.Save
			s.ends.add(r.end, r)
		}
	}
	return nil
}

// due returns how a run ends at a time, if it does. Its timer may be out of date:
// a save can outlast the work that it interrupted, and an elastic run changes pace.
func (r *run) due(now time.Duration) (Outcome, bool) {
	switch {
	case r.pause != never:
		return Saved, r.end <= now
	case r.end <= now:
		return Finished, true
	}
	return Failed, r.fail <= now
}

// releaseDue stops the runs that have finished, failed, or finished saving.
func (s *simulation) releaseDue() error {
	for s.ends.next() <= s.now {
		r := s.ends.pop()
		outcome, due := r.due(s.now)
		if !due {
			continue
		}
		if err := s.stop(r, outcome); err != nil {
			return err
		}
	}
	return nil
}

// kill stops a task that is killed or lost, and with it its run, unless that can spare it.
func (s *simulation) kill(id allocator.TaskID) error {
	r := s.runs[id]
	switch {
	case r == nil:
		return nil
	case r.canSpare(1):
		return s.shrink(r, id)
	case r.pause != never && r.end <= s.now:
		return s.stop(r, Saved)
	}
	return s.stop(r, Killed)
}

func (s *simulation) stop(r *run, outcome Outcome) error {
	j, safe := r.job, s.now // work after this time is lost
	if outcome == Killed || outcome == Failed {
		safe = r.begin + r.checkpointed(s.now)
	}
	r.over = true
	if j.elastic() {
		s.closePool(r, outcome, safe)
	}
	if outcome == Failed {
		j.failures++
	}
	for i, m := range r.members {
		kept, as := r.workSince(m.start, safe), allocator.Evicted
		j.settle(m.task, outcome, kept)
		if outcome == Finished {
			as = allocator.Finished
		} else if outcome == Failed && i == 0 { // the rest of its gang only goes down with it
			as = allocator.Failed
		}
		if err := s.release(r, m, outcome, kept, as); err != nil {
			return err
		}
	}
	return s.stopped(j, outcome)
}

// release ends a member's attempt.
func (s *simulation) release(r *run, m member, outcome Outcome, kept time.Duration, as allocator.Outcome) error {
	delete(s.runs, m.id)
	r.job.running--
	if s.removed[m.agent] {
		s.record(r, m, Lost, kept)
		return nil
	}
	s.record(r, m, outcome, kept)
	return s.alloc.ReleaseAs(m.id, as)
}

func (s *simulation) record(r *run, m member, outcome Outcome, kept time.Duration) {
	s.attempts = append(s.attempts, Attempt{
		Job: r.job.index, Task: m.number, Agent: m.agent, Devices: m.devices, Start: m.start, End: s.now, Outcome: outcome, Kept: kept,
	})
}
