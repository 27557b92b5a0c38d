package state

import (
	"strings"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

// TaskID names a task among those of its framework, as in Mesos.
type TaskID string

// globalID returns the allocator's name for a task, which must be unique across
// frameworks. No framework ID holds a slash.
func globalID(f allocator.FrameworkID, t TaskID) allocator.TaskID {
	return allocator.TaskID(string(f) + "/" + string(t))
}

func (f *framework) localID(id allocator.TaskID) TaskID { return TaskID(id[len(f.ID)+1:]) }

// find returns nil if there is no such task.
func (s *State) find(id allocator.TaskID) (*framework, *task) {
	owner, local, _ := strings.Cut(string(id), "/")
	f, ok := s.frameworks[allocator.FrameworkID(owner)]
	if !ok {
		return nil, nil
	}
	return f, f.Tasks[TaskID(local)]
}

// A task is kept until its last status is acknowledged. It holds resources only
// while it runs.
type task struct {
	ID      TaskID            `json:"id"`
	Agent   resources.AgentID `json:"agent"`
	RunTime time.Duration     `json:"run_time"`
	// Ends is when it finishes, or zero if it is not running.
	Ends time.Time `json:"ends,omitzero"`
	// Pending are its unacknowledged statuses. Only the first has been sent.
	Pending []Status `json:"pending,omitempty"`
}

// Kill stops a task.
type Kill struct {
	Framework allocator.FrameworkID `json:"framework"`
	Task      TaskID                `json:"task"`
}

func (call Kill) apply(s *State) error {
	f, err := s.framework(call.Framework)
	if err != nil {
		return err
	}
	switch t, known := f.Tasks[call.Task]; {
	case !known:
		s.send(f, s.reconciled(f, call.Task))
	case t.running():
		s.stop(f, t, Killed)
	}
	return nil
}

func (t *task) running() bool { return !t.Ends.IsZero() }

// start is all that a simulated agent does to run a task: it sets a timer.
func (s *State) start(f *framework, t *task) {
	t.Ends = s.now.Add(t.RunTime)
	s.timers.ReplaceOrInsert(f.finish(t))
	s.report(f, t, Running)
}

func (s *State) stop(f *framework, t *task, outcome TaskState) {
	s.release(f, t)
	s.report(f, t, outcome)
}

func (s *State) release(f *framework, t *task) {
	if t.running() {
		must(s.alloc.Release(globalID(f.ID, t.ID)))
		s.timers.Delete(f.finish(t))
		t.Ends = time.Time{}
	}
}
