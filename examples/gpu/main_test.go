package main

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/allocatortest"
)

func TestTrainingShrinksForThePeakAndGrowsBack(t *testing.T) {
	for seed := range uint64(10) {
		c := newCluster(t, allocatortest.Config{Delay: time.Second, Seed: seed}, io.Discard)
		running := func() []int {
			return []int{c.Count("inference", allocatortest.Running), c.Count("training", allocatortest.Running)}
		}
		c.Run(5 * time.Minute)
		assert.Equal(t, []int{2, 7}, running(), "before the peak")
		c.Run(10 * time.Minute)
		assert.Equal(t, []int{6, 5}, running(), "at the peak")
		c.RestartFromSnapshot(time.Minute)
		c.Run(10 * time.Minute)
		assert.Equal(t, []int{2, 7}, running(), "after the peak")
		assert.Equal(t, 2, c.Count("training", allocator.Evicted), "the other workers never stop")
	}
}

func TestTrainingStopsWholeBelowItsMinimum(t *testing.T) {
	c := newCluster(t, allocatortest.Config{}, io.Discard)
	c.Run(time.Minute)
	c.LoseAgent("a2")
	c.Run(time.Minute)
	assert.Zero(t, c.Count("training", allocatortest.Running), "the three GPUs that are left are too few")
}

func TestBothRecoverFromDroppedMessagesAndALostMaster(t *testing.T) {
	for seed := range uint64(30) {
		c := newCluster(t, allocatortest.Config{Delay: time.Second, Drop: 0.05, Seed: seed}, io.Discard)
		c.Run(peakBegins + 5*time.Second)
		c.RestartFromAgents(time.Minute)
		c.Run(5 * time.Minute)
		assert.Equal(t, 6, c.Count("inference", allocatortest.Running), "at the peak, with seed %d", seed)
		c.Run(time.Hour)
		assert.Equal(t, 2, c.Count("inference", allocatortest.Running), "seed %d", seed)
		assert.Equal(t, 7, c.Count("training", allocatortest.Running), "seed %d", seed)
	}
}

func Example() {
	main()
	// Output:
	// 00:00:00 replica-01 starts on a1 with CUDA_VISIBLE_DEVICES=0
	// 00:00:00 replica-02 starts on a1 with CUDA_VISIBLE_DEVICES=0
	// 00:00:00 worker-01 starts on a1 with CUDA_VISIBLE_DEVICES=1
	// 00:00:00 worker-02 starts on a1 with CUDA_VISIBLE_DEVICES=2
	// 00:00:00 worker-03 starts on a1 with CUDA_VISIBLE_DEVICES=3
	// 00:00:00 worker-04 starts on a2 with CUDA_VISIBLE_DEVICES=0
	// 00:00:00 worker-05 starts on a2 with CUDA_VISIBLE_DEVICES=1
	// 00:00:00 worker-06 starts on a2 with CUDA_VISIBLE_DEVICES=2
	// 00:00:00 worker-07 starts on a2 with CUDA_VISIBLE_DEVICES=3
	// 00:10:00 inference scales to 6 tasks
	// 00:10:15 worker-07 is stopped for a guarantee
	// 00:10:15 worker-06 is stopped for a guarantee
	// 00:10:15 replica-03 starts on a2 with CUDA_VISIBLE_DEVICES=3
	// 00:10:15 replica-04 starts on a2 with CUDA_VISIBLE_DEVICES=3
	// 00:10:15 replica-05 starts on a2 with CUDA_VISIBLE_DEVICES=2
	// 00:10:15 replica-06 starts on a2 with CUDA_VISIBLE_DEVICES=2
	// 00:20:00 inference scales to 2 tasks
	// 00:20:00 worker-08 starts on a2 with CUDA_VISIBLE_DEVICES=2
	// 00:20:00 worker-09 starts on a2 with CUDA_VISIBLE_DEVICES=3
}
