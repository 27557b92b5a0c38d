package allocator

import (
	"strings"
	"time"

	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// Subject says what [Allocator.Explain] is asked about: a role's subtree, a
// framework, a framework in one role, or one request of a framework.
type Subject struct {
	_         [0]func()
	Role      roles.Path
	Framework FrameworkID
	Request   RequestID
}

// Explanation lists why a subject is not being offered more.
type Explanation struct {
	_       [0]func()
	Reasons []Reason
}

// Has reports whether there is a reason of this kind.
func (e Explanation) Has(kind ReasonKind) bool {
	for _, r := range e.Reasons {
		if r.Kind == kind {
			return true
		}
	}
	return false
}

// String returns the reasons, a sentence a line.
func (e Explanation) String() string {
	lines := make([]string, len(e.Reasons))
	for i, r := range e.Reasons {
		lines[i] = r.Message
	}
	return strings.Join(lines, "\n")
}

// Reason is one obstacle. Its kind says which other fields are set.
type Reason struct {
	_    [0]func()
	Kind ReasonKind
	// Subject is the framework, role and request that meets the obstacle.
	Subject Subject
	// Message says it all in a sentence, whose wording may change.
	Message string
	// By is whose limit or hold it is.
	By Subject
	// Name is that of the resource, hook, taint or constraint.
	Name string
	// Agents counts the agents that the obstacle rules out.
	Agents int
	// Until is when it ends by itself, or zero.
	Until time.Time
	// Cause, Victims and Targets are a plan of reclaim: its reason, the tasks
	// that it takes, and the agents that the claimant then runs on.
	Cause   Cause
	Victims []TaskID
	Targets []resources.AgentID
}

// String returns the message.
func (r Reason) String() string { return r.Message }

// ReasonKind is a kind of obstacle. Later releases may add more.
type ReasonKind string

// Reasons that concern a framework or its demand.
const (
	// ReasonReady means that there is no obstacle: the next round can make an offer.
	ReasonReady ReasonKind = "ready"
	// ReasonNoDemand means that nothing is being asked for.
	ReasonNoDemand ReasonKind = "no demand"
	// ReasonRecovering means that too few agents are back after a restart.
	ReasonRecovering ReasonKind = "recovering"
	// ReasonInactive means that the framework, or some agents, are deactivated.
	ReasonInactive ReasonKind = "inactive"
	// ReasonSuppressed means that the framework wants no offers in the role.
	ReasonSuppressed ReasonKind = "suppressed"
	// ReasonBackoff means a pause after an expired lease or a rejected accept.
	ReasonBackoff ReasonKind = "backoff"
	// ReasonOfferCap means that the framework holds as many offers as it may.
	ReasonOfferCap ReasonKind = "offer cap"
)

// Reasons that concern quota.
const (
	// ReasonLimit means that the role, or an ancestor, is at its limit.
	ReasonLimit ReasonKind = "limit"
	// ReasonHeadroom means that what is free is held back for others' guarantees.
	ReasonHeadroom ReasonKind = "headroom"
)

// Reasons that rule out agents.
const (
	// ReasonFiltered means that the framework has refused the resources.
	ReasonFiltered ReasonKind = "filtered"
	// ReasonHold means that the space is held for another request.
	ReasonHold ReasonKind = "hold"
	// ReasonCapacity means that too little is free.
	ReasonCapacity ReasonKind = "capacity"
	// ReasonOvercommitted means that agents have shrunk below their use.
	ReasonOvercommitted ReasonKind = "overcommitted"
	// ReasonFragmentation means that enough is free, but not on one agent.
	ReasonFragmentation ReasonKind = "fragmentation"
	// ReasonTooLarge means that the request would not fit an empty cluster.
	ReasonTooLarge ReasonKind = "too large"
	// ReasonMinimum means that what is free is below the minimum of a whole offer.
	ReasonMinimum ReasonKind = "minimum"
	// ReasonConstraint means that agents fail a constraint on attributes.
	ReasonConstraint ReasonKind = "constraint"
	// ReasonNeighbor means that agents fail a constraint on neighbours.
	ReasonNeighbor ReasonKind = "neighbor"
	// ReasonGPU means that agents with GPUs are kept for work that uses them.
	ReasonGPU ReasonKind = "gpu"
	// ReasonTaint means that agents have a taint that is not tolerated for ever.
	ReasonTaint ReasonKind = "taint"
	// ReasonDrain means that agents are being drained.
	ReasonDrain ReasonKind = "drain"
	// ReasonHook means that a hook rules out agents, limits a role, or is awaited.
	ReasonHook ReasonKind = "hook"
)

// Reasons that say what reclaim is doing about it.
const (
	// ReasonReclaimOff means that reclaim is not enabled.
	ReasonReclaimOff ReasonKind = "reclaim off"
	// ReasonReclaimDelayed means that the request has not waited long enough,
	// or is backing off after a failed claim.
	ReasonReclaimDelayed ReasonKind = "reclaim delayed"
	// ReasonUncovered means that a guarantee does not cover the request, because of a
	// resource that it leaves out. Name is that resource.
	ReasonUncovered ReasonKind = "uncovered"
	// ReasonNoVictims means that no lawful eviction would make the request fit.
	ReasonNoVictims ReasonKind = "no victims"
	// ReasonReclaimPlanned gives the plan that the next round, or observe-only
	// mode if it were off, would carry out.
	ReasonReclaimPlanned ReasonKind = "reclaim planned"
	// ReasonReclaiming gives a claim that is under way.
	ReasonReclaiming ReasonKind = "reclaiming"
)
