// Gpu runs inference tasks that share GPUs beside an elastic training job, on a
// pretend cluster of two agents with four GPUs each.
//
// Inference is guaranteed three GPUs and uses one, so training borrows the rest.
// At the peak inference takes its GPUs back, and training shrinks without stopping.
// Afterwards it grows again.
package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/allocatortest"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

const (
	peakBegins = 10 * time.Minute
	peakEnds   = 20 * time.Minute
)

func main() {
	newCluster(nil, allocatortest.Config{}, os.Stdout).Run(time.Hour)
}

// newCluster returns the agents and both frameworks, with the peak still to come.
func newCluster(t allocatortest.T, config allocatortest.Config, out io.Writer) *allocatortest.Cluster {
	config.Allocator = allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true, NoFairShare: true}}
	config.Agents = []allocator.Agent{gpuAgent("a1"), gpuAgent("a2")}
	c := allocatortest.New(t, config)
	say := func(format string, args ...any) {
		fmt.Fprintln(out, c.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
	}

	// Less than one GPU is part of one device. Min makes a request an elastic gang.
	inference := &framework{id: "inference", say: say, request: allocator.Request{
		ID: "replica", Resources: resources.MustParse("cpus:2;gpus:0.5"), Count: 2,
	}}
	training := &framework{id: "training", say: say, request: allocator.Request{
		ID: "worker", Resources: resources.MustParse("cpus:4;gpus:1"), Min: 4, Count: 7,
	}}
	c.AddFramework(inference.spec(), inference)
	c.AddFramework(training.spec(), training)

	c.After(0, guaranteeInference)
	c.After(peakBegins, func(a *allocator.Allocator) error { return inference.scale(a, 6) })
	c.After(peakEnds, func(a *allocator.Allocator) error { return inference.scale(a, 2) })
	return c
}

// gpuAgent backs its scalar of GPUs with one device for each.
func gpuAgent(id resources.AgentID) allocator.Agent {
	agent := allocator.Agent{ID: id, Resources: resources.MustParse("cpus:32;gpus:4")}
	for index := range 4 {
		agent.Devices = append(agent.Devices, allocator.Device{Resource: "gpus", ID: strconv.Itoa(index)})
	}
	return agent
}

func guaranteeInference(a *allocator.Allocator) error {
	guarantee := roles.Config{Path: "inference", Guarantee: resources.MustParseQuantities("cpus:12;gpus:3")}
	_, err := a.SetRoles(allocator.RoleUpdate{Roles: []roles.Config{guarantee}})
	return err
}
