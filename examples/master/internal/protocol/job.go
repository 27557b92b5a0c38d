package protocol

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// JobID names a job.
type JobID string

// NewJobID draws an ID that is short enough to type.
func NewJobID() JobID { return JobID(strings.ToLower(rand.Text()[:8])) }

// Job is a program to run as one or more tasks, which differ only in their rank.
type Job struct {
	// ID is drawn if it is left out. To give one makes it safe to submit again.
	ID   JobID      `json:"id,omitempty"`
	Name string     `json:"name,omitempty"`
	Role roles.Path `json:"role"`
	Program
	// Resources and Ports are for each task.
	Resources resources.Resources `json:"resources"`
	Ports     int                 `json:"ports,omitempty"`
	// Count is the number of tasks. The default is 1.
	Count int `json:"count,omitempty"`
	// Gang makes the tasks start together, and all start again if one is stopped.
	Gang bool `json:"gang,omitempty"`
	// Min makes the job elastic: it starts with at least this many tasks, and grows
	// and shrinks between that and Count. It is done when its first task is.
	Min int `json:"min,omitempty"`
	// Retries is how many failures the job outlives. An eviction is no failure.
	Retries   int  `json:"retries,omitempty"`
	Priority  int  `json:"priority,omitempty"`
	Protected bool `json:"protected,omitempty"`
	// Duration is how long a task is expected to run, and Save how long it takes to
	// save on SIGTERM, if it can.
	Duration allocator.Period `json:"duration,omitempty"`
	Save     allocator.Period `json:"save,omitempty"`

	// These are as in an [allocator.Request].
	Constraint  placement.Constraint   `json:"constraint,omitzero"`
	Neighbors   []placement.Neighbor   `json:"neighbors,omitempty"`
	Labels      map[string]string      `json:"labels,omitempty"`
	Tolerations []placement.Toleration `json:"tolerations,omitempty"`
}

const (
	maxTasks     = 1000
	maxNameBytes = 200
)

var jobIDForm = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_-]{0,63}$`)

// Size returns the number of tasks.
func (j *Job) Size() int { return cmp.Or(j.Count, 1) }

// Validate checks what the allocator will not.
func (j *Job) Validate() error {
	var fault string
	switch {
	case !jobIDForm.MatchString(string(j.ID)):
		fault = "an id is 1 to 64 letters, digits, _ and -, and starts with a letter or digit"
	case len(j.Name) > maxNameBytes:
		fault = fmt.Sprintf("a name has at most %d bytes", maxNameBytes)
	case j.Role == "":
		fault = "role is missing"
	case j.Resources.IsEmpty():
		fault = "resources are missing or all zero"
	case j.Count < 0 || j.Count > maxTasks:
		fault = fmt.Sprintf("count must be from 1 to %d", maxTasks)
	case j.Min < 0 || j.Min > j.Size():
		fault = "min must be from 1 to count"
	case j.Retries < 0:
		fault = "retries must not be negative"
	default:
		return cmp.Or(j.Role.Validate(), j.Program.Validate())
	}
	return fmt.Errorf("%w: %s", allocator.ErrInvalid, fault)
}

// JobState is the stage of its life that a job is in.
type JobState string

// The states of a job. The last three are final.
const (
	Waiting   JobState = "waiting"
	Running   JobState = "running"
	Stopping  JobState = "stopping"
	Finished  JobState = "finished"
	Failed    JobState = "failed"
	Cancelled JobState = "cancelled"
)

// JobStatus is a job and how far it has got.
type JobStatus struct {
	Job       Job       `json:"job"`
	State     JobState  `json:"state"`
	Submitted time.Time `json:"submitted"`
	Ended     time.Time `json:"ended,omitzero"`
	// Message tells of its last failure.
	Message  string `json:"message,omitempty"`
	Waiting  int    `json:"waiting"`
	Running  int    `json:"running"`
	Finished int    `json:"finished"`
	Failures int    `json:"failures"`
	// Reasons say why tasks wait, and ExpectedStart until when, if that is known.
	Reasons       []string  `json:"reasons,omitempty"`
	ExpectedStart time.Time `json:"expected_start,omitzero"`
	// Ranks are left out of a list of jobs.
	Ranks []Rank `json:"ranks,omitempty"`
}

// Rank is one of a job's tasks, over all its attempts.
type Rank struct {
	Attempts int `json:"attempts,omitempty"`
	// Agent and Run are those of the latest attempt.
	Agent    resources.AgentID `json:"agent,omitempty"`
	Run      RunID             `json:"run,omitempty"`
	Running  bool              `json:"running,omitempty"`
	Finished bool              `json:"finished,omitempty"`
}

// JobList has the jobs that are not over, those that wait first and in order of
// service, and then if asked the latest that are.
type JobList struct {
	Jobs []JobStatus `json:"jobs"`
}
