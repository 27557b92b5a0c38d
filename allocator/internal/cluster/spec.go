package cluster

import (
	"time"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// These types mirror public ones of package allocator, which documents them, and
// converts at the door. An alias would hide the fields from the public documentation.
type (
	// FrameworkID names a framework.
	FrameworkID string
	// TaskID names a task.
	TaskID string
	// RequestID names a request among those of its framework.
	RequestID string
	// Cause says why an offer, an accept or a task was ended.
	Cause string
	// Outcome says how a task ended.
	Outcome string
)

// The causes that the packages below the allocator give.
const (
	CauseGangBroken Cause = "gang broken"
	CauseGuarantee  Cause = "guarantee"
	CauseFairShare  Cause = "fair share"
	CausePriority   Cause = "priority"
	CauseTaint      Cause = "taint"
	CauseDrain      Cause = "drain"
)

// The ways in which a task ends.
const (
	Finished Outcome = "finished"
	Evicted  Outcome = "evicted"
	Failed   Outcome = "failed"
	Lost     Outcome = "lost"
	Rejected Outcome = "rejected"
)

// FrameworkSpec is a framework's settings. Those that every offer reads come first; see readClients.
type FrameworkSpec struct {
	ID                                       FrameworkID
	Sized, GPU, Revocable, Shared, NoRefined bool
	MaxOffers                                int
	Tolerations                              []placement.Toleration
	Roles, Suppressed                        []roles.Path
	Minimums                                 map[roles.Path][]resources.Quantities
	Constraints                              map[roles.Path]placement.Constraint
}

// RequestSpec is what a framework has declared of a request.
type RequestSpec struct {
	ID                     RequestID
	Role                   roles.Path
	Resources              resources.Resources
	Ports, Count, Priority int
	Min, MinAvailable      int
	Retry                  Retry
	Prefer                 []placement.Constraint
	Protected              bool
	Constraint             placement.Constraint
	Neighbors              []placement.Neighbor
	Labels                 placement.Attributes
	Tolerations            []placement.Toleration
	Hints                  map[string]string
}

// Retry says how a request's failed tasks are replaced.
type Retry struct {
	Max       int
	Backoff   placement.Period
	Elsewhere bool
}

// Window is a time of planned maintenance.
type Window struct {
	Start    time.Time
	Duration time.Duration
}

// ReclaimRules say when resources are taken from one task for another.
type ReclaimRules struct {
	Enabled, NoFairShare, ByPriority, ObserveOnly, StrictOrder bool
	LossRatio                                                  float64
	Delay, MinRuntime                                          time.Duration
	MaxUnderNotice                                             resources.Limits
}
