package scenario_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

func configOf(t *testing.T, settings string) allocator.Config {
	sc, err := load(t, "s.json", withJob(``, `, "settings": {`+settings+`}`))
	require.NoError(t, err)
	return sc.Settings.Config()
}

func TestThePolicyAloneTurnsReclaimOn(t *testing.T) {
	lend := configOf(t, `"preset": "batch", "policy": "lend", "observe_only": true`)
	assert.Equal(t, allocator.BatchConfig().HoldAfter, lend.HoldAfter)
	assert.True(t, lend.Lend && lend.GuessDurations && !lend.Reclaim.Enabled && !lend.Reclaim.ObserveOnly)

	assert.Equal(t, allocator.ReclaimConfig{Enabled: true}, configOf(t, ``).Reclaim)
	assert.Equal(t, allocator.BatchConfig().Reclaim.LossRatio, configOf(t, `"preset": "batch"`).Reclaim.LossRatio)
	kill := configOf(t, `"preset": "batch", "policy": "kill"`).Reclaim
	assert.True(t, kill.Enabled && kill.StrictOrder && kill.LossRatio == 0 && kill.Grace == allocator.For(0))
}

func TestSettingsHaveTheLastWord(t *testing.T) {
	got := configOf(t, `"preset": "batch", "hold_after": 1, "max_holds": 2, "guess_durations": false, "delay": 3, "reclaim_grace": 4,
		"fair_share": false, "by_priority": true, "strict_order": true, "loss_ratio": 0, "min_runtime": 5,
		"max_under_notice": "cpus:6", "dead_zone": 0.7, "observe_only": true, "kill_timeout": 8`)
	limit, err := resources.ParseLimits("cpus:6")
	require.NoError(t, err)
	assert.Equal(t, allocator.ReclaimConfig{
		Enabled: true, Delay: 3 * time.Second, Grace: allocator.For(4 * time.Second), NoFairShare: true, ByPriority: true, StrictOrder: true,
		MinRuntime: 5 * time.Second, MaxUnderNotice: limit, DeadZone: 0.7, ObserveOnly: true, KillTimeout: allocator.For(8 * time.Second),
	}, got.Reclaim)
	assert.True(t, got.HoldAfter == allocator.For(time.Second) && got.MaxHolds == 2 && !got.GuessDurations)
	assert.Equal(t, allocator.Forever, configOf(t, `"hold_after": 1, "max_holds": 0`).HoldAfter)
}
