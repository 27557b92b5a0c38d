package allocator_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/roles"
	"github.com/tender/tender/sorter"
)

func TestDRFEqualisesDominantShares(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:9;mem:18")
	r.want("x", ask("x", 9, "cpus:1;mem:4"))
	r.want("y", ask("y", 9, "cpus:3;mem:1"))
	r.fill()
	r.uses("x", "cpus:3;mem:12")
	r.uses("y", "cpus:6;mem:2")
}

func TestWeightsDivideEachLevelOfTheTree(t *testing.T) {
	for _, policy := range []sorter.Policy{sorter.DRF(), sorter.HierarchicalDRF()} {
		r := newRig(t, allocator.Config{Sorter: policy})
		r.agents(4, "cpus:4")
		r.roles(roles.Config{Path: "eng", Weight: 3}, roles.Config{Path: "eng/ml", Weight: 2})
		for _, id := range []allocator.FrameworkID{"eng", "eng/ml", "eng/web", "ops"} {
			r.want(id, ask("r", 16, "cpus:1"))
		}
		r.fill()
		r.uses("ops", "cpus:4")
		r.uses("eng", "cpus:12")
		r.uses("eng/ml", "cpus:6")
		r.uses("eng/web", "cpus:3")
	}
}

func TestFrameworksOfOneRoleShareItEqually(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:8")
	r.ok(r.AddFramework(allocator.Framework{ID: "twin", Roles: []roles.Path{"x"}, Sized: true}))
	for _, id := range []allocator.FrameworkID{"x", "twin", "y"} {
		r.want(id, ask("r", 8, "cpus:1"))
	}
	r.fill()
	r.uses("y", "cpus:4")
	assert.Equal(t, "cpus:2", r.framework("twin").Used.String())
}

func TestExcludedResourceCountsInNoShare(t *testing.T) {
	r := newRig(t, allocator.Config{FairnessExclude: []string{"disk"}})
	r.agent("a1", "cpus:4;disk:1")
	r.run("x", "a1", taskOf("t", "disk:1"))
	r.want("x", ask("x", 4, "cpus:1"))
	r.want("y", ask("y", 4, "cpus:1"))
	r.fill()
	r.uses("y", "cpus:2")
}

func TestWholeAndSizedFrameworksShareOneRound(t *testing.T) {
	for _, names := range [][2]roles.Path{{"a", "z"}, {"z", "a"}} {
		r := newRig(t, allocator.Config{})
		r.agents(8, "cpus:2")
		r.whole(names[0])
		r.want(allocator.FrameworkID(names[1]), ask("r", 16, "cpus:1"))
		r.fill()
		r.uses("a", "cpus:8")
		r.uses("z", "cpus:8")
	}
}

func TestHintsAndPriorityGainARoleNothing(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:8")
	for _, id := range []allocator.RequestID{"p", "q", "r", "s"} {
		pushy := ask(id, 2, "cpus:1", "deadline=2020-01-01T00:00:00Z", "duration=1s", "gang="+string(id))
		pushy.Priority = 100
		r.want("a", pushy)
	}
	r.want("b", ask("meek", 8, "cpus:1"))
	r.fill()
	r.uses("b", "cpus:4")
}

// The case is that of Bhattacharya et al.: one child has all the GPUs, which
// makes its parent's share 1 and, under plain DRF, starves its sibling of cpus.
func TestHierarchicalDRFKeepsASiblingFedAsTasksTurnOver(t *testing.T) {
	sibling := func(policy sorter.Policy) string {
		r := newRig(t, allocator.Config{Sorter: policy, ShareGPUAgents: true, HoldAfter: allocator.Forever})
		r.agent("a1", "cpus:10;gpus:10")
		r.want("n1/cpu", ask("a", 1000, "cpus:1"))
		r.want("n2/cpu", ask("b", 1000, "cpus:1"))
		r.want("n2/gpu", ask("c", 1000, "gpus:1"))
		r.fill()
		for range 3 {
			for _, id := range r.agentInfo("a1").Tasks {
				r.release(id)
				r.fill()
			}
		}
		r.uses("n2/gpu", "gpus:10")
		return r.role("n2/cpu").Used.String()
	}
	assert.Equal(t, "cpus:5", sibling(sorter.HierarchicalDRF()))
	assert.Empty(t, sibling(sorter.DRF()))
}

func TestHierarchicalDRFCallsAResourceSaturatedWhenNoDemandForItFits(t *testing.T) {
	r := newRig(t, allocator.Config{Sorter: sorter.HierarchicalDRF(), ShareGPUAgents: true})
	r.agent("a1", "cpus:10;gpus:10")
	r.want("n2/gpu", ask("c", 9, "gpus:3"))
	r.fill()
	r.want("n1/cpu", ask("a", 10, "cpus:1"))
	r.want("n2/cpu", ask("b", 10, "cpus:1"))
	r.fill()
	r.uses("n2", "cpus:5;gpus:9")
}

func TestRandomOrderFollowsWeightsAndItsSeed(t *testing.T) {
	winners := func(seed uint64) (order string) {
		r := newRig(t, allocator.Config{Sorter: sorter.Random(), Seed: seed, Patience: allocator.Forever})
		r.agent("a1", "cpus:1")
		r.roles(roles.Config{Path: "x", Weight: 3})
		r.whole("x", "y")
		for range 1000 {
			o := r.round().offer()
			order += string(o.Framework)
			r.decline(allocator.For(0), o)
		}
		return order
	}
	order := winners(1)
	assert.InDelta(t, 750, strings.Count(order, "x"), 50)
	assert.Equal(t, order, winners(1))
	assert.NotEqual(t, order, winners(2))
}
