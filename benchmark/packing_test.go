package benchmark

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

// BenchmarkPacking times a task's whole life in a GPU cluster that is asked for all
// that it has, and in which work turns over. A task that does not fit is dropped.
// Tasks come in some 150 shapes, or in the unlike rows each asks for its own amount of memory.
func BenchmarkPacking(b *testing.B) {
	for _, row := range []struct {
		agents int
		unlike bool
	}{{1_000, false}, {5_000, false}, {1_000, true}} {
		for _, packing := range []allocator.Packing{allocator.BestFit, allocator.LeastFragmentation} {
			policy, _ := packing.MarshalText() // both are valid
			b.Run(fmt.Sprintf("%s/agents=%d/unlike=%t", policy, row.agents, row.unlike), func(b *testing.B) {
				c := newGPUCluster(b, packing, row.agents, row.unlike)
				c.warmUp()
				const tasks = 10_000
				var used int64
				times := measure(b, steps{
					prepare: func() { used = 0 },
					timed: func() {
						for range tasks {
							c.step()
							used += c.used
						}
					},
					check: func() { c.expect("thousandths in use", int(c.used), int(c.Stats().OfferedOrUsed.Get("gpus"))) },
				})
				b.ReportMetric(float64(mean(times))/tasks, "ns/task")
				b.ReportMetric(100*float64(used)/tasks/float64(c.Stats().Total.Get("gpus")), "%-allocated")
			})
		}
	}
}

// A gpuCluster gets one task at each step.
type gpuCluster struct {
	*cluster
	dice   *rand.Rand
	unlike bool
	// lifetime is the mean number of steps that a task runs, and ends lists the tasks by their last.
	lifetime, steps, arrivals int
	ends                      map[int][]*allocator.Launch
	used                      int64
}

// gpuAsks are the thousandths that tasks ask for, each as often as it is listed.
var gpuAsks = []resources.Amount{
	50, 160, 230, 320, 320, 470, 470, 550, 650, 810, 810, 1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000, 2000,
}

func newGPUCluster(b *testing.B, packing allocator.Packing, agents int, unlike bool) *gpuCluster {
	c := &gpuCluster{
		cluster: newCluster(b, allocator.Config{Packing: packing, HoldAfter: allocator.Forever}),
		dice:    rand.New(rand.NewPCG(1, 2)), unlike: unlike, ends: map[int][]*allocator.Launch{},
	}
	c.addSized(1, flatRole)
	for i := range agents {
		gpus := []int{2, 4, 8, 8}[i%4]
		spec := allocator.Agent{ID: agentID(i), Resources: resources.MustParse(fmt.Sprintf("cpus:%d;mem:%d;gpus:%d", 16+10*gpus, 49152*gpus, gpus))}
		for id := range gpus {
			spec.Devices = append(spec.Devices, allocator.Device{Resource: "gpus", ID: strconv.Itoa(id)})
		}
		c.must(c.AddAgent(spec))
	}
	var asked resources.Amount
	for _, gpus := range gpuAsks {
		asked += gpus
	}
	c.lifetime = int(c.Stats().Total.Get("gpus")) * len(gpuAsks) / int(asked)
	return c
}

func (c *gpuCluster) nextShape() resources.Resources {
	gpus := gpuAsks[c.dice.IntN(len(gpuAsks))]
	if c.dice.IntN(200) == 0 {
		gpus = 4000 << c.dice.IntN(2)
	}
	cpus := resources.Unit + gpus*resources.Amount(4+3*c.dice.IntN(4))
	mem := gpus * resources.Amount(16384*(1+c.dice.IntN(3)))
	if c.unlike {
		mem += resources.Amount(c.dice.IntN(4096)) * resources.Unit
	}
	shape, err := resources.New(resources.Scalar("cpus", cpus), resources.Scalar("gpus", gpus), resources.Scalar("mem", mem))
	c.must(err)
	return shape
}

// warmUp fills the cluster at once, and then lets half of that work turn over.
func (c *gpuCluster) warmUp() {
	for range c.lifetime {
		c.arrive()
	}
	for range c.lifetime * 7 / 10 {
		c.step()
	}
}

func (c *gpuCluster) step() {
	for _, task := range c.ends[c.steps] {
		c.must(c.Release(task.Task))
		c.count(task, -1)
	}
	delete(c.ends, c.steps)
	c.steps++
	c.arrive()
}

func (c *gpuCluster) arrive() {
	c.arrivals++
	c.must(c.SetRequests(frameworkID(0), allocator.Request{ID: requestID(c.arrivals), Count: 1, Resources: c.nextShape()}))
	c.allocate()
	end := c.steps + int(c.dice.ExpFloat64()*float64(c.lifetime))
	for event := range c.Events() {
		switch e := event.(type) {
		case *allocator.Offer:
			c.accept(e)
		case *allocator.Launch:
			c.ends[end] = append(c.ends[end], e)
			c.count(e, 1)
		}
	}
	c.must(c.RemoveRequests(frameworkID(0), requestID(c.arrivals)))
}

func (c *gpuCluster) count(task *allocator.Launch, sign int64) {
	for _, d := range task.Devices {
		c.used += sign * int64(d.Amount)
	}
}
