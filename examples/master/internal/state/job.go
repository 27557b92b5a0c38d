package state

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/roles"
)

// The master keeps this many jobs that are not over, and this many of the latest that are.
const (
	maxJobs      = 10_000
	maxEndedJobs = 1000
)

// A job is one request of a framework that the master runs itself. There is one
// such framework for each role that has jobs.
type job struct {
	Spec      protocol.Job    `json:"spec"`
	Submitted time.Time       `json:"submitted"`
	Ranks     []protocol.Rank `json:"ranks"`
	Failures  int             `json:"failures,omitempty"`
	Message   string          `json:"message,omitempty"`
	// Result is set as soon as it is certain, and Ended when the last task is gone.
	Result protocol.JobState `json:"result,omitempty"`
	Ended  time.Time         `json:"ended,omitzero"`

	counted int // the tasks that this leader's allocator counts as finished
}

// JobFramework names the framework of a role's jobs. No other's ID holds a slash.
func JobFramework(role roles.Path) allocator.FrameworkID {
	return allocator.FrameworkID("jobs/" + role)
}

func (j *job) framework() allocator.FrameworkID { return JobFramework(j.Spec.Role) }
func (j *job) requestID() allocator.RequestID   { return allocator.RequestID(j.Spec.ID) }
func (j *job) elastic() bool                    { return j.Spec.Min > 0 }
func (j *job) rigid() bool                      { return j.Spec.Gang && !j.elastic() }

// checkpoint differs from that of an earlier job with the same ID.
func (j *job) checkpoint() string { return fmt.Sprint(j.Spec.ID, "-", j.Submitted.UnixMilli()) }

func (j *job) taskID(rank int) TaskID {
	return TaskID(fmt.Sprint(j.Spec.ID, ".", rank, ".", j.Ranks[rank].Attempts))
}

func (j *job) count() (running, finished int) {
	for _, r := range j.Ranks {
		if r.Running {
			running++
		} else if r.Finished {
			finished++
		}
	}
	return running, finished
}

// tasksOf returns the tasks of a job that run.
func (s *State) tasksOf(j *job) (tasks []*task) {
	for rank, r := range j.Ranks {
		if r.Running {
			tasks = append(tasks, s.frameworks[j.framework()].Tasks[j.taskID(rank)])
		}
	}
	return tasks
}

// Submit queues a job. To submit the very same job again does nothing.
type Submit protocol.Job

func (call Submit) apply(s *State) error {
	spec := protocol.Job(call)
	if err := spec.Validate(); err != nil {
		return err
	}
	if earlier, taken := s.jobs[spec.ID]; taken {
		a, _ := json.Marshal(earlier.Spec)
		b, _ := json.Marshal(spec)
		if bytes.Equal(a, b) {
			return nil
		}
		return fmt.Errorf("another job %q %w", spec.ID, allocator.ErrExists)
	}
	if len(s.jobs)-len(s.endedJobs) >= maxJobs {
		return fmt.Errorf("%w: there are %d jobs that are not over", allocator.ErrLimit, maxJobs)
	}
	j := &job{Spec: spec, Submitted: s.now, Ranks: make([]protocol.Rank, spec.Size())}
	f, exists := s.frameworks[j.framework()]
	if !exists {
		var err error
		// A team's only machines may well have GPUs. A taint can keep other jobs off them.
		description := allocator.Framework{ID: j.framework(), Roles: []roles.Path{spec.Role}, Sized: true, GPU: true}
		if f, err = s.addFramework(description, forJobs); err != nil {
			return err
		}
		s.changed.frameworks.add(f.ID)
	}
	if err := s.declare(j); err != nil {
		s.dropIfIdle(f)
		return err
	}
	f.jobs++
	s.jobs[spec.ID] = j
	s.changed.jobs.add(spec.ID)
	return nil
}

// declare asks the allocator for the ranks that are not finished.
func (s *State) declare(j *job) error {
	spec := &j.Spec
	labels, err := placement.NewAttributes(spec.Labels)
	if err != nil {
		return fmt.Errorf("labels: %w", err)
	}
	_, finished := j.count()
	request := allocator.Request{
		ID: j.requestID(), Resources: spec.Resources, Ports: spec.Ports,
		Count: spec.Size() - finished + j.counted, Min: spec.Min,
		Priority: spec.Priority, Protected: spec.Protected,
		Constraint: spec.Constraint, Neighbors: spec.Neighbors, Labels: labels, Tolerations: spec.Tolerations,
		// The job counts its own failures, since that count must outlive a leader.
		Retry: allocator.Retry{Elsewhere: true},
		Hints: allocator.Hints{},
	}
	if j.rigid() {
		request.Hints[allocator.HintGang] = string(spec.ID)
	}
	if d := spec.Duration.Or(0); d > 0 && spec.Duration != allocator.Forever {
		request.Hints[allocator.HintDuration] = d.String()
	}
	return s.alloc.SetRequests(j.framework(), request)
}

// Cancel stops a job. To cancel one that is over does nothing.
type Cancel struct{ Job protocol.JobID }

func (call Cancel) apply(s *State) error {
	j, err := s.job(call.Job)
	if err == nil && j.Ended.IsZero() {
		s.conclude(j, protocol.Cancelled)
		s.closeIfDone(j)
	}
	return err
}

func (s *State) job(id protocol.JobID) (*job, error) {
	j, ok := s.jobs[id]
	if !ok {
		return nil, fmt.Errorf("job %.64q %w", id, allocator.ErrNotFound)
	}
	return j, nil
}

// conclude settles a job's result, and starts no more of its tasks. Unless it has
// finished, it stops those that run.
func (s *State) conclude(j *job, result protocol.JobState) {
	// A job that a new leader found stopping has no request.
	_ = s.alloc.RemoveRequests(j.framework(), j.requestID())
	if j.Result != protocol.Failed {
		j.Result = result
	}
	s.changed.jobs.add(j.Spec.ID)
	if result == protocol.Finished {
		return
	}
	for _, t := range s.tasksOf(j) {
		s.stopProcess(s.frameworks[j.framework()], t, false)
	}
}

func (s *State) closeIfDone(j *job) {
	if running, _ := j.count(); j.Result == "" || running > 0 {
		return
	}
	j.Ended = s.now
	f := s.frameworks[j.framework()]
	f.jobs--
	s.dropIfIdle(f)
	s.endedJobs = append(s.endedJobs, j.Spec.ID)
	if len(s.endedJobs) > maxEndedJobs {
		delete(s.jobs, s.endedJobs[0])
		s.changed.jobs.add(s.endedJobs[0])
		s.endedJobs = slices.Delete(s.endedJobs, 0, 1)
	}
}

func (s *State) dropIfIdle(f *framework) {
	if f.jobs == 0 {
		s.removeFramework(f)
	}
}
