package cluster

import (
	"time"

	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/census"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/refusals"
	"github.com/tender/tender/allocator/internal/spare"
	"github.com/tender/tender/allocator/internal/throttle"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/resources"
)

// Scratch is memory that calls reuse. Nothing in it outlives a call.
type Scratch struct{ usable, missing, gain ledger.Space }

// NextSeq returns a number above all that it has returned.
func (st *State) NextSeq() uint64 {
	st.Seq++
	return st.Seq
}

// State is all that the allocator knows of its cluster.
type State struct {
	Settings Settings
	Ledger   *ledger.Ledger[*Client]

	// Origin is the first time that it was given, once Started, and Now counts from there.
	Origin  time.Time
	Started bool
	Now     timers.Time
	// LastTurnover is when a task last started or ended.
	LastTurnover timers.Time
	Epoch        uint64
	// Seq numbers, in order of arrival, everything but offers.
	Seq uint64
	// Round is the number of the latest round.
	Round uint64
	// Pass grows with each pass over the queue, and whenever quota may have eased in one.
	Pass uint64

	Agents           map[resources.AgentID]*Agent
	AgentList        list.List[Agent] // in order of arrival
	Unreported       int              // agents whose reports are awaited
	Directory        Directory
	Frameworks       map[FrameworkID]*Framework
	AbsentFrameworks int // known only from their tasks
	Tasks            map[TaskID]*Task
	taskRoom         int // what Tasks was last made for
	SpareTasks       spare.Pile[Task]
	Releases         Releases
	ProtectedTasks   ProtectedTasks
	Rolling          list.List[Request] // whose tasks drains move a few at a time
	BrokenGroups     list.List[Group]   // that may have members to kill
	Bindings         list.List[Binding]
	Offers           OfferTable
	Notices          map[uint64]*Notice
	Unpublished      []*Notice
	Waits            map[uint64]*Wait
	InverseOffers    map[uint64]*InverseOffer

	Refusals refusals.Table[Agent]
	Index    *capacity.Index[Agent]
	census   census.Census
	Throttle throttle.Throttle[Agent]
	Timers   Deadlines

	// WholeQueue holds the clients that want whole offers, by when they last had one.
	WholeQueue list.List[Client]
	Resting    Resting
	Demand     Demand
	Holds      []*Hold // oldest first
	// holdsUnder has the same, by each role above their jobs.
	holdsUnder map[*roletree.Node][]*Hold
	Claims     ClaimBook
	Changes
	Journal Journal

	// Watch, unless nil, hears of each change in what an agent has or has free, and
	// of each in which tasks it could take when empty: it has then been reshaped.
	Watch func(ag *Agent, reshaped bool)

	service service
	scratch Scratch
}

// New returns the state of a cluster with no agents and no frameworks.
func New(settings Settings) *State {
	st := &State{
		Settings:      settings,
		Ledger:        ledger.New[*Client](settings.Ledger),
		Index:         capacity.New[Agent](settings.Spread),
		Pass:          1, // to a cursor, 0 means any pass
		Agents:        map[resources.AgentID]*Agent{},
		Frameworks:    map[FrameworkID]*Framework{},
		Tasks:         map[TaskID]*Task{},
		Notices:       map[uint64]*Notice{},
		Waits:         map[uint64]*Wait{},
		InverseOffers: map[uint64]*InverseOffer{},
		Demand:        Demand{Shapes: map[string]*Shape{}, Classes: map[ClassKey]*Class{}},
	}
	st.Ledger.Now.Shares.ReadAhead(readClients)
	return st
}
