package allocator

import (
	"fmt"
	"time"

	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/census"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/refusals"
	"github.com/tender/tender/allocator/internal/throttle"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// Short names for what every file here speaks of.
type (
	tick   = timers.Time
	bundle = ledger.Bundle
	space  = ledger.Space
)

const never = timers.Never

// Allocator is the state machine. Make one with [New] or [Restore].
type Allocator struct {
	settings settings
	hooks    hooks
	ledger   *ledger.Ledger[*client]
	roles    []roles.Config

	origin     time.Time // the first time that it was given
	started    bool
	now        tick
	epoch      uint64
	seq        uint64 // numbers, in order of arrival, everything but offers
	recovering bool
	counters   Stats

	events       []Event
	delivered    int
	inHook       bool
	offerEvents  batch[Offer]
	launchEvents batch[Launch]

	agents      map[resources.AgentID]*agent
	fleet       list.List[agent] // in order of arrival
	directory   directory
	frameworks  map[FrameworkID]*framework
	absent      int // frameworks known only from their tasks
	tasks       map[TaskID]*task
	taskRoom    int // what tasks was last made for
	protected   list.List[task]
	broken      list.List[group] // that may have members to kill
	bindings    list.List[binding]
	offers      offerTable
	notices     map[uint64]*notice
	unpublished []*notice
	waits       map[uint64]*wait
	inverses    map[uint64]*inquiry

	refusals refusals.Table[agent]
	index    *capacity.Index[agent]
	census   census.Census
	throttle throttle.Throttle[agent]
	timers   deadlines

	whole    wholeState
	demand   demand
	lineup   lineup
	holds    []*hold
	claims   claimBook
	planning planning
	news     news

	scratch scratch
}

// news records what has happened since a round last looked, so that a round
// costs what changed.
type news struct {
	// eased: something that stood in the way of an offer may be gone.
	eased bool
	// changed: a hold or a plan of reclaim might now come out differently.
	changed bool
	// rejudge: a task has finished, or demand or quota has changed.
	rejudge bool
	// again: the next round has work even if no call comes first.
	again bool
	// replan: a hold might now start sooner somewhere else.
	replan bool
}

// scratch is memory that calls reuse. Nothing in it outlives a call.
type scratch struct {
	deal     deal
	spots    []spot
	openings []opening
	dated    []*holding
	line     []*job
	victims  []*victim

	usable, future, missing, gain space
}

// New returns an allocator with no agents and no frameworks.
func New(config Config) (*Allocator, error) {
	s, err := config.settings()
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	h, err := newHooks(config.Hooks)
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	a := &Allocator{
		settings: s, hooks: h, epoch: config.Epoch, recovering: s.quorum > 0,
		ledger:     ledger.New[*client](s.ledger),
		index:      capacity.New[agent](config.Packing == Spread),
		agents:     map[resources.AgentID]*agent{},
		directory:  directory{},
		lineup:     lineup{count: 1}, // to a cursor, 0 means any pass
		frameworks: map[FrameworkID]*framework{},
		tasks:      map[TaskID]*task{},
		notices:    map[uint64]*notice{},
		waits:      map[uint64]*wait{},
		inverses:   map[uint64]*inquiry{},
		demand:     demand{shapes: map[string]*shape{}, classes: map[classKey]*class{}},
	}
	return a, nil
}

func (a *Allocator) nextSeq() uint64 {
	a.seq++
	return a.seq
}

func (a *Allocator) ease() { a.news.eased, a.news.changed = true, true }

func (a *Allocator) loosen() {
	a.demand.loosened++
	a.ease()
}
