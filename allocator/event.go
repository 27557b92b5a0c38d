package allocator

import (
	"iter"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// Event is something that the master must do or pass on. It is a pointer to
// one of [Offer], [Rescind], [Launch], [Rejected], [Notice], [Withdrawal],
// [Kill], [Lost], [Ended], [InverseOffer], [Wait] and [HookPanic]. The receiver owns it.
// Later releases may add kinds, so ignore those that you do not know.
type Event interface {
	// Recipient returns the framework that the event concerns.
	Recipient() FrameworkID
	event()
}

// Events yields the queued events in order, removing each before it is yielded.
// The loop body may call any method, and break keeps the rest. Inside a hook it
// yields nothing.
func (a *Allocator) Events() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for !a.inHook && a.delivered < len(a.events) {
			e := a.events[a.delivered]
			a.events[a.delivered] = nil
			a.delivered++
			if a.delivered == len(a.events) {
				a.events, a.delivered = a.events[:0], 0
			}
			if !yield(e) {
				return
			}
		}
	}
}

func (a *Allocator) emit(e Event) {
	// A reader that never quite catches up must not make the queue grow for ever.
	if len(a.events) == cap(a.events) && a.delivered > len(a.events)/2 {
		kept := copy(a.events, a.events[a.delivered:])
		clear(a.events[kept:])
		a.events, a.delivered = a.events[:kept], 0
	}
	a.events = append(cluster.RoomForOne(a.events), e)
}

// Cause says why an offer, an accept or a task was ended.
type Cause string

// The causes. Later releases may add more.
const (
	CauseLeaseExpired     Cause = "lease expired"
	CauseAgentRemoved     Cause = "agent removed"
	CauseAgentChanged     Cause = "agent changed"
	CauseFrameworkRemoved Cause = "framework removed"
	CauseFrameworkChanged Cause = "framework changed"
	CauseRequestChanged   Cause = "request changed"
	CauseGangBroken       Cause = "gang broken"
	CauseLimitLowered     Cause = "limit lowered"
	CauseNewEpoch         Cause = "new epoch"
	CauseGuarantee        Cause = "guarantee"
	CauseFairShare        Cause = "fair share"
	CausePriority         Cause = "priority"
	CauseTaint            Cause = "taint"
	CauseDrain            Cause = "drain"
	CauseHookRefused      Cause = "hook refused"
	CauseHookTimedOut     Cause = "hook timed out"
	CauseTaskReleased     Cause = "task released"
)

// Offer leases resources of one agent to a framework, which answers with
// [Allocator.Accept] or [Allocator.Decline].
type Offer struct {
	_          [0]func()
	ID         OfferID
	Framework  FrameworkID
	Role       roles.Path
	Agent      resources.AgentID
	Resources  resources.Resources
	Attributes placement.Attributes
	// Devices lists, of the scalars that devices back, the part of each device on offer.
	Devices []Device
	// Request is the request that a sized offer holds one task of.
	Request RequestID
	// GangSize is the number of offers, this one included, that were made
	// together for a gang. They are adjacent in the queue. It is 0 outside a gang.
	GangSize int
	// Expires is the end of the lease, or zero if it has none.
	Expires time.Time
	// Maintenance is the agent's next window, if it has one.
	Maintenance *Window
}

// Rescind takes an offer or an inverse offer back. It precedes any new offer
// of the same resources.
type Rescind struct {
	_         [0]func()
	Offer     OfferID
	Framework FrameworkID
	Cause     Cause
}

// Launch tells the master to start an accepted task. Every accepted task gets
// exactly one Launch or [Rejected].
type Launch struct {
	_         [0]func()
	Task      TaskID
	Framework FrameworkID
	Role      roles.Path
	Agent     resources.AgentID
	Resources resources.Resources
	Request   RequestID
	// Devices are the devices that the task is to use.
	Devices []Device
}

