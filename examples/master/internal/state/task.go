package state

import (
	"strings"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/resources"
)

// TaskID names a task among those of its framework, as in Mesos. It holds no slash.
type TaskID string

// GlobalID returns the allocator's name for a task, which must be unique across frameworks.
func GlobalID(f allocator.FrameworkID, t TaskID) allocator.TaskID {
	return allocator.TaskID(string(f) + "/" + string(t))
}

// find returns a nil task if there is no such one.
func (s *State) find(id allocator.TaskID) (*framework, *task) {
	slash := strings.LastIndexByte(string(id), '/')
	f, ok := s.frameworks[allocator.FrameworkID(id[:max(slash, 0)])]
	if !ok {
		return nil, nil
	}
	return f, f.Tasks[TaskID(id[slash+1:])]
}

// A task is kept until its last status is acknowledged. It holds resources only
// while it runs.
type task struct {
	ID      TaskID              `json:"id"`
	Agent   resources.AgentID   `json:"agent"`
	Request allocator.RequestID `json:"request,omitempty"`
	// RunTime is how long it runs on a simulated agent.
	RunTime time.Duration `json:"run_time,omitempty"`
	// Ends is when a simulated task finishes, or a real one is killed, or zero.
	Ends time.Time `json:"ends,omitzero"`
	// Pending are its unacknowledged statuses. Only the first has been sent.
	Pending []Status `json:"pending,omitempty"`

	// A real agent runs its Program or, if it is the Rank of a Job, the job's.
	Program protocol.Program `json:"program,omitzero"`
	Job     protocol.JobID   `json:"job,omitempty"`
	Rank    int              `json:"rank,omitempty"`
	Process *process         `json:"process,omitempty"`

	// The first of Pending was last sent at this time, and has been repeated this often.
	sent    time.Time
	repeats int
}

func (t *task) running() bool { return !t.Ends.IsZero() || t.Process != nil }

// An ending is how a task ended: for its framework, for its request, and in words.
type ending struct {
	state   TaskState
	outcome allocator.Outcome
	message string
}

var (
	finished = ending{state: Finished, outcome: allocator.Finished}
	lost     = ending{Lost, allocator.OutcomeLost, "its agent was removed or has started again"}
)

func killed(evicted bool) ending {
	if evicted {
		return ending{Killed, allocator.Evicted, "evicted"}
	}
	return ending{state: Killed, outcome: allocator.Finished}
}

// Kill stops a task: with SIGTERM and after a while SIGKILL, if it is a real one.
// If it is under notice, its request wants a task again.
type Kill struct {
	Framework allocator.FrameworkID `json:"framework"`
	Task      TaskID                `json:"task"`
}

func (call Kill) apply(s *State) error {
	f, err := s.framework(call.Framework)
	if err != nil {
		return err
	}
	t, known := f.Tasks[call.Task]
	if !known {
		s.send(f, s.reconciled(f, call.Task))
		return nil
	}
	info, _ := s.alloc.Task(GlobalID(f.ID, t.ID))
	switch evicted := info.State != allocator.TaskRunning; {
	case t.Process != nil:
		s.stopProcess(f, t, evicted)
	case t.running():
		s.end(f, t, killed(evicted))
	}
	return nil
}

// start carries out a launch. All that a simulated agent does is to set a timer.
func (s *State) start(f *framework, t *task, launch *allocator.Launch) {
	t.Agent, t.Request = launch.Agent, launch.Request
	if _, isReal := s.machines[t.Agent]; isReal {
		s.startProcess(f, t)
		return
	}
	s.setEnd(f, t, s.now.Add(t.RunTime))
	s.report(f, t, ending{state: Running})
}

// warn passes a notice on to a real task. A simulated one heeds none. SIGTERM cannot
// be taken back, so the deadline stands even if the notice or its leader goes.
func (s *State) warn(victim allocator.Victim) {
	if f, t := s.find(victim.Task); t != nil && t.Process != nil {
		s.signal(f, t, protocol.Stop, true)
		s.killBy(f, t, victim.Deadline)
	}
}

// evict carries out the allocator's kill.
func (s *State) evict(id allocator.TaskID) {
	switch f, t := s.find(id); {
	case t == nil || !t.running():
	case t.Process != nil:
		s.signal(f, t, protocol.Kill, true)
	default:
		s.end(f, t, killed(true))
	}
}

// expire acts on a task's timer.
func (s *State) expire(f *framework, t *task) {
	if t.Process == nil {
		s.end(f, t, finished)
		return
	}
	s.setEnd(f, t, time.Time{})
	s.signal(f, t, protocol.Kill, t.Process.Evicted)
}

func (s *State) setEnd(f *framework, t *task, at time.Time) {
	s.timers.Delete(f.finish(t))
	t.Ends = at
	if !at.IsZero() {
		s.timers.ReplaceOrInsert(f.finish(t))
	}
}

func (s *State) end(f *framework, t *task, how ending) {
	must(s.alloc.ReleaseAs(GlobalID(f.ID, t.ID), how.outcome))
	s.ended(f, t, how)
}

// ended follows the allocator's letting go of a task.
func (s *State) ended(f *framework, t *task, how ending) {
	s.halt(f, t)
	if f.Kind == forJobs {
		delete(f.Tasks, t.ID)
		s.rankEnded(s.jobs[t.Job], t.Rank, how)
		return
	}
	s.tally(f, t, how.outcome)
	s.report(f, t, how)
}

// halt leaves a task not running. A real agent kills what it is no longer told to run.
func (s *State) halt(f *framework, t *task) {
	s.setEnd(f, t, time.Time{})
	if t.Process != nil {
		s.reorder(f, t)
	}
	t.Process, t.Program = nil, protocol.Program{}
	s.touch(f, t)
}
