package benchmark

import (
	"fmt"
	"testing"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// BenchmarkBlocked times a round that starts one small task, while other work
// waits that no hold or claim can help. That work should cost nothing.
func BenchmarkBlocked(b *testing.B) {
	reclaim := allocator.ReclaimConfig{Enabled: true}
	b.Run("drained-holds", func(b *testing.B) { measureBlocked(b, pinnedToDrained(b, allocator.Config{})) })
	b.Run("drained-reclaim", func(b *testing.B) {
		measureBlocked(b, pinnedToDrained(b, allocator.Config{HoldAfter: allocator.Forever, Reclaim: reclaim}))
	})
	b.Run("no-rack", func(b *testing.B) { measureBlocked(b, noRackToClear(b)) })
}

// The frameworks of these benchmarks, each in a role of its own.
const (
	blocked = iota
	batch
	service
	web
	tenants
)

var fourCPUs = resources.MustParse("cpus:4")

// measureBlocked has the web framework run one task after another, a second apart.
func measureBlocked(b *testing.B, c *cluster) {
	shape, started := resources.MustParse("cpus:1"), 0
	c.now, c.tick = c.now.Add(2*time.Minute), time.Second
	c.round()
	waiting, others := c.Stats().WaitingTasks, c.launched
	measureBrief(b, steps{
		prepare: func() { started++ },
		timed: func() {
			c.request(web, started, shape)
			c.place()
		},
		check: func() {
			c.expect("launches", others+started, c.launched)
			c.must(c.Release(taskID(c.accepted - 1)))
		},
	})
	c.expect("waiting tasks", waiting, c.Stats().WaitingTasks)
	c.expect("notices", 0, int(c.Stats().NoticesSent))
}

// pinnedToDrained has 1,500 requests that each want their own drained agent, and
// as many other agents, all full but one.
func pinnedToDrained(b *testing.B, config allocator.Config) *cluster {
	const n = 1_500
	c := newCluster(b, config)
	c.addSized(tenants, flatRole)
	c.addHosts(2*n, fourCPUs)
	for i := range n {
		_, err := c.Drain([]resources.AgentID{agentID(i)}, c.now)
		c.must(err)
	}
	c.request(batch, n-1, fourCPUs)
	c.place()
	for i := range n {
		c.must(c.SetRequests(frameworkID(blocked),
			allocator.Request{ID: requestID(i), Resources: fourCPUs, Count: 1, Constraint: onHost(i)}))
	}
	return c
}

// noRackToClear has ten guaranteed gangs that each need a whole rack, and a
// guaranteed task in each of the 32 racks.
func noRackToClear(b *testing.B) *cluster {
	const racks, rackSize = 32, 16
	oneGPU, fourGPUs := resources.MustParse("gpus:1"), resources.MustParse("gpus:4")
	c := newCluster(b, allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true, NoFairShare: true}})
	c.addSized(tenants, flatRole)
	for i := range racks * rackSize {
		rack := placement.MustParseAttributes(name[string]("rack:r", i/rackSize))
		c.must(c.AddAgent(allocator.Agent{ID: agentID(i), Resources: fourGPUs, Attributes: rack}))
	}
	c.must(c.AddAgent(allocator.Agent{ID: "plain", Resources: fourCPUs}))
	c.setRoles(guarantee(flatRole(blocked), "gpus:256"), guarantee(flatRole(service), fmt.Sprint("gpus:", racks)))
	c.must(c.SetRequests(frameworkID(service), allocator.Request{
		ID: "model", Resources: oneGPU, Count: racks,
		Neighbors: []placement.Neighbor{{Rule: placement.Distinct, Attribute: "rack"}},
	}))
	c.place()
	c.request(batch, racks*(4*rackSize-1), oneGPU)
	c.place()
	c.expect("launches", racks*rackSize*4, c.launched)
	for i := range 10 {
		c.must(c.SetRequests(frameworkID(blocked), allocator.Request{
			ID: requestID(i), Resources: fourGPUs, Count: rackSize,
			Hints:     allocator.Hints{allocator.HintGang: name[string]("gang", i)},
			Neighbors: []placement.Neighbor{{Rule: placement.Same, Attribute: "rack"}},
		}))
	}
	return c
}
