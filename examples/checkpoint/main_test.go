package main

import (
	"log"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/allocatortest"
	"github.com/tender/tender/roles"
)

func TestEvictedWorkersResumeElsewhereAndLoseNothing(t *testing.T) {
	dir, out := t.TempDir(), new(strings.Builder)
	synctest.Test(t, func(*testing.T) { run(dir, log.New(out, "", 0)) })
	assert.Contains(t, out.String(), "prod starts")

	var moved int
	for _, name := range workers {
		var result chain
		require.NoError(t, result.load(filepath.Join(dir, string(name))))
		assert.Equal(t, undisturbed(string(name)), result)

		const agent, step = 1, 2
		lines := regexp.MustCompile(string(name)+` (?:starts|saves) on (\w+) at step (\d+)`).FindAllStringSubmatch(out.String(), -1)
		if len(lines) == 4 {
			saved, resumed := lines[1], lines[2]
			assert.NotEqual(t, saved[agent], resumed[agent])
			assert.Equal(t, saved[step], resumed[step])
			assert.NotEqual(t, "0", resumed[step])
			moved++
		}
	}
	assert.Equal(t, 2, moved, out)
}

func TestNoWorkIsDoneTwiceOnABadNetwork(t *testing.T) {
	for seed := range uint64(10) {
		c := allocatortest.New(t, allocatortest.Config{
			Allocator: allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true}},
			Agents:    allocatortest.Agents(2, "cpus:2"),
			Work:      allocatortest.InTurn(allocatortest.Work{Runs: time.Hour, Save: allocator.For(saveTime)}),
			Delay:     time.Second, Drop: 0.1, Seed: seed,
		})
		c.AddFramework(allocator.Framework{ID: "batch", Roles: []roles.Path{"batch"}, Sized: true}, batch{})
		c.Run(30 * time.Minute)
		c.AddRival(1, "cpus:2", 10*time.Minute)
		c.Run(2 * time.Hour)

		var busy time.Duration
		for _, task := range c.History("batch") {
			busy += task.End.Sub(task.Start)
		}
		saves := c.Count("batch", allocator.Evicted)
		assert.GreaterOrEqual(t, saves, 2)
		assert.Equal(t, len(workers), c.Count("batch", allocator.Finished))
		assert.Equal(t, time.Duration(len(workers))*time.Hour+time.Duration(saves)*saveTime, busy)
	}
}
