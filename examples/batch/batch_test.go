package batch_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/allocatortest"
	"github.com/tender/tender/examples/batch"
)

func TestEveryTaskFinishesOnce(t *testing.T) {
	c := allocatortest.New(t, allocatortest.Config{
		Allocator: allocator.Config{EndedEvents: true},
		Agents:    allocatortest.Agents(2, "cpus:4;mem:4096"),
		Work:      allocatortest.InTurn(allocatortest.Work{Runs: time.Second, Fails: true}, allocatortest.Work{Runs: time.Minute}),
	})
	c.AddFramework(batch.Spec, &batch.Job{Left: 10})
	c.Run(90 * time.Second)
	c.LoseAgent("a1")
	c.RestartFromAgents(time.Minute)
	c.Run(time.Hour)
	assert.Equal(t, 1, c.Count("batch", allocator.Failed))
	assert.Equal(t, 10, c.Count("batch", allocator.Finished))
}

func TestEveryTaskFinishesOnceOnABadNetwork(t *testing.T) {
	for seed := range uint64(20) {
		c := allocatortest.New(t, allocatortest.Config{
			Allocator: allocator.Config{EndedEvents: true, Reclaim: allocator.ReclaimConfig{Enabled: true}},
			Agents:    allocatortest.Agents(2, "cpus:4;mem:4096"),
			Work:      allocatortest.InTurn(allocatortest.Work{Runs: time.Minute, Save: allocator.For(time.Second)}),
			Delay:     5 * time.Second, Drop: 0.1, Seed: seed,
		})
		c.AddFramework(batch.Spec, &batch.Job{Left: 10})
		c.Run(90 * time.Second)
		c.AddRival(1, "cpus:4", time.Minute)
		c.Run(10 * time.Second)
		c.RestartFromSnapshot(time.Minute)
		c.Run(time.Hour)
		assert.Equal(t, 10, c.Count("batch", allocator.Finished), "seed %d", seed)
	}
}

func TestJobGivesUpAfterThreeRetries(t *testing.T) {
	c := allocatortest.New(t, allocatortest.Config{
		Agents: allocatortest.Agents(2, "cpus:4;mem:4096"),
		Work:   allocatortest.InTurn(allocatortest.Work{Runs: time.Second, Fails: true}),
	})
	c.AddFramework(batch.Spec, &batch.Job{Left: 1})
	c.Run(time.Hour)
	assert.Equal(t, 4, c.Count("batch", allocator.Failed))
}
