package allocator_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
)

func TestBadConfigIsRefusedByName(t *testing.T) {
	for name, config := range map[string]allocator.Config{
		"Packing":             {Packing: 7},
		"Lease":               {Lease: allocator.For(0)},
		"Grace":               {Grace: allocator.Forever},
		"MaxHolds":            {MaxHolds: -1},
		"Reclaim.Delay":       {Reclaim: allocator.ReclaimConfig{Delay: -1}},
		"Reclaim.MinRuntime":  {Reclaim: allocator.ReclaimConfig{MinRuntime: -1}},
		"Reclaim.KillTimeout": {Reclaim: allocator.ReclaimConfig{KillTimeout: allocator.For(0)}},
		"Reclaim.DeadZone":    {Reclaim: allocator.ReclaimConfig{DeadZone: math.NaN()}},
		"Reclaim.ObserveOnly": {Reclaim: allocator.ReclaimConfig{ObserveOnly: true}},
		"Recovery.Agents":     {Recovery: allocator.RecoveryConfig{Agents: -1}},
		"Recovery.Percent":    {Recovery: allocator.RecoveryConfig{Percent: 101}},
	} {
		_, err := allocator.New(config)
		assert.ErrorIs(t, err, allocator.ErrInvalid, name)
		assert.ErrorContains(t, err, name)
	}
}

func TestExtremePeriodsLeaveTheClockRunning(t *testing.T) {
	for _, period := range []allocator.Period{allocator.For(0), allocator.For(math.MaxInt64 - 1), allocator.Forever} {
		config := reclaiming()
		config.Backoff, config.Patience, config.HoldAfter = period, period, period
		r := lentCluster(t, config, "cpus:1")
		r.want("owner", ask("r", 1, "cpus:1"), ask("gang", 4, "cpus:1", "gang=g"))
		r.expect(30, "10s notice t4 by 25s: guarantee", "25s kill t4: guarantee")
		r.release("t4")
		assert.Contains(t, r.until(200), "60s rescind owner: lease expired", period)
	}
}
