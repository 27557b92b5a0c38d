package benchmark

import (
	"strconv"
	"testing"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// BenchmarkTaint times emptying 100 and 1,000 agents of 100 tasks each by a
// NoExecute taint: the taints, timers, notices, kills and releases. The tasks
// are of 10 frameworks, which tolerate it for between 0 and 9 minutes.
func BenchmarkTaint(b *testing.B) {
	for _, agents := range []int{100, 1_000} {
		b.Run(strconv.Itoa(agents), func(b *testing.B) { taintAll(b, agents) })
	}
}

func taintAll(b *testing.B, agents int) {
	taint := placement.Taint{Key: "unreachable", Effect: placement.NoExecute}
	var c *cluster
	measure(b, steps{
		prepare: func() { c = tolerantCluster(b, agents, taint) },
		timed: func() {
			for i := range agents {
				c.must(c.Taint(agentID(i), taint))
			}
			for range 20 {
				c.allocate()
				c.releaseKilled()
			}
		},
		check: func() {
			c.expect("kills", 100*agents, int(c.Stats().TasksKilled))
			c.expect("tasks left", 0, c.Stats().Tasks)
		},
	})
}

func tolerantCluster(b *testing.B, agents int, taint placement.Taint) *cluster {
	const frameworks = 10
	c := newCluster(b, allocator.Config{Unthrottled: true, Packing: allocator.Spread})
	c.tick = 30 * time.Second
	c.addSized(frameworks, flatRole)
	c.addAgents(agents, resources.MustParse("cpus:100;mem:102400"))
	for i := range frameworks {
		c.must(c.SetRequests(frameworkID(i), allocator.Request{
			ID:          "work",
			Resources:   resources.MustParse("cpus:1;mem:1024"),
			Count:       100 * agents / frameworks,
			Tolerations: []placement.Toleration{{Key: taint.Key, For: allocator.For(time.Duration(i) * time.Minute)}},
		}))
	}
	c.place()
	c.expect("launches", 100*agents, c.launched)
	return c
}

// releaseKilled drains the events, and releases every task that is killed.
func (c *cluster) releaseKilled() {
	for event := range c.Events() {
		if kill, ok := event.(*allocator.Kill); ok {
			c.must(c.Release(kill.Task))
		}
	}
}
