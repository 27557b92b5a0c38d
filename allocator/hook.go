package allocator

import (
	"time"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// Hook is a named piece of the master's own policy. Set the fields that it
// needs. A hook runs inside a call of the allocator and must not block; calling
// back gives [ErrInHook], and a panic counts as a refusal and emits [HookPanic].
//
// Quota, Filter, Score and Reclaim are pure: they run any number of times, and
// the master calls [Allocator.Reconsider] when an answer changes. Reserve,
// Permit and PreBind run once an accept, in that order.
type Hook struct {
	_ [0]func()

	// Name is unique, and appears in events, explanations and snapshots.
	Name string

	Quota   QuotaHook
	Filter  FilterHook
	Score   ScoreHook
	Reclaim ReclaimHook
	Reserve ReserveHook
	Permit  PermitHook
	PreBind PreBindHook
}

// QuotaHook tightens what roles may be offered.
type QuotaHook interface {
	// Limit returns a further limit on what the role's subtree holds. It is
	// asked about a framework's role and each ancestor. It evicts nothing.
	Limit(role roles.Path) resources.Limits
}

// FilterHook keeps requests off agents. It never sees a whole offer, so a rule
// that must bind every task belongs in a [PermitHook].
type FilterHook interface {
	// Filter reports whether a task of the request may go to the agent.
	Filter(c Candidate) bool
}

// ScoreHook ranks the agents that a request fits.
type ScoreHook interface {
	// Score rates the agent. The highest sum over all hooks wins, and
	// [Config.Packing] breaks ties.
	Score(c Candidate) int32
}

// Candidate is an agent that a task of a request could go to.
type Candidate struct {
	_         [0]func()
	Framework FrameworkID
	// Request shares its slices and hints with the allocator: do not change them.
	Request    Request
	Agent      resources.AgentID
	Attributes placement.Attributes
}

// ReclaimHook vetoes and prices the victims of reclaim.
type ReclaimHook interface {
	// Price returns what evicting the task costs, or false to veto it. To leave
	// the price alone, return e.Cost. A veto on one task spares its whole group.
	Price(e Eviction) (cost float64, ok bool)
}

// Eviction is a task that reclaim could take.
type Eviction struct {
	_    [0]func()
	Task TaskInfo
	Now  time.Time
	// Cost is the price so far: from the hook before, or else the task's
	// dominant share of the cluster times the seconds of work that it would lose.
	Cost float64
	// UnderNotice counts the other tasks of its framework that are under notice,
	// killed, or chosen earlier for the same claim. It is 0 when the hook is
	// asked for the price, and exact when it is asked again for the veto.
	UnderNotice int
}

// ReserveHook sets something aside for an accept, outside the allocator.
type ReserveHook interface {
	// Reserve rejects the accept by returning an error.
	Reserve(b Binding) error
	// Unreserve runs for every ReserveHook, last first, when an accept is
	// rejected, even if its Reserve failed or never ran.
	Unreserve(b Binding)
}

// PermitHook allows, denies or delays an accept.
type PermitHook interface {
	// Permit gives the hook's verdict.
	Permit(b Binding) Verdict
}

// PreBindHook prepares what the tasks need, once every PermitHook has allowed them.
type PreBindHook interface {
	// PreBind gives the hook's verdict.
	PreBind(b Binding) Verdict
}

// Binding is the tasks of one accept, which start together or not at all.
type Binding struct {
	_         [0]func()
	Framework FrameworkID
	Tasks     []TaskInfo
}

// Verdict is the answer of a [PermitHook] or a [PreBindHook]. The zero value allows.
type Verdict struct {
	_       [0]func()
	denied  bool
	message string
	timeout Period
}

// Allow lets the accept go on.
func Allow() Verdict { return Verdict{} }

// Deny rejects the accept, with a message for its [Rejected] events.
func Deny(message string) Verdict { return Verdict{denied: true, message: message} }

// Await emits a [Wait] event, and rejects the accept unless
// [Allocator.Resolve] allows it within the timeout.
func Await(timeout time.Duration) Verdict { return Verdict{timeout: For(timeout)} }

// Resolution answers a [Wait].
type Resolution struct {
	_     [0]func()
	Wait  WaitID
	Allow bool
	// Message goes into the [Rejected] events of a refusal.
	Message string
}
