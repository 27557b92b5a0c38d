package benchmark

import (
	"fmt"
	"testing"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// BenchmarkReclaim times a role taking back every GPU of a cluster that another
// has filled with 1-GPU tasks: the request, notices, releases and offers.
func BenchmarkReclaim(b *testing.B) {
	b.Run("small", func(b *testing.B) { reclaimAll(b, 500) })
	b.Run("large", func(b *testing.B) { reclaimAll(b, 5_000) })
}

func reclaimAll(b *testing.B, agents int) {
	const borrower, owner = 0, 1
	gpus := 8 * agents
	shape := resources.MustParse("cpus:4;mem:16384;gpus:1")
	var c *cluster
	measure(b, steps{
		prepare: func() {
			c = newCluster(b, allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true}})
			c.addSized(2, flatRole)
			c.addAgents(agents, resources.MustParse("cpus:64;mem:262144;gpus:8"))
			c.setRoles(guarantee(flatRole(owner), fmt.Sprintf("gpus:%d", gpus)))
			c.request(borrower, gpus, shape)
			c.place()
			c.expect("borrowed", gpus, c.launched)
		},
		timed: func() {
			c.request(owner, gpus, shape)
			c.allocate()
			c.releaseVictims()
			c.round()
		},
		check: func() {
			info, err := c.Framework(frameworkID(owner))
			c.must(err)
			c.expect("offers to the owner", gpus, info.Requests[0].Offered)
			c.expect("evictions", gpus, int(c.Stats().TasksEvicted))
		},
	})
}

func guarantee(role roles.Path, amounts string) roles.Config {
	return roles.Config{Path: role, Guarantee: resources.MustParseQuantities(amounts)}
}

// releaseVictims drains the events, and releases every task under notice.
func (c *cluster) releaseVictims() {
	for event := range c.Events() {
		if notice, ok := event.(*allocator.Notice); ok {
			for _, victim := range notice.Victims {
				c.must(c.Release(victim.Task))
			}
		}
	}
}
