package benchmark

import (
	"fmt"
	"testing"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

// BenchmarkPlace times sized offers.
func BenchmarkPlace(b *testing.B) {
	b.Run("small", placeSmall)
	b.Run("large", placeLarge)
	b.Run("stuck", placeStuck)
	b.Run("held", placeHeld)
}

// placeSmall declares, offers, accepts and launches 10,000 tasks from 2 roles
// on 5,000 agents.
func placeSmall(b *testing.B) {
	shape := resources.MustParse("cpus:1;mem:10")
	var c *cluster
	measure(b, steps{
		prepare: func() {
			c = newCluster(b, allocator.Config{})
			c.addSized(2, flatRole)
			c.addAgents(5_000, resources.MustParse("cpus:3;mem:30"))
		},
		timed: func() {
			c.request(0, 5_000, shape)
			c.request(1, 5_000, shape)
			c.place()
		},
		check: func() { c.expect("launches", 10_000, c.launched) },
	})
}

const largeAgents, largeRoles, largeTasks = 50_000, 1_000, 1_000_000

// placeLarge does the same for a million tasks, and reports the heap that they
// and their agents keep.
func placeLarge(b *testing.B) {
	var c *cluster
	measure(b, steps{
		prepare: func() { c = largeCluster(b) },
		timed:   func() { fillLarge(c) },
		check:   func() { c.expect("launches", largeTasks, c.launched) },
	})
	b.ReportMetric(liveHeap(c), "live-MiB")
}

func largeCluster(b *testing.B) *cluster {
	c := newCluster(b, allocator.Config{})
	c.addSized(largeRoles, flatRole)
	c.addAgents(largeAgents, resources.MustParse("cpus:40;mem:81920"))
	return c
}

// fillLarge has each role run 20 tasks of each of 50 shapes, which takes three
// quarters of the cpus.
func fillLarge(c *cluster) {
	requests := make([]allocator.Request, 50)
	for i := range requests {
		shape := resources.MustParse(fmt.Sprintf("cpus:%g;mem:%d", 0.5*float64(1+i%5), 512*(1+i/5)))
		requests[i] = allocator.Request{ID: requestID(i), Resources: shape, Count: largeTasks / largeRoles / len(requests)}
	}
	for i := range largeRoles {
		c.must(c.SetRequests(frameworkID(i), requests...))
	}
	c.place()
}

const (
	running, waitingRoles, stuckRequests = 80_000, 1_000, 100_000
	stuckAgents                          = 10_000
	filler                               = waitingRoles
)

var small = resources.MustParse("cpus:1;mem:1024")

// stuckCluster has 10,000 agents that are full of 1-cpu tasks. 1,000 roles wait
// with 100 requests each, which would fit an empty agent but need at least 2 cpus.
func stuckCluster(b *testing.B) *cluster {
	c := newCluster(b, allocator.Config{})
	c.addSized(waitingRoles+1, flatRole)
	c.addAgents(stuckAgents, resources.MustParse("cpus:8;mem:16384"))
	c.request(filler, running, small)
	c.place()

	requests := make([]allocator.Request, stuckRequests/waitingRoles)
	for i := range requests {
		shape := resources.MustParse(fmt.Sprintf("cpus:%d;mem:%d", 2+i%5, 512*(1+i/5)))
		requests[i] = allocator.Request{ID: requestID(i), Resources: shape, Count: 1}
	}
	for i := range waitingRoles {
		c.must(c.SetRequests(frameworkID(i), requests...))
	}
	c.round()
	return c
}

// heldCluster is stuckCluster once its requests have waited long enough for
// holds. Its rounds are a second apart.
func heldCluster(b *testing.B) *cluster {
	c := stuckCluster(b)
	c.tick = time.Minute
	c.round()
	c.tick = time.Second
	c.expect("holds", 1, c.Stats().Holds)
	return c
}

// placeStuck times a round after one small task was released, on each agent in
// turn. Another then takes its place, unless a hold keeps it.
func placeStuck(b *testing.B) {
	c, released := heldCluster(b), 0
	measureBrief(b, steps{
		prepare: func() {
			next := released
			if next < running { // best fit filled one agent after another
				next = next%stuckAgents*(running/stuckAgents) + next/stuckAgents
			}
			c.must(c.Release(taskID(next)))
			released++
		},
		timed: c.round,
		check: func() {
			for _, offer := range c.offers {
				c.accept(offer)
			}
			c.request(filler, running+released, small)
			c.place()
		},
	})
	stats := c.Stats()
	c.expect("holds", 1, stats.Holds)
	if stats.Tasks < running*99/100 || stats.WaitingTasks < stuckRequests*99/100 {
		b.Fatalf("the cluster did not stay stuck: %d tasks run, and %d wait", stats.Tasks, stats.WaitingTasks)
	}
}

// placeHeld times 100 rounds, each after one more task was released and not
// replaced, so that holds gather room and their requests start.
func placeHeld(b *testing.B) {
	var c *cluster
	measure(b, steps{
		prepare: func() { c = heldCluster(b) },
		timed:   func() { c.turnOver(100) },
		check:   func() { c.expect("holds", 1, c.Stats().Holds) },
	})
}
