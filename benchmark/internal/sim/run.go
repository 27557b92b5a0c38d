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
// Without a notice it never pauses, and ends when its work is done.
type run struct {
	job                      *job
	members                  []member
	start, begin, pause, end time.Duration
	over                     bool
}

type member struct {
	task
	id    allocator.TaskID
	agent resources.AgentID
}

// work returns how much the run has done by a time.
func (r *run) work(at time.Duration) time.Duration { return max(0, min(at, r.pause)-r.begin) }

// checkpointed returns how much of that it has saved by itself.
func (r *run) checkpointed(at time.Duration) time.Duration {
	return r.work(at) - r.work(at)%r.job.CheckpointEvery
}

// place takes a job's next waiting task for an agent.
func (s *simulation) place(j *job, agent resources.AgentID) member {
	s.tasksStarted++
	return member{j.take(), allocator.TaskID(strconv.Itoa(s.tasksStarted)), agent}
}

// start begins a run of tasks that the allocator has accepted.
func (s *simulation) start(j *job, members ...member) error {
	r := &run{job: j, members: members, start: s.now, begin: s.now, pause: never}
	done := members[0].done // a gang's tasks keep in step
	if done > 0 {
		r.begin += j.Restore
	}
	r.end = r.begin + j.Duration - done
	j.fate.Start = min(j.fate.Start, s.now)
	s.recount(j)
	s.ends.add(r.end, r)
	s.awaitCheckpoint(r)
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
	return s.update(r, update)
}

func (s *simulation) update(r *run, update allocator.TaskUpdate) error {
	for _, m := range r.members {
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
		if err := s.update(r, allocator.TaskUpdate{Checkpoint: zero.Add(r.begin + r.checkpointed(s.now))}); err != nil {
			return err
		}
		s.awaitCheckpoint(r)
	}
	return nil
}

// heed makes a notice's victims save, if they can by their deadline.
func (s *simulation) heed(n *allocator.Notice) {
	if s.settings.Policy == scenario.Kill && n.Cause != allocator.CauseTaint && n.Cause != allocator.CauseDrain {
		return
	}
	// A gang must be done by the first of its tasks' deadlines.
	late := map[*run]bool{}
	for _, v := range n.Victims {
		if r := s.runs[v.Task]; r != nil && r.job.Save > v.Deadline.Sub(zero)-s.now {
			late[r] = true
		}
	}
	for _, v := range n.Victims {
		if r := s.runs[v.Task]; r != nil && !late[r] && r.job.Save != never && r.pause == never {
			r.pause, r.end = s.now, s.now+r.job.Save
			s.ends.add(r.end, r)
		}
	}
}

// releaseDue stops the runs that have finished, or finished saving.
func (s *simulation) releaseDue() error {
	for s.ends.next() <= s.now {
		r := s.ends.pop()
		outcome := Saved
		if r.pause == never {
			outcome = Finished
		}
		if r.end > s.now { // a save has outlasted the work that it interrupted
			continue
		}
		if err := s.stop(r, outcome); err != nil {
			return err
		}
	}
	return nil
}

// kill stops the run of a task that is killed or lost, unless it has stopped already.
func (s *simulation) kill(id allocator.TaskID) error {
	r := s.runs[id]
	switch {
	case r == nil:
		return nil
	case r.pause != never && r.end <= s.now:
		return s.stop(r, Saved)
	}
	return s.stop(r, Killed)
}

func (s *simulation) stop(r *run, outcome Outcome) error {
	j, kept, release := r.job, r.work(s.now), allocator.Evicted
	switch outcome {
	case Finished:
		release = allocator.Finished
	case Killed:
		kept = r.checkpointed(s.now)
	}
	r.over = true
	for _, m := range r.members {
		delete(s.runs, m.id)
		j.running--
		if outcome == Finished {
			j.finished++
		} else {
			j.evicted = append(j.evicted, task{m.number, m.done + kept})
		}
		if s.removed[m.agent] {
			s.record(r, m, Lost, kept)
			continue
		}
		s.record(r, m, outcome, kept)
		if err := s.alloc.ReleaseAs(m.id, release); err != nil {
			return err
		}
	}
	return s.stopped(j, outcome)
}

func (s *simulation) record(r *run, m member, outcome Outcome, kept time.Duration) {
	s.attempts = append(s.attempts, Attempt{
		Job: r.job.index, Task: m.number, Agent: m.agent, Start: r.start, End: s.now, Outcome: outcome, Kept: kept,
	})
}
