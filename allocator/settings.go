package allocator

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/resources"
)

const (
	forever        = time.Duration(math.MaxInt64)
	defaultRefusal = 5 * time.Second
	maxDoublings   = 6
)

// settings is a valid [Config] with its defaults filled in.
type settings struct {
	ledger   ledger.Options
	minimums []resources.Quantities
	zone     string
	maxHolds int
	quorum   int // agents that end recovery

	shareGPUAgents, ignoreHints, unthrottled bool

	lease, backoff, patience, holdAfter, grace, recovery time.Duration

	reclaim                   ReclaimConfig
	reclaimGrace, killTimeout time.Duration
	deadZone                  int64 // in thousandths
}

func (c Config) settings() (settings, error) {
	if err := c.validate(); err != nil {
		return settings{}, err
	}
	policy, _ := sharetree.PolicyNamed(c.Sorter.String())
	s := settings{
		ledger: ledger.Options{
			Policy: policy, Seed: c.Seed, Excluded: c.FairnessExclude,
			Lending: c.Lend || c.Reclaim.Enabled, Reclaim: c.Reclaim.Enabled,
		},
		minimums: slices.Clone(c.Minimums),
		zone:     cmp.Or(c.ZoneAttribute, "zone"),
		maxHolds: cmp.Or(c.MaxHolds, 1),
		quorum:   int((int64(c.Recovery.Agents)*int64(cmp.Or(c.Recovery.Percent, 80)) + 99) / 100),

		shareGPUAgents: c.ShareGPUAgents, ignoreHints: c.IgnoreHints, unthrottled: c.Unthrottled,

		lease:     c.Lease.Or(30 * time.Second),
		backoff:   c.Backoff.Or(5 * time.Second),
		patience:  c.Patience.Or(5 * time.Second),
		holdAfter: c.HoldAfter.Or(time.Minute),
		grace:     c.Grace.Or(15 * time.Second),
		recovery:  c.Recovery.Timeout.Or(10 * time.Minute),

		reclaim:     c.Reclaim,
		killTimeout: c.Reclaim.KillTimeout.Or(time.Minute),
		deadZone:    int64(math.Round(c.Reclaim.DeadZone * 1000)),
	}
	s.reclaimGrace = c.Reclaim.Grace.Or(s.grace)
	if len(s.minimums) == 0 {
		s.minimums = []resources.Quantities{resources.MustParseQuantities("cpus:0.01"), resources.MustParseQuantities("mem:32")}
	}
	return s, nil
}

func (c Config) validate() error {
	for _, rule := range []struct {
		broken bool
		says   string
	}{
		{c.Packing != BestFit && c.Packing != Spread, "Packing is neither BestFit nor Spread"},
		{c.Lease.Or(1) == 0, "a Lease of zero would end every offer before its answer"},
		{c.Grace == Forever || c.Reclaim.Grace == Forever, "a Grace of Forever would evict nothing"},
		{c.MaxHolds < 0, "MaxHolds is negative"},
		{c.Reclaim.Delay < 0, "Reclaim.Delay is negative"},
		{c.Reclaim.MinRuntime < 0, "Reclaim.MinRuntime is negative"},
		{c.Reclaim.KillTimeout.Or(1) == 0, "a Reclaim.KillTimeout of zero would end every claim before its victims exit"},
		{!(c.Reclaim.DeadZone >= 0 && c.Reclaim.DeadZone <= 1000), "Reclaim.DeadZone is not between 0 and 1000"},
		{c.Reclaim.ObserveOnly && !c.Reclaim.Enabled, "Reclaim.ObserveOnly needs Reclaim.Enabled"},
		{c.Recovery.Agents < 0 || c.Recovery.Agents > math.MaxInt32, "Recovery.Agents is out of range"},
		{c.Recovery.Percent < 0 || c.Recovery.Percent > 100, "Recovery.Percent is not between 0 and 100"},
	} {
		if rule.broken {
			return fmt.Errorf("%w: %s", ErrInvalid, rule.says)
		}
	}
	return nil
}

// doubled returns d doubled some times, or forever.
func doubled(d time.Duration, times int) time.Duration {
	if d > forever>>times {
		return forever
	}
	return d << times
}
