// Package scenario describes a workload to simulate: a cluster, its roles, jobs
// and events. One is read from JSON, made from a log, or built in.
package scenario

import (
	"math"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// Never stands for a time that is not given.
const Never time.Duration = math.MaxInt64

// Scenario is a checked workload. Simulations only read it, so they can share it.
type Scenario struct {
	Name string
	// Files are those that it was read from.
	Files  []string
	Agents []allocator.Agent
	// Capacity is the sum of the agents' scalars.
	Capacity resources.Quantities
	Roles    []roles.Config
	// Jobs and Events are in the order of their times, then of the file.
	Jobs     []Job
	Events   []Event
	Settings Settings
	// Options are those that it was read under.
	Options Options
	// Trace is nil if it has none.
	Trace *Trace
}

// Trace describes the log that a scenario's jobs came from.
type Trace struct {
	// Resources are those that were looked for in it.
	Resources []string
	// Origin is the date of time 0, or zero if the log has no dates.
	Origin time.Time
	// Skipped counts the unusable rows. Bad of them could not be read, the first for this reason.
	Skipped, Bad int
	FirstBad     error
}

// Job is some tasks that were submitted together.
type Job struct {
	ID string
	// Role is as the input spells it, and Path as the allocator knows it. They
	// differ where the spelling is no valid role, as with a space in it.
	Role string
	Path roles.Path

	// Tasks is the sum over Parts. Only a gang has more than one part.
	Tasks int
	Parts []Part
	Gang  bool
	// Min is above 0 for an elastic gang, which runs with that many tasks or more.
	Min       int
	Priority  int
	Protected bool

	// Duration is the work of each task, which the allocator never sees.
	Submit, Duration time.Duration
	// Estimate and Deadline are hints, or Never.
	Estimate, Deadline time.Duration
	// CheckpointEvery and Save are Never for a job that cannot save in that way.
	CheckpointEvery, Save, Restore time.Duration
	// FailAfter has, for each failure of a task or a gang, how long an attempt works before it.
	FailAfter []time.Duration
	Retry     allocator.Retry
	// RecordedWait is how long it waited on the cluster that logged it, or Never.
	RecordedWait time.Duration
}

// Part is the tasks of a job that have one shape.
type Part struct {
	Tasks int
	Shape *Shape
}

// PartOf returns the index of a task's part. Tasks are numbered through the parts, from 0.
func (j *Job) PartOf(task int) (part int) {
	for ; task >= j.Parts[part].Tasks; part++ {
		task -= j.Parts[part].Tasks
	}
	return part
}

// Shape returns that of a task.
func (j *Job) Shape(task int) *Shape { return j.Parts[j.PartOf(task)].Shape }

// Size returns how much of a resource all its tasks need together.
func (j *Job) Size(resource string) float64 {
	thousandths := 0.0
	for _, part := range j.Parts {
		thousandths += float64(float64(part.Tasks) * float64(part.Shape.Scalars.Get(resource)))
	}
	return thousandths / float64(resources.Unit)
}

// Shape is what one task needs, and where it may run. Jobs that ask for the same share one.
type Shape struct {
	Resources   resources.Resources
	Scalars     resources.Quantities
	Constraint  placement.Constraint
	Tolerations []placement.Toleration
	Prefer      []placement.Constraint
	Labels      placement.Attributes
	Neighbors   []placement.Neighbor
}

// EventKind says what an [Event] does.
type EventKind int

// The kinds of event.
const (
	Taint EventKind = iota
	Untaint
	Remove
	Drain
	Cancel
)

// Event is something that an operator or a user does.
type Event struct {
	At    time.Duration
	Kind  EventKind
	Agent resources.AgentID
	// Taint is the one to set, or holds the key of those to remove.
	Taint   placement.Taint
	DrainBy time.Duration
	// Job is the ID of the job to cancel.
	Job string
}
