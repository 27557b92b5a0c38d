package allocatortest_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/allocatortest"
	"github.com/tender/tender/resources"
)

// busyHour runs 20 tasks of a minute on a network.
func busyHour(t *testing.T, network allocatortest.Config) (*allocatortest.Cluster, *eager) {
	network.Agents, network.Work = allocatortest.Agents(2, "cpus:2"), allocatortest.InTurn(allocatortest.Work{Runs: time.Minute})
	c := allocatortest.New(t, network)
	f := addEager(c, "f", tasks(20, "cpus:1"))
	c.Run(time.Hour)
	require.Equal(t, 20, c.Count("f", allocator.Finished))
	return c, f
}

func TestDelayedEventsAllComeInOrder(t *testing.T) {
	var made []allocator.Event
	c, f := busyHour(t, allocatortest.Config{Delay: 5 * time.Second, Master: func(_ *allocator.Allocator, e allocator.Event) error {
		made = append(made, e)
		return nil
	}})
	assert.Equal(t, fmt.Sprint(made), fmt.Sprint(f.heard))
	assert.WithinRange(t, c.History("f")[0].Start, midnight.Add(1), midnight.Add(10*time.Second))
}

func TestDroppedMessageMakesAFrameworkReconnect(t *testing.T) {
	c, f := busyHour(t, allocatortest.Config{Drop: 0.2})
	stats := c.Allocator().Stats()
	assert.Greater(t, f.connections, 1)
	assert.Less(t, len(heard[*allocator.Offer](f)), int(stats.OffersMade))
}

func TestSeedFixesTheFaults(t *testing.T) {
	storyOf := func(seed uint64) []string {
		c, _ := busyHour(t, allocatortest.Config{Delay: time.Second, Drop: 0.1, Seed: seed})
		return story(c)
	}
	assert.Equal(t, storyOf(1), storyOf(1))
	assert.NotEqual(t, storyOf(1), storyOf(2))
}

func withGPUs(agents []allocator.Agent) []allocator.Agent {
	for i := range agents {
		agents[i].Devices = []allocator.Device{{Resource: "gpus", ID: "0"}, {Resource: "gpus", ID: "1"}}
	}
	return agents
}

// The books are the main check here. Whatever has happened, all work gets done.
func TestWorkGetsDoneThroughAnyFaults(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			dice := rand.New(rand.NewPCG(seed, 1))
			seconds := func(most int) time.Duration { return time.Duration(dice.IntN(most+1)) * time.Second }
			agents := withGPUs(allocatortest.Agents(3, "cpus:4;gpus:2;ports:[1-9]"))
			c := allocatortest.New(t, allocatortest.Config{
				Allocator: reclaiming, Agents: agents, Seed: seed, Delay: seconds(1) * 3, Drop: float64(dice.IntN(3)) / 20,
				Work: func(allocator.TaskInfo) allocatortest.Work {
					return allocatortest.Work{Runs: time.Second + seconds(90), Fails: dice.IntN(10) == 0, Save: allocator.For(seconds(30))}
				},
			})
			shares, gang := tasks(12, "cpus:1;gpus:0.6"), tasks(3, "cpus:2;gpus:1")
			shares.Ports, gang.Hints = 1, allocator.Hints{allocator.HintGang: "g"}
			addEager(c, "shares", shares)
			addEager(c, "gang", gang)
			service := tasks(8, "cpus:0.5")
			service.MinAvailable, service.Retry.Elsewhere = 2, true
			addEager(c, "service", service)
			elastic := tasks(4, "cpus:0.5;gpus:0.3")
			elastic.Min = 2
			addEager(c, "elastic", elastic)

			for range 12 {
				c.Run(seconds(40))
				switch ag := agents[dice.IntN(len(agents))]; dice.IntN(5) {
				case 0:
					c.RestartFromSnapshot(seconds(1) * 30)
				case 1:
					c.RestartFromAgents(seconds(1) * 30)
				case 2:
					c.AddRival(1+dice.IntN(2), "cpus:3;gpus:1", time.Second+seconds(60))
				case 3:
					c.LoseAgent(ag.ID)
					require.NoError(t, c.Allocator().AddAgent(ag))
				case 4:
					_, err := c.Allocator().Drain([]resources.AgentID{ag.ID}, c.Now().Add(seconds(30)))
					require.NoError(t, err)
					c.Run(seconds(40))
					require.NoError(t, c.Allocator().CancelDrain(ag.ID))
				}
			}
			c.Run(24 * time.Hour)

			stats := c.Allocator().Stats()
			assert.Zero(t, stats.Tasks+stats.WaitingTasks+stats.Offers, "%+v", stats)
			assert.GreaterOrEqual(t, c.Count("shares", allocator.Finished), shares.Count)
			assert.GreaterOrEqual(t, c.Count("gang", allocator.Finished), gang.Count)
			assert.GreaterOrEqual(t, c.Count("service", allocator.Finished), service.Count)
			assert.GreaterOrEqual(t, c.Count("elastic", allocator.Finished), elastic.Count)
		})
	}
}
