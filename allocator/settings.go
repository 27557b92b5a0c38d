package allocator

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/resources"
)

func (c Config) settings() (cluster.Settings, error) {
	if err := c.validate(); err != nil {
		return cluster.Settings{}, err
	}
	policy, _ := sharetree.PolicyNamed(c.Sorter.String())
	s := cluster.Settings{
		Ledger: ledger.Options{
			Policy: policy, Seed: c.Seed, Excluded: c.FairnessExclude, UncountedShared: c.UncountedSharedVolumes,
			Lending: c.Lend || c.Reclaim.Enabled, Reclaim: c.Reclaim.Enabled,
		},
		Minimums:      slices.Clone(c.Minimums),
		Zone:          cmp.Or(c.ZoneAttribute, "zone"),
		StepsPerAgent: 45, LeastSteps: 45_000,
		MaxHolds: cmp.Or(c.MaxHolds, 1),
		Quorum:   int((int64(c.Recovery.Agents)*int64(cmp.Or(c.Recovery.Percent, 80)) + 99) / 100),

		AgentsInIDOrder: c.AgentsInIDOrder, CountClosedAgents: c.CountClosedAgents,
		GuessDurations: c.GuessDurations, EndedEvents: c.EndedEvents,
		Spread: c.Packing == Spread, ShareGPUAgents: c.ShareGPUAgents, IgnoreHints: c.IgnoreHints, Unthrottled: c.Unthrottled,

		HalfLife:  c.HalfLife.Or(0),
		Lease:     c.Lease.Or(30 * time.Second),
		Backoff:   c.Backoff.Or(5 * time.Second),
		Patience:  c.Patience.Or(5 * time.Second),
		HoldAfter: c.HoldAfter.Or(time.Minute),
		Grace:     c.Grace.Or(15 * time.Second),
		Recovery:  c.Recovery.Timeout.Or(10 * time.Minute),

		Reclaim:     reclaimIn(c.Reclaim),
		KillTimeout: c.Reclaim.KillTimeout.Or(time.Minute),
		DeadZone:    int64(math.Round(c.Reclaim.DeadZone * 1000)),
	}
	s.ReclaimGrace = c.Reclaim.Grace.Or(s.Grace)
	if len(s.Minimums) == 0 {
		s.Minimums = []resources.Quantities{resources.MustParseQuantities("cpus:0.01"), resources.MustParseQuantities("mem:32")}
	}
	return s, nil
}

func (c Config) validate() error {
	for _, rule := range []struct {
		broken bool
		says   string
	}{
		{!c.Packing.known(), unknownPacking},
		{c.Lease.Or(1) == 0, "a Lease of zero would end every offer before its answer"},
		{c.Grace == Forever || c.Reclaim.Grace == Forever, "a Grace of Forever would evict nothing"},
		{c.HalfLife == Forever, "a HalfLife of Forever would record no usage"},
		{c.MaxHolds < 0, "MaxHolds is negative"},
		{c.Reclaim.Delay < 0, "Reclaim.Delay is negative"},
		{c.Reclaim.MinRuntime < 0, "Reclaim.MinRuntime is negative"},
		{c.Reclaim.KillTimeout.Or(1) == 0, "a Reclaim.KillTimeout of zero would end every claim before its victims exit"},
		{!(c.Reclaim.DeadZone >= 0 && c.Reclaim.DeadZone <= 1000), "Reclaim.DeadZone is not between 0 and 1000"},
		{!(c.Reclaim.LossRatio >= 0 && c.Reclaim.LossRatio <= 1e9), "Reclaim.LossRatio is not between 0 and 1e9"},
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
