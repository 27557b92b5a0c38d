package allocator_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/roles"
	"github.com/tender/tender/sorter"
)

func remembering(seconds int) allocator.Config {
	return allocator.Config{HalfLife: forSeconds(seconds), HoldAfter: allocator.Forever}
}

func TestUsageIsTheSameWheneverRoundsRun(t *testing.T) {
	usageWithRoundsEvery := func(step int) float64 {
		r := newRig(t, remembering(100))
		r.agents(1, "cpus:4")
		r.run("lab/ml", "a1", taskOf("t", "cpus:3"))
		r.want("lab/ml", ask("gang", 2, "cpus:1", "gang=g")) // each search takes a cpu, and gives it back
		for n := 0; n <= 420; n += step {
			r.ok(r.Reconsider())
			if r.at(n); n == 210 {
				r.ok(r.RemoveRequests("lab/ml", "gang"))
				r.release("t")
			}
		}
		assert.Equal(t, r.role("lab").Usage, r.role("lab/ml").Usage)
		return r.role("lab").Usage
	}
	usage := usageWithRoundsEvery(210)
	assert.InDelta(t, 0.75*(1-math.Exp2(-2.1))*math.Exp2(-2.1), usage, 1e-9)
	assert.Equal(t, usage, usageWithRoundsEvery(7))
	assert.Equal(t, usage, usageWithRoundsEvery(1))
}

func TestUsageFollowsTheSizeOfTheCluster(t *testing.T) {
	r := newRig(t, remembering(100))
	r.agents(1, "cpus:1")
	r.run("x", "a1", taskOf("t", "cpus:1"))
	r.at(100)
	r.agents(3, "cpus:1")
	r.at(200)
	assert.InDelta(t, 0.375, r.role("x").Usage, 1e-9)
}

func TestUsageOutlastsARolesFrameworksAndANewHalfLife(t *testing.T) {
	r := newRig(t, remembering(100))
	r.agents(1, "cpus:1")
	r.roles(roles.Config{Path: "x", Weight: 2})
	r.run("x", "a1", taskOf("t", "cpus:1"))
	r.at(100)
	r.ok(r.RemoveFramework("x"))
	r.at(200)
	assert.InDelta(t, 0.25, r.role("x").Usage, 1e-9)
	r.reopen(remembering(30))
	r.want("x")
	r.at(230)
	assert.InDelta(t, 0.125, r.role("x").Usage, 1e-9)
	r.reopen(allocator.Config{})
	assert.Zero(t, r.role("x").Usage)
}

// Each job takes the whole cluster, so shares are zero whenever there is a choice.
func TestHistoryMakesWeightsHoldOverTime(t *testing.T) {
	for _, policy := range []sorter.Policy{sorter.DRF(), sorter.HierarchicalDRF()} {
		config := remembering(200)
		config.Sorter = policy
		r := newRig(t, config)
		r.agents(1, "cpus:1")
		r.roles(roles.Config{Path: "lab/long", Weight: 3})
		lengths := map[roles.Path]int{"lab/long": 10, "lab/short": 1, "ops": 4}
		for role := range lengths {
			r.want(allocator.FrameworkID(role), ask("job", 10_000, "cpus:1"))
		}
		had := map[roles.Path]float64{}
		for now := 0; now < 4000; {
			role := r.fill().offer().Role
			now += lengths[role]
			had[role] += float64(lengths[role]) / 4000
			r.ok(r.Advance(second(now)))
			r.release(r.agentInfo("a1").Tasks...)
		}
		assert.InDeltaMapValues(t, map[roles.Path]float64{"lab/long": 0.375, "lab/short": 0.125, "ops": 0.5}, had, 0.02, policy)
	}
}

func TestCoveredWorkGoesFirstWhateverItsHistory(t *testing.T) {
	config := remembering(100)
	config.Lend = true
	r := newRig(t, config)
	r.agents(1, "cpus:2")
	r.run("heavy", "a1", taskOf("t", "cpus:2"))
	r.at(500)
	r.release("t")
	r.roles(guaranteed("heavy", "cpus:1"))
	r.want("heavy", ask("heavy", 2, "cpus:1"))
	r.want("light", ask("light", 2, "cpus:1"))
	require.Equal(t, []string{"heavy", "light"}, r.round().requests())
}

func TestHalfLifeOfForeverIsRefused(t *testing.T) {
	_, err := allocator.New(allocator.Config{HalfLife: allocator.Forever})
	assert.ErrorContains(t, err, "HalfLife")
}

func reclaimingWithHistory() allocator.Config {
	config := remembering(1000)
	config.Reclaim.Enabled = true
	return config
}

func TestUsageJustifiesNoEviction(t *testing.T) {
	r := newRig(t, reclaimingWithHistory())
	r.agents(1, "cpus:2")
	r.run("old", "a1", taskOf("t1", "cpus:1"))
	r.expect(5000)
	r.run("new", "a1", taskOf("t2", "cpus:1"))
	r.want("new", ask("more", 1, "cpus:1"))
	r.expect(50_000)
}

func TestClaimForAFairShareWaitsUntilHistoryAllowsIt(t *testing.T) {
	r := newRig(t, reclaimingWithHistory())
	r.agents(1, "cpus:2")
	r.run("heavy", "a1", taskOf("t", "cpus:2"))
	r.expect(10_000)
	r.release("t")
	r.want("heavy", ask("heavy", 1, "cpus:1"))
	r.want("light", ask("light", 2, "cpus:1"))
	require.Equal(t, []string{"light", "light"}, r.fill().requests())

	// With equal shares afterwards, the two change places when their usages meet, at one half.
	r.expect(10_990)
	timeline := r.until(11_040)
	require.NotEmpty(t, timeline)
	assert.Contains(t, timeline[0], "fair share")
}
