package state

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

// TaskState is what a [Status] says of a task.
type TaskState string

// The states of a task. The first five are kept until they are acknowledged.
const (
	Running  TaskState = "running"
	Finished TaskState = "finished"
	Killed   TaskState = "killed"
	Failed   TaskState = "failed"
	Lost     TaskState = "lost"
	// Staging tasks are on their way to a real agent.
	Staging TaskState = "staging"
	// Dropped tasks never started, because their offers were not usable.
	Dropped TaskState = "dropped"
	// Invalid tasks never started, because their accept was at fault.
	Invalid TaskState = "invalid"
	// Unknown tasks never started, or have ended and been acknowledged.
	Unknown TaskState = "unknown"
)

// Status reports on a task.
type Status struct {
	Task  TaskID            `json:"task"`
	Agent resources.AgentID `json:"agent"`
	State TaskState         `json:"state"`
	Time  time.Time         `json:"time"`
	// UUID is set on an agent's report, which stays until it is acknowledged.
	// The master's own are sent once, and are never stored.
	UUID    []byte `json:"uuid"`
	Message string `json:"message,omitempty"`
	// Outcome is set if the task has ended.
	Outcome allocator.Outcome   `json:"outcome,omitempty"`
	Request allocator.RequestID `json:"request,omitempty"`
}

// Acknowledge confirms a status, which lets the task's next one through. A [Wire]
// framework hears only of a task's end, and needs no UUID.
type Acknowledge struct {
	Framework allocator.FrameworkID `json:"framework"`
	Task      TaskID                `json:"task"`
	UUID      []byte                `json:"uuid"`
}

func (s *State) report(f *framework, t *task, how ending) {
	s.touch(f, t)
	if how.state == Running && f.Kind != Mesos {
		return
	}
	status := Status{
		Task: t.ID, Agent: t.Agent, State: how.state, Time: s.now,
		Message: how.message, Outcome: how.outcome, Request: t.Request,
		UUID: uuidOf(fmt.Sprint(GlobalID(f.ID, t.ID), how.state, s.now.UnixNano())),
	}
	t.Pending = append(t.Pending, status)
	if len(t.Pending) == 1 {
		s.sendPending(f, t)
	}
}

// sendPending sends a task's first unacknowledged status, and starts the wait for its repeat.
func (s *State) sendPending(f *framework, t *task) {
	t.sent, t.repeats = s.now, 0
	s.send(f, t.Pending[0])
}

// uuidOf returns a UUID of the random form, drawn from the seed so that a
// replay draws the same.
func uuidOf(seed string) []byte {
	sum := sha256.Sum256([]byte(seed))
	sum[6] = sum[6]&0x0f | 0x40 // the version
	sum[8] = sum[8]&0x3f | 0x80 // the variant
	return sum[:16]
}

func (call Acknowledge) apply(s *State) error {
	f, err := s.framework(call.Framework)
	if err != nil {
		return err
	}
	t, known := f.Tasks[call.Task]
	if !known || len(t.Pending) == 0 || f.Kind == Mesos && !bytes.Equal(t.Pending[0].UUID, call.UUID) {
		return nil // A status that was sent twice is acknowledged twice.
	}
	t.Pending = t.Pending[1:]
	s.touch(f, t)
	if len(t.Pending) > 0 {
		s.sendPending(f, t)
	} else if !t.running() {
		delete(f.Tasks, t.ID)
	}
	return nil
}

// unacknowledged returns the tasks whose statuses wait for the framework, in order of ID.
func (f *framework) unacknowledged() (tasks []*task) {
	for _, t := range f.Tasks {
		if len(t.Pending) > 0 {
			tasks = append(tasks, t)
		}
	}
	slices.SortFunc(tasks, func(a, b *task) int { return cmp.Compare(a.ID, b.ID) })
	return tasks
}

// maxDoublings bounds how the wait for a status's repeat grows.
const maxDoublings = 6

// Resend repeats the statuses that have not been acknowledged for a while. The wait
// doubles each time, or a framework that is behind would fall ever further behind.
type Resend struct {
	Framework allocator.FrameworkID
	After     time.Duration
}

func (call Resend) apply(s *State) error {
	f, err := s.framework(call.Framework)
	if err != nil {
		return err
	}
	for _, t := range f.unacknowledged() {
		if s.now.Sub(t.sent) >= call.After<<min(t.repeats, maxDoublings) {
			t.sent = s.now
			t.repeats++
			s.send(f, t.Pending[0])
		}
	}
	return nil
}

// Reconcile sends a status for each of the tasks or, given none, for each task
// of the framework.
type Reconcile struct {
	Framework allocator.FrameworkID
	Tasks     []TaskID
}

func (call Reconcile) apply(s *State) error {
	f, err := s.framework(call.Framework)
	if err != nil {
		return err
	}
	if len(call.Tasks) == 0 {
		call.Tasks = slices.Sorted(maps.Keys(f.Tasks))
	}
	for _, id := range call.Tasks {
		s.send(f, s.reconciled(f, id))
	}
	return nil
}

// reconciled never runs ahead of the statuses that have been sent, so that a
// framework does not see a task finish and then run.
func (s *State) reconciled(f *framework, id TaskID) Status {
	status := Status{Task: id, State: Unknown, Time: s.now}
	if t, known := f.Tasks[id]; known {
		status.Agent, status.State = t.Agent, Running
		if len(t.Pending) > 0 {
			status.State = t.Pending[0].State
		} else if t.Process != nil && !t.Process.Started {
			status.State = Staging
		}
	}
	return status
}