// Rejected says that an accepted task will not start. Its resources are free,
// and its request wants a task again.
type Rejected struct {
	_         [0]func()
	Task      TaskID
	Framework FrameworkID
	Request   RequestID
	Cause     Cause
	// Hook is the hook that refused or timed out, and Message what it said.
	Hook, Message string
}

// Notice warns that tasks will be killed unless they are released first. It is
// the whole current view: a higher revision of the same ID replaces it.
type Notice struct {
	_         [0]func()
	ID        NoticeID
	Revision  int
	Framework FrameworkID
	Cause     Cause
	// Negotiable says that [Allocator.Substitute] may name other tasks.
	Negotiable bool
	// Amounts is what the claimant needs, in a negotiable notice.
	Amounts resources.Quantities
	// Victims must go or, in a negotiable notice, are the fallback.
	Victims []Victim
	// Deadline is the earliest of the victims' deadlines.
	Deadline time.Time
}

// Victim is a task under notice.
type Victim struct {
	_        [0]func()
	Task     TaskID
	Agent    resources.AgentID
	Deadline time.Time
}

// Withdrawal ends a notice whose remaining tasks may keep running. A notice
// whose tasks have all been released or killed ends without one.
type Withdrawal struct {
	_         [0]func()
	Notice    NoticeID
	Framework FrameworkID
}

// Kill tells the master to stop a task. Its resources stay in use until
// [Allocator.Release].
type Kill struct {
	_         [0]func()
	Task      TaskID
	Framework FrameworkID
	Agent     resources.AgentID
	Cause     Cause
}

// Lost says that a running task went away with its agent, or that its agent no
// longer reports it. It needs no release, and its request wants a task again.
type Lost struct {
	_         [0]func()
	Task      TaskID
	Framework FrameworkID
	Agent     resources.AgentID
}

// InverseOffer asks a framework whether it can leave an agent before a
// maintenance window. It answers with [Allocator.AnswerInverseOffer].
type InverseOffer struct {
	_         [0]func()
	ID        OfferID
	Framework FrameworkID
	Agent     resources.AgentID
	Window    Window
}

// Wait says that a hook has put off its verdict on an accept. The master does
// the slow work, and answers with [Allocator.Resolve] before the deadline.
type Wait struct {
	_         [0]func()
	ID        WaitID
	Framework FrameworkID
	Hook      string
	Tasks     []TaskID
	Deadline  time.Time
}

// HookPanic reports a panic in a hook, which counted as that hook's refusal.
type HookPanic struct {
	_ [0]func()
	// Framework is the one that the hook was asked about.
	Framework     FrameworkID
	Hook, Message string
}

// Recipient returns the framework.
func (e *Offer) Recipient() FrameworkID { return e.Framework }

func (*Offer) event() {}

// Recipient returns the framework.
func (e *Rescind) Recipient() FrameworkID { return e.Framework }

func (*Rescind) event() {}

// Recipient returns the framework.
func (e *Launch) Recipient() FrameworkID { return e.Framework }

func (*Launch) event() {}

// Recipient returns the framework.
func (e *Rejected) Recipient() FrameworkID { return e.Framework }

func (*Rejected) event() {}

// Recipient returns the framework.
func (e *Notice) Recipient() FrameworkID { return e.Framework }

func (*Notice) event() {}

// Recipient returns the framework.
func (e *Withdrawal) Recipient() FrameworkID { return e.Framework }

func (*Withdrawal) event() {}

// Recipient returns the framework.
func (e *Kill) Recipient() FrameworkID { return e.Framework }

func (*Kill) event() {}

// Recipient returns the framework.
func (e *Lost) Recipient() FrameworkID { return e.Framework }

func (*Lost) event() {}

// Recipient returns the framework.
func (e *InverseOffer) Recipient() FrameworkID { return e.Framework }

func (*InverseOffer) event() {}

// Recipient returns the framework.
func (e *Wait) Recipient() FrameworkID { return e.Framework }

func (*Wait) event() {}

// Recipient returns the framework.
func (e *HookPanic) Recipient() FrameworkID { return e.Framework }

func (*HookPanic) event() {}
