package cluster

import (
	"math"
	"time"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/resources"
)

// Times and counts that no setting changes.
const (
	Forever        = time.Duration(math.MaxInt64)
	DefaultRefusal = 5 * time.Second
	MaxDoublings   = 6
)

// Settings is a valid configuration with its defaults filled in.
type Settings struct {
	Ledger   ledger.Options
	Minimums []resources.Quantities
	Zone     string
	// StepsPerAgent and LeastSteps make up the budget of reclaim.
	StepsPerAgent, LeastSteps int
	MaxHolds                  int
	Quorum                    int // agents that end recovery

	AgentsInIDOrder, CountClosedAgents               bool
	GuessDurations, EndedEvents                      bool
	Spread, ShareGPUAgents, IgnoreHints, Unthrottled bool

	Lease, Backoff, Patience, HoldAfter, Grace, Recovery time.Duration
	HalfLife                                             time.Duration // 0 if no history is kept

	Reclaim                   ReclaimRules
	ReclaimGrace, KillTimeout time.Duration
	DeadZone                  int64 // in thousandths
}

// Doubled returns d doubled some times, or forever.
func Doubled(d time.Duration, times int) time.Duration {
	if d > Forever>>times {
		return Forever
	}
	return d << times
}

// Budget returns how many steps each sweep of reclaim may take in one round.
func (s *Settings) Budget(agents int) int { return max(s.LeastSteps, s.StepsPerAgent*agents) }
