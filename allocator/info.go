package allocator

import (
	"time"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// AgentInfo is a copy of an agent's state. Unless the agent is overcommitted,
// Free, Offered and Used add up to its resources. Shared volumes are always in Free.
type AgentInfo struct {
	_     [0]func()
	Agent Agent
	// Free includes what is kept for claims and holds.
	Free, Offered, Used resources.Resources
	Active              bool
	// Unreported says that it gets no offers until it reports; see [Allocator.AwaitReports].
	Unreported bool
	// Overcommitted says that it has shrunk below its use, and gets no offers.
	Overcommitted bool
	// Tasks are in the order of their IDs.
	Tasks  []TaskID
	Taints []placement.Taint
	// DrainBy is when it must be empty, or zero.
	DrainBy     time.Time
	Maintenance *Window
	// Answers holds each framework's last answer to an inverse offer for the window.
	Answers map[FrameworkID]bool
}

// FrameworkInfo is a copy of a framework's state.
type FrameworkInfo struct {
	_             [0]func()
	Framework     Framework
	Active        bool
	Offered, Used resources.Quantities
	// Tasks and Requests are in the order of their IDs.
	Tasks    []TaskID
	Requests []RequestInfo
}

// RequestInfo is a request and how far it has got.
type RequestInfo struct {
	_       [0]func()
	Request Request
	// Waiting includes the replacements of failed tasks that are not due yet, and
	// Running the tasks that are still starting.
	Waiting, Offered, Running, Finished int
	// Failed counts its failures, replaced or not. A group that fails counts once.
	Failed int
	// Since is when it began to wait; a replacement keeps that age. ExpectedStart is
	// when a hold or a claim expects its next task to start, if one knows. Both are
	// zero while no task waits.
	Since, ExpectedStart time.Time
}

// RoleInfo is a copy of a role's state. The amounts are scalars, and cover its subtree.
type RoleInfo struct {
	_      [0]func()
	Config roles.Config
	// Limit is that of its Config, or else the ChildLimit of its parent.
	Limit resources.Limits `json:",omitzero"`
	// Frameworks subscribe to the role itself.
	Frameworks              []FrameworkID
	Offered, Used, Reserved resources.Quantities
	// Consumed is what counts against quota: reservations, used or not, and
	// unreserved resources in use. OfferedOrConsumed adds those on offer.
	Consumed, OfferedOrConsumed resources.Quantities
	// Share is the dominant share of what it is offered and uses, before its weight.
	Share float64
	// Usage is that share averaged with [Config.HalfLife], or 0 without one.
	Usage float64
}

// TaskInfo is a copy of a task's state.
type TaskInfo struct {
	_         [0]func()
	ID        TaskID
	Framework FrameworkID
	Role      roles.Path
	Agent     resources.AgentID
	Resources resources.Resources
	Devices   []Device
	Request   RequestID
	// Group names the tasks that stop together with this one, or is empty.
	Group     string
	Priority  int
	Protected bool
	Labels    placement.Attributes
	// Tolerations include the inherited ones. Duration is 0 if it is unknown.
	Tolerations []placement.Toleration
	Duration    time.Duration
	// Hints are those of its request, while that is declared.
	Hints Hints
	State TaskState
	// Started is when it was launched, or accepted if it is still starting.
	Started time.Time
	// Checkpoint, Save and Restore are zero until a [TaskUpdate] sets them.
	Checkpoint    time.Time `json:",omitzero"`
	Save, Restore Period    `json:",omitzero"`
}

// TaskState is the stage of its life that a task is in.
type TaskState string

// The states of a task.
const (
	TaskStarting    TaskState = "starting"
	TaskRunning     TaskState = "running"
	TaskUnderNotice TaskState = "under notice"
	TaskKilled      TaskState = "killed"
)

// Stats holds gauges and counters, for a master to export as metrics.
type Stats struct {
	_ [0]func()

	// Now is the allocator's clock, which is zero until it is first given the time.
	Now        time.Time
	Epoch      uint64
	Recovering bool

	// These gauges count what exists now.
	Agents, Frameworks, Offers, Tasks, WaitingTasks, Holds, Claims, Notices, Waits int
	// These are scalars of the whole cluster.
	Total, OfferedOrUsed resources.Quantities

	// These counters only grow, and survive a snapshot.
	Rounds, OffersMade, OffersAccepted, OffersDeclined, OffersRescinded uint64
	TasksLaunched, TasksRejected, TasksEvicted, TasksKilled, TasksLost  uint64
	TasksFailed, NoticesSent, NoticesWithdrawn, HookPanics              uint64
}
