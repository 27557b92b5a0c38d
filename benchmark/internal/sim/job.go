package sim

import (
	"cmp"
	"errors"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/resources"
)

type job struct {
	*scenario.Job
	index int // its place in the order of submission
	fate  Fate

	submitted bool
	queued    bool   // as the length of the queue has it
	unstarted int    // the number of the first task that has never started
	evicted   []task // wait again, ahead of the unstarted
	running   int
	finished  int
	failures  int
	abandoned int // tasks that failed, and had no retry left

	// An elastic job has one run at a time, and the task-seconds that earlier ones kept.
	growing *run
	pooled  float64
}

// A task is one of a job's, with the work that it has safely done.
type task struct {
	number   int
	done     time.Duration
	failures int
}

func (j *job) framework() allocator.FrameworkID { return allocator.FrameworkID(j.Path) }

func (j *job) cancelled() bool { return j.fate.Cancel != never }

// closed reports whether a job wants no more tasks. A gang cannot go on without one that it has abandoned.
func (j *job) closed() bool {
	return j.cancelled() || j.finished+j.abandoned >= j.Tasks || j.abandoned > 0 && j.Gang
}

func (j *job) waiting() int {
	if j.closed() {
		return 0
	}
	return len(j.evicted) + j.Tasks - j.unstarted
}

// together returns how many of its tasks must start at once.
func (j *job) together() int {
	if j.Gang {
		return cmp.Or(j.Min, j.Tasks)
	}
	return 1
}

// take removes the next waiting task.
func (j *job) take() (t task) {
	j.running++
	if len(j.evicted) > 0 {
		t, j.evicted = j.evicted[0], j.evicted[1:]
		return t
	}
	j.unstarted++
	return task{number: j.unstarted - 1}
}

// settle counts a task that has stopped, or has it wait again.
func (j *job) settle(t task, outcome Outcome, kept time.Duration) {
	switch {
	case outcome == Finished && j.elastic():
		j.finished = j.Tasks
		return
	case outcome == Finished:
		j.finished++
		return
	case outcome == Failed && j.Retry.Max > 0 && j.failures > j.Retry.Max:
		j.abandoned++
		return
	case outcome == Failed:
		t.failures++
	}
	if !j.elastic() {
		t.done += kept
	}
	j.evicted = append(j.evicted, t)
}

func (s *simulation) submitJobs() error {
	for ; s.nextJob < len(s.jobs) && s.jobs[s.nextJob].Submit <= s.now; s.nextJob++ {
		j := &s.jobs[s.nextJob]
		if j.cancelled() {
			continue
		}
		j.submitted = true
		s.open++
		s.recount(j)
		if err := s.frameworks.submit(j); err != nil {
			return err
		}
	}
	return nil
}

// recount notes whether a job has tasks waiting, in the length of the queue.
func (s *simulation) recount(j *job) {
	queued := j.waiting() > 0
	if queued == j.queued {
		return
	}
	j.queued = queued
	length := Queue{At: s.now}
	if last := len(s.queue) - 1; last >= 0 {
		length.Jobs = s.queue[last].Jobs
		if s.queue[last].At == s.now {
			s.queue = s.queue[:last]
		}
	}
	if queued {
		length.Jobs++
	} else {
		length.Jobs--
	}
	s.queue = append(s.queue, length)
}

// stopped settles a job's account after some of its tasks have stopped.
func (s *simulation) stopped(j *job, outcome Outcome) error {
	s.recount(j)
	if j.running+j.waiting() == 0 {
		s.open--
	}
	if j.finished == j.Tasks {
		j.fate.Finish = s.now
		if s.onFinish != nil {
			s.onFinish()
		}
	}
	switch {
	case j.cancelled():
		return nil
	case j.closed():
		j.fate.Closed = s.now
		return s.frameworks.withdraw(j)
	case outcome != Finished:
		return s.frameworks.requeue(j)
	}
	return nil
}

func (s *simulation) cancel(j *job) error {
	if j.closed() {
		return nil
	}
	j.fate.Cancel, j.fate.Closed = s.now, s.now
	if !j.submitted {
		return nil
	}
	s.recount(j)
	if j.running == 0 {
		s.open--
	}
	return s.frameworks.withdraw(j)
}

func (s *simulation) applyEvents() error {
	events := s.scenario.Events
	for ; s.nextEvent < len(events) && events[s.nextEvent].At <= s.now; s.nextEvent++ {
		// An agent that has been removed, or a taint that is not there, needs nothing more.
		if err := s.apply(events[s.nextEvent]); err != nil && !errors.Is(err, allocator.ErrNotFound) {
			return err
		}
	}
	return nil
}

func (s *simulation) apply(e scenario.Event) (err error) {
	switch e.Kind {
	case scenario.Cancel:
		return s.cancel(s.byID[e.Job])
	case scenario.Remove:
		return s.remove(e.Agent)
	case scenario.Drain:
		_, err = s.alloc.Drain([]resources.AgentID{e.Agent}, zero.Add(e.DrainBy))
		return err
	case scenario.Taint:
		err = s.alloc.Taint(e.Agent, e.Taint)
	case scenario.Untaint:
		err = s.alloc.Untaint(e.Agent, e.Taint.Key)
	}
	if err != nil {
		return err
	}
	return s.frameworks.retainted(e)
}

func (s *simulation) remove(agent resources.AgentID) error {
	if err := s.alloc.RemoveAgent(agent); err != nil {
		return err
	}
	s.removed[agent] = true
	_, err := s.answerEvents()
	return err
}
