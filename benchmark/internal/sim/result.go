package sim

import (
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/resources"
)

// Result is all that happened in a run.
type Result struct {
	Scenario *scenario.Scenario
	Settings scenario.Settings
	// Attempts are in the order in which they ended.
	Attempts []Attempt
	// Fates has an entry for each of the scenario's jobs.
	Fates []Fate
	// Queue has an entry for each instant at which a job joined or left it.
	Queue []Queue
	// End is the time of the last submission or the last end of an attempt.
	End time.Duration
}

// Queue is how many jobs had a task waiting, from some time on.
type Queue struct {
	At   time.Duration
	Jobs int
}

// Attempt is a task's stay on an agent.
type Attempt struct {
	// Job is an index into the scenario's jobs.
	Job, Task  int
	Agent      resources.AgentID
	Devices    []allocator.Device
	Start, End time.Duration
	Outcome    Outcome
	// Kept is the part of this attempt's work that survived.
	Kept time.Duration
}

// Outcome is how an attempt ended.
type Outcome string

// The outcomes.
const (
	Finished Outcome = "finished"
	Saved    Outcome = "saved"
	Killed   Outcome = "killed"
	// Shrunk means that it was taken from an elastic job, which went on.
	Shrunk Outcome = "shrunk"
	// Failed means that it crashed, or another task of its gang did.
	Failed Outcome = "failed"
	// Lost means that its agent was removed.
	Lost Outcome = "lost"
	// Running means that the run was stopped first.
	Running Outcome = "running"
)

// IsEviction reports whether the allocator ended the attempt.
func (o Outcome) IsEviction() bool { return o == Saved || o == Killed || o == Shrunk }

// Fate is what became of a job.
type Fate struct {
	// Start is when its first task started, Finish when its last finished, and
	// Cancel when it was cancelled. Each may be [scenario.Never].
	Start, Finish, Cancel time.Duration
	// Closed is when it finished, was cancelled or ran out of retries, or Never.
	Closed time.Duration
	// Why says what kept it from starting, or its remaining tasks from running.
	// It is empty if there was nothing.
	Why string
}

func (s *simulation) result() (*Result, error) {
	for s.ends.next() != never {
		r := s.ends.pop()
		r.over = true
		for _, m := range r.members {
			s.record(r, m, Running, r.workSince(m.start, s.now))
		}
	}
	result := &Result{Scenario: s.scenario, Settings: s.settings, Attempts: s.attempts, Queue: s.queue, Fates: make([]Fate, len(s.jobs))}
	if n := len(s.attempts); n > 0 {
		result.End = s.attempts[n-1].End
	}
	explainer := explainer{s, map[plight]string{}}
	for i := range s.jobs {
		j := &s.jobs[i]
		if j.submitted {
			result.End = max(result.End, j.Submit)
		}
		var err error
		if j.fate.Why, err = explainer.why(j); err != nil {
			return nil, s.blame(err)
		}
		result.Fates[i] = j.fate
	}
	return result, nil
}
