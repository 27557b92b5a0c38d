package allocator

import (
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/sorter"
)

// Period is a length of time whose zero value means "the default", which [For]
// tells from a real zero.
type Period = placement.Period

// Forever is the period that never ends.
const Forever = placement.Forever

// For returns a period of exactly d, even when d is zero.
func For(d time.Duration) Period { return placement.For(d) }

// Config holds the settings of an allocator. The zero value works.
type Config struct {
	_ [0]func()

	// Epoch is part of every ID that the allocator makes. A master that
	// restarts without its state passes a higher one than before.
	Epoch uint64
	// Seed fixes the order of [sorter.Random].
	Seed uint64
	// Sorter orders roles and frameworks. The default is weighted DRF.
	Sorter sorter.Policy
	// HalfLife turns history on: the order is then by share plus usage, which is the
	// share averaged over time, with what is this old counting half.
	HalfLife Period
	// FairnessExclude lists resource names that count in no share.
	FairnessExclude []string
	// UncountedSharedVolumes leaves shared volumes out of shares. By default one counts
	// once in the share of each framework and role that holds it, as in Mesos.
	UncountedSharedVolumes bool

	// Minimums lists amounts of which a whole offer must cover at least one.
	// The default is cpus:0.01 or mem:32; one empty entry means no minimum.
	Minimums []resources.Quantities
	// ShareGPUAgents offers agents that have GPUs to every framework, and not
	// only to those that set [Framework.GPU] or request GPUs.
	ShareGPUAgents bool
	// Lease is how long an offer stands. The default is 30 s.
	Lease Period
	// Backoff is the pause after a lease expires, a hook rejects an accept or
	// a claim fails. It doubles with each repeat, up to 64 times its length.
	// The default is 5 s.
	Backoff Period
	// AgentsInIDOrder starts every round of whole offers from the first agent, by
	// ID. Without it the agents take turns, so that a capped framework sees them all.
	AgentsInIDOrder bool
	// CountClosedAgents lets what is free on agents that no owner of a guarantee could
	// use, such as deactivated ones, count as headroom for guarantees, as Mesos does.
	CountClosedAgents bool
	// Patience is how long a framework goes without a whole offer before it
	// gets first pick of agents that others keep declining. The default is 5 s.
	Patience Period

	// Packing picks the agent of a sized offer.
	Packing Packing
	// IgnoreHints turns off the gang, deadline and duration hints.
	IgnoreHints bool
	// HoldAfter is how long a request waits before space is held for it.
	// The default is 60 s; [Forever] turns holds off.
	HoldAfter Period
	// MaxHolds is how many holds may compete for the same agents. The default is 1.
	MaxHolds int
	// GuessDurations takes work without a duration hint to last as long as the longest
	// of its role's last five runs, or an hour. A guess serves only holds and backfill.
	GuessDurations bool

	// Lend lets others use a guarantee that its role does not. Reclaim implies it.
	Lend bool
	// Reclaim takes resources back. It is off by default.
	Reclaim ReclaimConfig
	// Grace is the time from a notice to its deadline. The default is 15 s.
	Grace Period

	// ZoneAttribute names the attribute by which eviction for taints is
	// throttled. The default is "zone". Agents without it form one zone.
	ZoneAttribute string
	// Unthrottled evicts for taints at once, however many agents are tainted.
	Unthrottled bool

	// EndedEvents reports the end of every task, however it goes, with an [Ended] event.
	EndedEvents bool

	// Recovery keeps a restarted allocator from deciding on a partial view.
	Recovery RecoveryConfig
	// Hooks add the master's own policy. They run in this order.
	Hooks []Hook `json:"-"`
}

// Packing is a policy for choosing among the agents that a task fits.
type Packing int

const (
	// BestFit picks the agent with the least free, which keeps large gaps whole.
	BestFit Packing = iota
	// Spread picks the agent with the most free.
	Spread
	// LeastFragmentation picks the agent and the [Device] where a task spoils the least
	// for tasks like those seen so far. In a cluster without devices it is BestFit.
	LeastFragmentation
)

var packingNames = []string{BestFit: "best fit", Spread: "spread", LeastFragmentation: "least fragmentation"}

const unknownPacking = "Packing is not BestFit, Spread or LeastFragmentation"

func (p Packing) known() bool { return p >= 0 && int(p) < len(packingNames) }

// MarshalText returns "best fit", "spread" or "least fragmentation".
func (p Packing) MarshalText() ([]byte, error) {
	if !p.known() {
		return nil, fmt.Errorf("%w: %s", ErrInvalid, unknownPacking)
	}
	return []byte(packingNames[p]), nil
}

// UnmarshalText reads what [Packing.MarshalText] returns.
func (p *Packing) UnmarshalText(text []byte) error {
	i := slices.Index(packingNames, string(text))
	if i < 0 {
		return fmt.Errorf("%w: packing %.32q is not best fit, spread or least fragmentation", ErrInvalid, text)
	}
	*p = Packing(i)
	return nil
}

// ReclaimConfig says when resources are taken from one task for another.
type ReclaimConfig struct {
	_ [0]func()

	// Enabled turns reclaim on, and lending with it.
	Enabled bool
	// Delay is how long a request waits before reclaim acts for it.
	Delay time.Duration
	// Grace replaces [Config.Grace] in the notices of reclaim.
	Grace Period
	// NoFairShare keeps reclaim from acting for a fair share.
	NoFairShare bool
	// ByPriority lets a request displace tasks of lower priority in its own role.
	ByPriority bool

	// StrictOrder takes from the role with the highest share whatever that loses.
	// Without it, a plan that loses far less work is preferred.
	StrictOrder bool
	// LossRatio bounds the work that a claim for a fair share may lose, as a multiple
	// of the claimant's size times its wait so far. Zero is no bound.
	LossRatio float64

	// MinRuntime spares tasks that have run for less than this.
	MinRuntime time.Duration
	// MaxUnderNotice caps the resources that claims have under notice at once.
	MaxUnderNotice resources.Limits
	// DeadZone is the fraction by which a victim's share must still exceed the
	// claimant's afterwards, for the fair-share reason. It has steps of 0.001.
	DeadZone float64
	// ObserveOnly evicts nothing. [Allocator.Explain] shows the plans.
	ObserveOnly bool
	// KillTimeout is how long a claim waits for killed tasks to be released.
	// The default is 60 s.
	KillTimeout Period
}

// RecoveryConfig describes a restart. Until enough agents are back there are no
// offers, holds or notices. After [Restore], [Allocator.AwaitReports] begins the wait.
type RecoveryConfig struct {
	_ [0]func()

	// Agents is how many agents there were. Zero means that this is no restart.
	Agents int
	// Percent of them must return. The default is 80.
	Percent int
	// Timeout ends the wait for them. The default is 10 minutes.
	Timeout Period
}

// MesosConfig returns the settings under which whole offers are decided as Mesos
// decides them: offers never expire, a framework that keeps declining keeps its
// turn, and agents do not take turns. docs/mesos.md lists what still differs.
func MesosConfig() Config {
	return Config{Lease: Forever, Patience: Forever, AgentsInIDOrder: true, CountClosedAgents: true}
}

// BatchConfig returns the recommended settings for queues of long jobs. It leaves
// reclaim off; its LossRatio applies once that is enabled.
func BatchConfig() Config {
	return Config{HoldAfter: For(4 * time.Hour), GuessDurations: true, Reclaim: ReclaimConfig{LossRatio: 0.2}}
}
