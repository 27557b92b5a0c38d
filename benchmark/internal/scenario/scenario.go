// Package scenario describes a workload to simulate: a cluster, its roles, jobs
// and events. One is read from JSON, made from an SWF log, or built in.
package scenario

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
	"github.com/tender/tender/sorter"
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
	// SkippedRows counts the unusable rows of its trace.
	SkippedRows int
}

// Job is some tasks of one shape.
type Job struct {
	ID string
	// Role is as the input spells it, and Path as the allocator knows it. They
	// differ for a trace's unknown user, -1, which is not a valid role.
	Role string
	Path roles.Path

	Tasks     int
	Gang      bool
	Shape     *Shape
	Priority  int
	Protected bool

	// Duration is the work of each task, which the allocator never sees.
	Submit, Duration time.Duration
	// Estimate and Deadline are hints, or Never.
	Estimate, Deadline time.Duration
	// CheckpointEvery and Save are Never for a job that cannot save in that way.
	CheckpointEvery, Save, Restore time.Duration
}

// Shape is what one task needs, and where it may run. Jobs that ask for the same share one.
type Shape struct {
	Resources   resources.Resources
	Scalars     resources.Quantities
	Constraint  placement.Constraint
	Tolerations []placement.Toleration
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

// Policy says what becomes of a guarantee that its role does not use.
type Policy string

// The policies.
const (
	// Reserve leaves it idle.
	Reserve Policy = "reserve"
	// Lend lends it, and never takes it back.
	Lend Policy = "lend"
	// Kill takes it back without notice, newest task first.
	Kill Policy = "kill"
	// Preserve takes it back by notice, cheapest task first.
	Preserve Policy = "preserve"
)

// Policies returns all policies, in the order in which they are compared.
func Policies() []Policy { return []Policy{Reserve, Lend, Kill, Preserve} }

// ParsePolicy checks the name of a policy.
func ParsePolicy(name string) (Policy, error) {
	if !slices.Contains(Policies(), Policy(name)) {
		return "", fmt.Errorf("%.40q is not reserve, lend, kill or preserve", name)
	}
	return Policy(name), nil
}

// Offers says how frameworks get resources.
type Offers string

// The kinds of offer.
const (
	// Sized offers answer a request for each job.
	Sized Offers = "sized"
	// Whole offers come unasked, and frameworks match their tasks to them.
	Whole Offers = "whole"
)

// ParseOffers checks the name of a kind of offer.
func ParseOffers(name string) (Offers, error) {
	if name != string(Sized) && name != string(Whole) {
		return "", fmt.Errorf("%.40q is not sized or whole", name)
	}
	return Offers(name), nil
}

// Settings configure the allocator and the run.
type Settings struct {
	Policy                  Policy
	Offers                  Offers
	Sorter                  sorter.Policy
	Delay, Grace, HoldAfter time.Duration
	FairShare, ByPriority   bool
	// Until is Never for a run that goes on while anything can happen.
	Until time.Duration
	Seed  uint64
}

// Check refuses settings that the scenario cannot run under.
func (s *Scenario) Check(settings Settings) error {
	if settings.Offers != Whole {
		return nil
	}
	if settings.Policy != Reserve {
		return fmt.Errorf("settings: whole offers work only under the reserve policy, not %s: change the policy, or use -offers sized", settings.Policy)
	}
	if i := slices.IndexFunc(s.Jobs, func(j Job) bool { return j.Gang }); i >= 0 {
		return fmt.Errorf("job %q is a gang, which whole offers cannot start: use -offers sized", s.Jobs[i].ID)
	}
	return nil
}
