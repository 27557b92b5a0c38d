package allocator_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

var leastFragmentation = allocator.Config{Packing: allocator.LeastFragmentation, ShareGPUAgents: true}

// withGaps returns a rig whose devices have 0.5 and 0.7 free, and that has seen many tasks of 0.5.
func withGaps(t *testing.T, config allocator.Config) *rig {
	r := gpuRig(t, config, "0 1")
	r.run("ml", "a1", taskOn("a", "gpus:0.5", "0"), taskOn("b", "gpus:0.3", "1"))
	r.want("ml", ask("usual", 50, "gpus:0.5"))
	r.ok(r.RemoveRequests("ml", "usual"))
	r.want("ml", ask("small", 1, "gpus:0.2"))
	return r
}

func TestLeastFragmentationKeepsTheGapsThatUsualTasksFit(t *testing.T) {
	assert.Equal(t, gpus("0:0.2"), withGaps(t, allocator.Config{}).round().offer().Devices)
	assert.Equal(t, gpus("1:0.2"), withGaps(t, leastFragmentation).round().offer().Devices)
}

func TestWhatPackingHasLearnedSurvivesASnapshot(t *testing.T) {
	var stored bytes.Buffer
	r := withGaps(t, leastFragmentation)
	r.ok(r.Snapshot(&stored))
	for want, config := range map[string]allocator.Config{"1:0.2": leastFragmentation, "0:0.2": {}} {
		restored, err := allocator.Restore(bytes.NewReader(stored.Bytes()), config)
		r.ok(err)
		assert.Equal(t, gpus(want), (&rig{Allocator: restored, t: t}).round().offer().Devices)
	}
}

func TestLeastFragmentationLeavesCPUsBesideIdleDevices(t *testing.T) {
	r := gpuRig(t, leastFragmentation, "0 1")
	r.agent("plain", "cpus:64")
	r.want("ml", ask("train", 2, "cpus:4;gpus:1"))
	r.ok(r.RemoveRequests("ml", "train"))
	r.want("ml", ask("prepare", 1, "cpus:6"))
	r.round().is("offer ml plain cpus:6")
}

func TestLeastFragmentationHeedsTaintsAndNeighbors(t *testing.T) {
	const agents = 300 // more than a search passes over
	r := newRig(t, leastFragmentation)
	for i := range agents {
		spec := gpuAgent("0")
		spec.ID = resources.AgentID(fmt.Sprint("a", i))
		r.ok(r.AddAgent(spec))
	}
	r.ok(r.Taint("a0", placement.Taint{Key: "old", Effect: placement.PreferNoSchedule}))
	r.ok(r.Taint("a1", placement.Taint{Key: "hot", Effect: placement.NoSchedule}))
	apart := ask("apart", agents, "gpus:0.1")
	apart.Neighbors = []placement.Neighbor{{Rule: placement.Distinct}}
	r.want("ml", apart)
	used := r.round().agents()
	assert.Len(t, used, agents-1)
	assert.NotContains(t, used, "a1")
	assert.Equal(t, "a0", used[len(used)-1])
}
