package benchmark

import (
	"fmt"
	"testing"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

const flatAgents, flatRoles = 10_000, 1_000

// BenchmarkRound times one round of whole offers, with its events drained.
func BenchmarkRound(b *testing.B) {
	b.Run("flat", func(b *testing.B) { measureRound(b, flat(b), flatAgents) })
	b.Run("wide", func(b *testing.B) { measureRound(b, wide(b, 50_000), 50_000) })
	b.Run("tree", func(b *testing.B) { measureRound(b, tree(b), 10_000) })
	b.Run("quota", func(b *testing.B) { measureRound(b, quota(b), 3_000) })
	b.Run("volumes-1k", func(b *testing.B) { measureRound(b, volumes(b, 1_000), 1_000) })
	b.Run("volumes-10k", func(b *testing.B) { measureRound(b, volumes(b, 10_000), 10_000) })
	b.Run("mixed", func(b *testing.B) { measureMixed(b, cycle.roundAlone) })
	b.Run("mixed-cycle", func(b *testing.B) { measureMixed(b, cycle.whole) })
	b.Run("full", roundWhenFull)
	b.Run("refused", roundWhenRefused)
	b.Run("revived", roundWhenRevived)
}

// BenchmarkDecline times declining the 10,000 offers of Round/flat, one by one.
func BenchmarkDecline(b *testing.B) {
	c := flat(b)
	measure(b, steps{
		prepare: func() {
			c.round()
			c.expect("offers", flatAgents, len(c.offers))
		},
		timed: func() { c.declineAll(0) },
		check: func() { c.expect("offers left", 0, c.Stats().Offers) },
	})
}

// BenchmarkAddAgents times adding the agents of Round/flat, after its frameworks.
func BenchmarkAddAgents(b *testing.B) {
	var c *cluster
	measure(b, steps{
		prepare: func() {
			c = newCluster(b, allocator.Config{})
			c.addWhole(flatRoles, flatRole)
		},
		timed: func() { c.addAgents(flatAgents, standardAgent) },
		check: func() { c.expect("agents", flatAgents, c.Stats().Agents) },
	})
}

// measureRound times rounds a second apart, each after the offers of the one
// before were declined without a filter.
func measureRound(b *testing.B, c *cluster, offers int) {
	c.tick = time.Second
	c.round()
	reportRounds(b, measure(b, steps{
		prepare: func() { c.declineAll(0) },
		timed:   c.round,
		check:   func() { c.expect("offers", offers, len(c.offers)) },
	}))
}

func wholeCluster(b *testing.B, agents, frameworks int, role func(int) roles.Path) *cluster {
	c := newCluster(b, allocator.Config{})
	c.addWhole(frameworks, role)
	c.addAgents(agents, standardAgent)
	return c
}

func flat(b *testing.B) *cluster { return wholeCluster(b, flatAgents, flatRoles, flatRole) }

func wide(b *testing.B, agents int) *cluster {
	return wholeCluster(b, agents, 6_000, func(i int) roles.Path { return flatRole(i % 200) })
}

func tree(b *testing.B) *cluster {
	return wholeCluster(b, 10_000, 1_000, func(i int) roles.Path {
		return roles.Path(fmt.Sprintf("org%d/team%d/job%d", i/100, i/10%10, i%10))
	})
}

func quota(b *testing.B) *cluster {
	const amounts = "cpus:60;mem:10240;disk:10240"
	guarantee, limit := resources.MustParseQuantities(amounts), resources.MustParseLimits(amounts)
	configs := make([]roles.Config, 1_000)
	for i := range configs {
		configs[i] = roles.Config{Path: flatRole(i), Guarantee: guarantee, Limit: limit}
	}
	c := wholeCluster(b, 3_000, len(configs), flatRole)
	c.setRoles(configs...)
	return c
}

func volumes(b *testing.B, agents int) *cluster {
	c := wholeCluster(b, 0, 100, func(int) roles.Path { return "db" })
	for i := range agents {
		reserved, err := resources.Parse(fmt.Sprintf(
			"cpus(db):24;mem(db):4096;disk(db):3072;disk(db)<volume=v%d>:1024;ports(db):[31000-32000]", i))
		c.must(err)
		c.must(c.AddAgent(allocator.Agent{ID: agentID(i), Resources: reserved}))
	}
	return c
}

// roundWhenFull has a task on all of each agent, and releases the oldest.
func roundWhenFull(b *testing.B) {
	c := flat(b)
	c.tick = time.Second
	c.place()
	c.expect("tasks", flatAgents, c.launched)
	measureBrief(b, steps{
		prepare: func() { c.must(c.Release(taskID(c.accepted - flatAgents))) },
		timed:   c.round,
		check: func() {
			c.expect("offers", 1, len(c.offers))
			c.accept(c.offers[0])
			for range c.Events() {
				c.launched++
			}
			c.expect("launches", c.accepted, c.launched)
		},
	})
}

const refusedAgents, refusers = 2_000, 200

// refusedCluster has every framework refuse every agent, for longer than any run.
func refusedCluster(b *testing.B) *cluster {
	c := wholeCluster(b, refusedAgents, refusers, flatRole)
	for range refusers {
		c.round()
		c.refuseAll()
	}
	c.round()
	return c
}

func (c *cluster) refuseAll() {
	c.expect("offers", refusedAgents, len(c.offers))
	c.declineAll(day)
}

func roundWhenRefused(b *testing.B) {
	c := refusedCluster(b)
	c.tick = time.Microsecond // so that the day outlasts any run
	b.ReportAllocs()
	for b.Loop() {
		c.round()
	}
	c.expect("offers, all of them before the timer", refusedAgents*refusers, int(c.Stats().OffersMade))
}

// roundWhenRevived times the round after one of those frameworks has revived.
func roundWhenRevived(b *testing.B) {
	c, revived := refusedCluster(b), 0
	c.tick = time.Second
	reportRounds(b, measure(b, steps{
		prepare: func() {
			c.must(c.Revive(frameworkID(revived % refusers)))
			revived++
		},
		timed: c.round,
		check: func() {
			c.refuseAll()
			c.round()
		},
	}))
}
