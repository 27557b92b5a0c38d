package allocator_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

var writeSnapshot = flag.String("write-snapshot", "", "write the richest snapshot to this new file, when the format gets a new version")

func richerConfig() allocator.Config {
	config := richConfig(new(int))
	config.Packing, config.HalfLife = allocator.LeastFragmentation, allocator.For(time.Hour)
	config.GuessDurations, config.EndedEvents = true, true
	return config
}

// richerAllocator adds to richAllocator something of all that came with version 2.
func richerAllocator(t *testing.T) *allocator.Allocator {
	a, err := allocator.Restore(bytes.NewReader(snapshotOf(t, richAllocator(t))), richerConfig())
	require.NoError(t, err)
	require.NoError(t, a.AddAgent(allocator.Agent{
		ID: "g1", Resources: res("gpus:3"), Attributes: placement.MustParseAttributes("rack:k1"),
		Devices: []allocator.Device{{Resource: "gpus", ID: "0"}, {Resource: "gpus", ID: "1"}, {Resource: "gpus", ID: "2"}},
	}))
	_, err = a.SetRoles(allocator.RoleUpdate{Roles: append(a.RoleConfigs(), roles.Config{Path: "lab", ChildLimit: resources.MustParseLimits("gpus:2")})})
	require.NoError(t, err)
	require.NoError(t, a.AddFramework(allocator.Framework{ID: "ml", Roles: []roles.Path{"lab/ann"}, Sized: true}))
	require.NoError(t, a.SetRequests("ml", allocator.Request{
		ID: "fit", Resources: res("gpus:0.6"), Count: 3, Min: 2, MinAvailable: 1, Retry: allocator.Retry{Max: 2, Backoff: allocator.For(time.Minute)},
		Prefer:    []placement.Constraint{placement.MustRequire(placement.Condition{Name: "rack", Op: placement.Equals, Value: "k1"})},
		Neighbors: []placement.Neighbor{{Rule: placement.Same, Attribute: "rack", Prefer: true, Wait: allocator.For(time.Minute)}},
	}))
	require.NoError(t, a.Allocate(snapshotStart.Add(21*time.Second)))
	call := allocator.Accept{Framework: "ml"}
	for e := range a.Events() {
		if o, ok := e.(*allocator.Offer); ok && o.Framework == "ml" {
			call.Offers = append(call.Offers, o.ID)
			call.Tasks = append(call.Tasks, allocator.Task{ID: allocator.TaskID(fmt.Sprint("fit", len(call.Offers))), Offer: o.ID})
		}
	}
	require.NoError(t, a.Accept(call))
	require.NoError(t, a.Advance(snapshotStart.Add(25*time.Second)))
	require.NoError(t, a.ReleaseAs("fit3", allocator.Failed))
	return a
}

// The file was written by the second release, and must never be written again.
func TestSnapshotOfVersion2Opens(t *testing.T) {
	if *writeSnapshot != "" {
		require.NoError(t, os.WriteFile(*writeSnapshot, snapshotOf(t, richerAllocator(t)), 0o644))
	}
	saved, err := os.ReadFile("testdata/v2.snapshot")
	require.NoError(t, err)
	a, err := allocator.Restore(bytes.NewReader(saved), richerConfig())
	require.NoError(t, err)

	task, err := a.Task("fit2")
	require.NoError(t, err)
	assert.Equal(t, "[gpus[1]:0.6]", fmt.Sprint(task.Devices))
	f, err := a.Framework("ml")
	require.NoError(t, err)
	assert.Equal(t, []int{2, 1, 1}, []int{f.Requests[0].Request.Min, f.Requests[0].Failed, f.Requests[0].Waiting})
	role, err := a.Role("lab/ann")
	require.NoError(t, err)
	assert.Equal(t, "gpus:2", role.Limit.String())
	assert.Positive(t, role.Usage)
	assert.Equal(t, future(t, richerAllocator(t)), future(t, a))
}
