package benchmark

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// A cliff is a workload whose things and, unless it says otherwise, operations
// both grow with n, so that an operation that scans those things makes it quadratic.
type cliff func(n int) trial

// BenchmarkScale runs each cliff at one size and at ten times that, which
// would ideally take ten times as long. It also runs at two stated limits.
func BenchmarkScale(b *testing.B) {
	for _, each := range []struct {
		name  string
		build cliff
		size  int
	}{
		{"siblings", siblings, 1_000},
		{"idle-guarantees", idleGuarantees, 1_000},
		{"blocked-guarantees", blockedGuarantees, 1_000},
		{"frameworks", frameworksInOneRole, 1_000},
		{"filters", filtersOnOneAgent, 1_000},
		{"whole-constraints", wholeConstraints, 1_000},
		{"churn-rounds", churnOverManyRounds, 1_000},
		{"churn-roles", churnUnderManyRoles, 1_000},
		{"churn", churnInBoth, 1_000},
		{"shapes", distinctShapes, 1_000},
		{"sized-constraints", sizedConstraints, 1_000},
		{"tasks", tasksOnOneAgent, 10_000},
		{"ports", fragmentedPorts, 1_000},
		{"gang", gangSize, 1_000},
		{"neighbors", onePerHost, 1_000},
		{"backlog", backlog, 1_000},
		{"hdrf", hierarchicalDRF, 1_000},
		{"no-plan", noLawfulPlan, 500},
	} {
		b.Run(each.name, func(b *testing.B) {
			for _, n := range []int{each.size, 10 * each.size} {
				b.Run(strconv.Itoa(n), func(b *testing.B) { each.build(n).measure(b) })
			}
		})
	}
	b.Run("depth-32", func(b *testing.B) { measureRound(b, deep(b), flatAgents) })
	b.Run("names-256", func(b *testing.B) { measureRound(b, manyNames(b), flatAgents) })
}

// BenchmarkHalfMillionAgents is Round/wide on 500,000 agents. Its live heap
// includes an offer of each.
func BenchmarkHalfMillionAgents(b *testing.B) {
	c := wide(b, 500_000)
	measureRound(b, c, 500_000)
	b.ReportMetric(liveHeap(c), "live-MiB")
}

// deep is flat with its roles at depth 32: the path forks at every third level.
func deep(b *testing.B) *cluster {
	return wholeCluster(b, flatAgents, flatRoles, func(i int) roles.Path {
		levels := make([]string, 32)
		for depth := range levels {
			levels[depth] = name[string]("r", i>>(depth/3)&1)
		}
		return roles.Path(strings.Join(levels, "/"))
	})
}

// manyNames is flat with 256 scalar resources on every agent.
func manyNames(b *testing.B) *cluster {
	items := []string{"cpus:24", "mem:4096"}
	for len(items) < 256 {
		items = append(items, fmt.Sprintf("device%d:4", len(items)))
	}
	c := newCluster(b, allocator.Config{})
	c.addWhole(flatRoles, flatRole)
	c.addAgents(flatAgents, resources.MustParse(strings.Join(items, ";")))
	return c
}

// A trial is work that is timed on a new cluster in each iteration.
type trial struct {
	config         allocator.Config
	prepare, timed func(*cluster)
	// offers and launches are how many there must have been in all. No trial
	// evicts anything.
	offers, launches int
}

func (t trial) measure(b *testing.B) {
	var c *cluster
	measure(b, steps{
		prepare: func() {
			c = newCluster(b, t.config)
			t.prepare(c)
		},
		timed: func() { t.timed(c) },
		check: func() {
			stats := c.Stats()
			c.expect("offers", t.offers, int(stats.OffersMade))
			c.expect("launches", t.launches, int(stats.TasksLaunched))
			c.expect("notices", 0, int(stats.NoticesSent))
		},
	})
}
