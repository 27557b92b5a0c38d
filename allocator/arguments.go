package allocator

import (
	"time"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// Agent describes a machine.
type Agent struct {
	_          [0]func()
	ID         resources.AgentID
	Resources  resources.Resources
	Attributes placement.Attributes
	// Devices back some of its scalars, one device for each unit.
	Devices []Device
}

// Device is one unit of a scalar, such as a GPU, that tasks can share but not
// span. This is accounting: nothing keeps a task within its part.
type Device struct {
	_ [0]func()
	// Resource names the scalar, and ID the device among the agent's of that scalar.
	Resource, ID string
	// Amount is the part that is offered or used. It is left out in an [Agent].
	Amount resources.Amount
}

// Framework describes a scheduler that is offered resources.
type Framework struct {
	_  [0]func()
	ID FrameworkID
	// Roles are the roles that it subscribes to.
	Roles []roles.Path
	// Suppressed are those of its roles in which it wants no offers.
	Suppressed []roles.Path
	// Sized says that it is offered only what its requests ask for. Without it,
	// it gets whole offers, and files a request only to claim lent resources back.
	Sized bool
	// GPU, Revocable and Shared opt in to agents that have GPUs, to revocable
	// resources and to shared volumes. A request opts in by asking for them.
	GPU, Revocable, Shared bool
	// NoRefined keeps reservations that refine others out of its whole offers, for a
	// framework that could not name them.
	NoRefined bool `json:",omitzero"`
	// MaxOffers caps the offers that it holds at once; 0 is no cap. A gang may
	// pass the cap when the framework holds no other offer.
	MaxOffers int
	// Minimums replaces [Config.Minimums] in some roles.
	Minimums map[roles.Path][]resources.Quantities
	// Constraints limits the agents that it is offered in some roles.
	Constraints map[roles.Path]placement.Constraint
	// Tolerations apply to its whole offers, and to the requests and tasks that
	// it declares from now on.
	Tolerations []placement.Toleration
}

// Request declares that a framework wants tasks of one shape.
type Request struct {
	_  [0]func()
	ID RequestID
	// Role may be left out if the framework has only one.
	Role roles.Path
	// Resources is what one task needs. An item that names a reservation or a
	// volume matches only that; others match reserved resources first.
	Resources resources.Resources
	// Ports asks for this many ports of any number, besides those in Resources.
	Ports int
	// Count is the total wanted. Offered, starting, running and finished tasks
	// count against it; rejected, evicted and lost ones do not, and failed ones as Retry says.
	Count int
	// Min makes the request an elastic gang: at least this many tasks start
	// together, and it grows to Count as room allows. Reclaim takes the tasks above
	// Min singly. If it falls below Min, all stop.
	Min int
	// MinAvailable is how many tasks drains and reclaim leave running and free of notice.
	MinAvailable int
	// Retry says what follows a task that has [Failed].
	Retry Retry
	// Priority orders a framework's requests, highest first.
	Priority int
	// Protected tasks count against their role's guarantee first, and those
	// that fit in it are never reclaimed.
	Protected bool
	// Constraint tests the agent's attributes, and Neighbors the tasks near it.
	Constraint placement.Constraint
	Neighbors  []placement.Neighbor
	// Prefer lists agents to try first, in order, before any other.
	Prefer []placement.Constraint
	// Labels mark its tasks, for the Neighbors of any request.
	Labels      placement.Attributes
	Tolerations []placement.Toleration
	Hints       Hints
}

// Retry says how a request's failed tasks are replaced.
type Retry struct {
	_ [0]func()
	// Max is how many failures are replaced. Later ones use up the count. Zero replaces all.
	Max int
	// Backoff is the pause before a replacement, which doubles with each repeat.
	// The default is [Config.Backoff].
	Backoff Period
	// Elsewhere puts a replacement on another agent, if there is one.
	Elsewhere bool
}

// Hints ride on a request: at most 8, of 100 bytes each, key and value together.
// A master may ignore them. Hooks can read those that the allocator does not know.
type Hints map[string]string

// The hints that the allocator knows.
const (
	// HintGang names a gang. The requests of one framework and role that carry
	// the same name are offered together or not at all.
	HintGang = "gang"
	// HintDeadline is a time in RFC 3339 form. Among a framework's requests of
	// one priority, the earliest goes first.
	HintDeadline = "deadline"
	// HintDuration is how long a task is expected to run, such as "90s".
	HintDuration = "duration"
)

// Task describes work to start on offered resources. On a sized offer it
// inherits what it leaves unset from the request.
type Task struct {
	_  [0]func()
	ID TaskID
	// Offer is the accepted offer that gives the task its agent, role and
	// request; it may be left out if there is only one. The task can use all
	// accepted offers of that agent and role. A sized offer takes one task.
	Offer OfferID
	// Resources are concrete ones from the offers, as [resources.Resources.Take]
	// picks them. Leaving them out means all of the task's offer.
	Resources resources.Resources
	// Devices are those of its offers that it is to use. If it names none, it is given some.
	Devices []Device
	// Request counts a task on a whole offer against one of the framework's requests.
	Request   RequestID
	Priority  int
	Protected bool
	// Duration is how long the task is expected to run, or 0 if unknown.
	Duration time.Duration
	Labels   placement.Attributes
	// Tolerations add to those of the request and the framework.
	Tolerations []placement.Toleration
}

// Accept answers offers by using them.
type Accept struct {
	_         [0]func()
	Framework FrameworkID
	// Offers may be on several agents. All are used up by the accept.
	Offers []OfferID
	// Operations apply in order, before the tasks take their resources.
	Operations []Operation
	Tasks      []Task
	// Group makes the tasks stop together if one is evicted or lost. The tasks
	// of a gang's offers always do.
	Group bool
	// Refuse is how long what is left over is not offered to the framework
	// again. The default is 5 s, and any period above zero lasts at least 1 s.
	Refuse Period
}

// Decline answers offers by giving them back.
type Decline struct {
	_         [0]func()
	Framework FrameworkID
	Offers    []OfferID
	// Refuse is as in [Accept].
	Refuse Period
}

// Operation changes the form of resources. The result outlives tasks and frameworks.
type Operation struct {
	_    [0]func()
	Kind OperationKind
	// Offer is as in [Task]. [Allocator.Apply] needs none.
	Offer OfferID
	// Resources are the dynamic reservations or the volumes to make or undo.
	// A volume is made of reserved disk.
	Resources resources.Resources
}

// OperationKind says what an [Operation] does.
type OperationKind string

// The kinds of operation.
const (
	Reserve       OperationKind = "reserve"
	Unreserve     OperationKind = "unreserve"
	CreateVolume  OperationKind = "create volume"
	DestroyVolume OperationKind = "destroy volume"
)

// TaskUpdate reports on a running task. Zero fields change nothing.
type TaskUpdate struct {
	_  [0]func()
	ID TaskID
	// Checkpoint is when its work was last saved.
	Checkpoint time.Time
	// Save is how long it takes to save on notice; [Forever] means that it
	// cannot, as is assumed at first. Restore is how long it takes to resume.
	Save, Restore Period
	// Tolerations, unless nil, replace all of the task's own and inherited ones.
	Tolerations []placement.Toleration
}

// Outcome says whether a task that ends still counts against its request.
type Outcome string

const (
	// Finished tasks are done, or not wanted again.
	Finished Outcome = "finished"
	// Evicted tasks gave up their place with work left, so their request waits again.
	Evicted Outcome = "evicted"
	// Failed tasks ended in an error. Their request's [Retry] says what follows.
	Failed Outcome = "failed"
	// OutcomeLost is that of a task that was [Lost]. Only an [Ended] event has it.
	OutcomeLost Outcome = "lost"
)

// Substitution answers a negotiable notice with other tasks to give up.
type Substitution struct {
	_         [0]func()
	Framework FrameworkID
	Notice    NoticeID
	Revision  int
	Tasks     []TaskID
}

// RoleUpdate is the whole configuration of weights and quota.
type RoleUpdate struct {
	_     [0]func()
	Roles []roles.Config
	// Force allows guarantees that add up to more than the cluster has.
	Force bool
	// DryRun checks the update and reports its effect, but changes nothing.
	DryRun bool
}

// Window is a time of planned maintenance. A zero Duration has no known end.
type Window struct {
	_        [0]func()
	Start    time.Time
	Duration time.Duration
}

// InverseAnswer answers an [InverseOffer].
type InverseAnswer struct {
	_         [0]func()
	Framework FrameworkID
	Offer     OfferID
	// Accept says that the framework can leave in time.
	Accept bool
	// Refuse is how long it is not asked again. The default is 5 s.
	Refuse Period
}

// AgentReport is all that an agent has and runs.
type AgentReport struct {
	_     [0]func()
	Agent Agent
	Tasks []ReportedTask
	// Ended lists the tasks that ended while the master was away. It may be repeated.
	Ended []EndedTask
	// AsOf is when the report was made, or zero for now. A task launched since is
	// not lost, and one released since is not taken on again.
	AsOf time.Time
}

// EndedTask is a task that an agent says has ended.
type EndedTask struct {
	_       [0]func()
	ID      TaskID
	Outcome Outcome
}

// ReportedTask is a task that an agent says it runs.
type ReportedTask struct {
	_ [0]func()
	// Task needs its ID and Resources, and no Offer. It inherits nothing, since its
	// framework may not be back: [TaskInfo.Report] fills in all that it needs.
	Task      Task
	Framework FrameworkID
	Role      roles.Path
	// Group is the same for the tasks of a group; see [TaskInfo.Group].
	Group string
	// Started is when it was launched. Zero means now; any other time needs
	// [Allocator.Advance] to have been called.
	Started time.Time
	// Checkpoint, Save and Restore are as in [TaskUpdate].
	Checkpoint    time.Time
	Save, Restore Period
}
