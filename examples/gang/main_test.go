package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/allocatortest"
)

func assertBothFinish(t *testing.T, c *allocatortest.Cluster, within time.Duration) {
	t.Helper()
	c.Run(within)
	assert.Equal(t, members, c.Count("speech", allocator.Finished))
	assert.Equal(t, members, c.Count("vision", allocator.Finished))
}

func TestWithHintsNoTimeIsLost(t *testing.T) {
	assertBothFinish(t, newCluster(t, allocatortest.Config{}), 2*runTime)
}

func TestWithoutHintsBothRunWholeInTurn(t *testing.T) {
	for _, packing := range []allocator.Packing{allocator.BestFit, allocator.Spread} {
		c := newCluster(t, allocatortest.Config{Allocator: allocator.Config{IgnoreHints: true, Packing: packing}})
		assertBothFinish(t, c, 4*runTime)
		for _, id := range []allocator.FrameworkID{"speech", "vision"} {
			tasks := c.History(id)
			assert.Equal(t, tasks[0].Start, tasks[members-1].Start)
		}
	}
}

func TestJobThatLosesAnAgentStartsAgainWhole(t *testing.T) {
	c := newCluster(t, allocatortest.Config{})
	c.Run(runTime / 2)
	c.LoseAgent(c.History("speech")[0].Task.Agent)
	assertBothFinish(t, c, 2*runTime)
	assert.Len(t, c.History("speech"), 2*members)
}

func TestSlowMessagesOnlyDelayTheJobs(t *testing.T) {
	for seed := range uint64(10) {
		config := allocatortest.Config{Allocator: allocator.Config{IgnoreHints: seed%2 == 0}, Delay: 3 * time.Second, Seed: seed}
		assertBothFinish(t, newCluster(t, config), time.Hour)
	}
}
