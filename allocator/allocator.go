package allocator

import (
	"fmt"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/hold"
	"github.com/tender/tender/allocator/internal/packing"
	"github.com/tender/tender/allocator/internal/queue"
	"github.com/tender/tender/allocator/internal/reclaim"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/internal/whole"
	"github.com/tender/tender/roles"
)

// Allocator is the state machine. Make one with [New] or [Restore].
type Allocator struct {
	// The parts are named, since embedding would add their methods to the API.
	state   *cluster.State
	fit     *fit.Finder
	queue   *queue.Queue
	holds   *hold.Planner
	reclaim *reclaim.Planner
	whole   *whole.Walker

	hooks      hooks
	inHook     bool
	roles      []roles.Config
	recovering bool
	// recoveringSince is when the latest wait for agents began.
	recoveringSince timers.Time
	counters        Stats

	events       []Event
	delivered    int
	offerEvents  cluster.Batch[Offer]
	launchEvents cluster.Batch[Launch]

	answer answer // the one being checked, whose memory is reused
}

// New returns an allocator with no agents and no frameworks.
func New(config Config) (*Allocator, error) {
	settings, err := config.settings()
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	h, err := newHooks(config.Hooks)
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	a := &Allocator{state: cluster.New(settings), hooks: h, recovering: settings.Quorum > 0}
	a.state.Epoch = config.Epoch
	if settings.HalfLife > 0 {
		a.state.Ledger.Now.Shares.KeepHistory(settings.HalfLife)
	}
	a.fit = fit.New(a.state, a.placementHooks())
	if config.Packing == LeastFragmentation {
		a.fit.Packers = packing.New(a.state)
	}
	a.queue = queue.New(a.state, a.fit)
	a.holds = hold.New(a.state, a.fit, a.queue)
	a.reclaim = reclaim.New(a.state, a.fit, a.priceHook())
	a.whole = whole.New(a.state, a.fit, a.queue, func(h cluster.Holding) { a.issue(h, 0) }, a.serveSized)
	return a, nil
}
