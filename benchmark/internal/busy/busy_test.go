package busy

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
)

// The books check every launch, so this is also a test of the allocator.
func TestASmallClusterStaysFullAndServesGuarantees(t *testing.T) {
	config := allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true, Delay: 30 * time.Second}}
	t.Run("plain", func(t *testing.T) { runSmall(t, Options{Config: config}) })
	t.Run("devices and elastic gangs", func(t *testing.T) { runSmall(t, Options{Config: config, Devices: true, Elastic: true}) })
}

func runSmall(t *testing.T, o Options) {
	var readings time.Duration
	o.Agents, o.Seed = 100, 1
	o.Stopwatch = func() time.Duration {
		readings++
		return readings
	}
	c := Start(t, o, time.Minute)
	const ticks = 100
	for range ticks {
		c.Tick()
	}
	figures := c.Audit()
	assert.Len(t, figures.Rounds, ticks)
	assert.Greater(t, figures.Library, time.Duration(ticks), "calls besides rounds are timed")
	assert.Positive(t, figures.Launches)
	assert.Positive(t, figures.Evictions)
	assert.Greater(t, figures.CPUsUsed, 80.0)
	assert.Less(t, figures.ProbeWait, 90*time.Second)
}
