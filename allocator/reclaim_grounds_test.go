package allocator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/roles"
)

func TestRoleWithinAllThatItsGuaranteeNamesGivesLast(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a", "cpus:4;gpus:2")
	r.roles(guaranteed("ml", "gpus:2"), guaranteed("web", "cpus:1"))
	r.run("ml", "a", taskOf("train", "cpus:2;gpus:2"))
	r.run("etl", "a", taskOf("load", "cpus:2"))
	r.ok(r.AddFramework(allocator.Framework{ID: "web", Roles: []roles.Path{"web"}, Sized: true, GPU: true}))
	r.want("web", ask("r", 1, "cpus:1"))
	assert.Equal(t, allocator.TaskID("load"), r.round().notice().Victims[0].Task)
}

func TestClaimThatLosesItsGuaranteeMustPayForAFairShare(t *testing.T) {
	config := reclaiming()
	config.Reclaim.LossRatio = 1
	r := newRig(t, config)
	r.agent("a", "cpus:2")
	r.roles(guaranteed("owner", "cpus:1"))
	r.run("guest", "a", taskOf("t1", "cpus:1"), taskOf("t2", "cpus:1"))
	r.expect(86_400)
	r.want("owner", ask("r", 1, "cpus:1"))
	r.round().notice()
	r.roles()
	r.round().is("withdraw guest")
}

func TestClaimOnWhatAnotherLeavesOverExpectsToWaitAsLong(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a", "cpus:2")
	r.roles(guaranteed("owner", "cpus:2"))
	r.run("guest", "a", taskOf("t", "cpus:2"))
	r.want("owner", ask("r", 2, "cpus:1"))
	deadline := r.round().notice().Deadline
	claims, err := r.Claims()
	r.ok(err)
	require.Len(t, claims, 2)
	assert.Empty(t, claims[1].Victims)
	assert.Equal(t, deadline, claims[1].ExpectedStart)
}
