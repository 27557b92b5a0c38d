package allocator_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
	"github.com/tender/tender/sorter"
)

func reclaiming() allocator.Config {
	return allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true}}
}

// lentCluster has four 1-cpu agents, on which "guest" starts t1 to t4 at 0 to 3 s.
// The clock is at 10 s, and "owner" has a guarantee that it does not use.
func lentCluster(t *testing.T, config allocator.Config, guarantee string) *rig {
	r := newRig(t, config)
	for i, id := range r.agents(4, "cpus:1") {
		r.ok(r.Advance(second(i)))
		r.run("guest", id, taskOf(allocator.TaskID(fmt.Sprint("t", i+1)), "cpus:1"))
	}
	r.roles(guaranteed("owner", guarantee))
	r.ok(r.Advance(second(10)))
	return r
}

// victims runs a round, and returns the tasks in its notices, sorted and joined by commas.
func (r *rig) victims() string {
	r.t.Helper()
	var all allocator.Notice
	for _, n := range eventsOf[*allocator.Notice](r.round()) {
		all.Victims = append(all.Victims, n.Victims...)
	}
	return victimsOf(&all)
}

func TestLendingAloneEvictsNothing(t *testing.T) {
	r := lentCluster(t, allocator.Config{Lend: true}, "cpus:4")
	r.want("owner", ask("r", 1, "cpus:1"))
	r.expect(1000)
}

func TestGuaranteeIsTakenBack(t *testing.T) {
	r := lentCluster(t, reclaiming(), "cpus:1")
	r.want("owner", ask("r", 1, "cpus:1"))
	r.expect(40, "10s notice t4 by 25s: guarantee", "25s kill t4: guarantee")
	r.uses("guest", "cpus:4")
	r.release("t4")
	r.fill().is("offer owner a4 cpus:1")
	r.expect(1000)
}

func TestFairShareStopsAtEqualWeightedShares(t *testing.T) {
	for weight, want := range map[float64]string{1: "t3,t4", 3: "t2,t3,t4", 0.5: "t4", 0.25: ""} {
		r := lentCluster(t, reclaiming(), "")
		r.roles(roles.Config{Path: "owner", Weight: weight})
		r.want("owner", ask("r", 4, "cpus:1"))
		assert.Equal(t, want, r.victims(), "weight %v", weight)
	}
}

func TestFairShareMustAlsoHoldInTheResourcesAskedFor(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:4;mem:4")
	r.run("guest", "a1", taskOf("cache", "mem:4"), taskOf("t", "cpus:1"))
	r.run("owner", "a1", taskOf("own", "cpus:3"))
	r.want("owner", ask("r", 1, "cpus:1"))
	r.expect(100)
}

func TestAnyResourceTriggersReclaim(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:8;licences:1")
	r.roles(guaranteed("owner", "licences:1"))
	r.run("guest", "a1", taskOf("plain", "cpus:4"), taskOf("licensed", "cpus:1;licences:1"))
	r.want("owner", ask("r", 1, "cpus:1;licences:1"))
	r.round().is("notice licensed by 15s: guarantee")
}

func TestPriorityDisplacesOnlyLowerWorkOfItsOwnRole(t *testing.T) {
	for name, c := range map[string]struct {
		enabled  bool
		priority int
		role     allocator.FrameworkID
		want     []string
	}{
		"when it is higher":   {true, 2, "x", []string{"notice t by 15s: priority"}},
		"not when equal":      {true, 1, "x", nil},
		"not by default":      {false, 2, "x", nil},
		"not in another role": {true, 2, "y", nil},
	} {
		t.Run(name, func(t *testing.T) {
			config := reclaiming()
			config.Reclaim.ByPriority = c.enabled
			r := newRig(t, config)
			r.agent("a1", "cpus:1")
			r.roles(guaranteed("x", "cpus:1"))
			r.run("x", "a1", allocator.Task{ID: "t", Resources: res("cpus:1"), Priority: 1})
			request := ask("r", 1, "cpus:1")
			request.Priority = c.priority
			r.want(c.role, request)
			r.round().is(c.want...)
		})
	}
}

func TestCoveredTasksAreNeverTakenByAnotherRole(t *testing.T) {
	r := lentCluster(t, reclaiming(), "")
	r.roles(guaranteed("guest", "cpus:3"))
	r.want("owner", ask("r", 4, "cpus:1"))
	assert.Equal(t, "t4", r.victims())
}

func TestCoveredRequestWaitsIfOnlyCoveredTasksAreInItsWay(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agents(2, "cpus:4")
	r.roles(guaranteed("owner", "cpus:4"), guaranteed("guest", "cpus:4"))
	r.run("guest", "a1", taskOf("t1", "cpus:2"))
	r.run("guest", "a2", taskOf("t2", "cpus:2"))
	r.want("owner", ask("r", 1, "cpus:4"))
	r.expect(1000)
}

func TestCoverageIsJudgedWhereThePathsPart(t *testing.T) {
	for claimant, want := range map[allocator.FrameworkID]string{"eng/ml": "t", "ops": ""} {
		r := newRig(t, reclaiming())
		r.agent("a1", "cpus:4")
		r.roles(guaranteed("eng", "cpus:4"), guaranteed("eng/ml", "cpus:4"))
		r.run("eng/web", "a1", taskOf("t", "cpus:4"))
		r.want(claimant, ask("r", 1, "cpus:1"))
		assert.Equal(t, want, r.victims(), claimant)
	}
}

func TestTheLargestShareGivesHoweverCheapOthersAre(t *testing.T) {
	r := lentCluster(t, reclaiming(), "cpus:1")
	r.agents(1, "cpus:1")
	r.run("modest", "a5", taskOf("fresh", "cpus:1"))
	r.want("owner", ask("r", 1, "cpus:1"))
	assert.Equal(t, "t4", r.victims())
}

func TestVictimLosesTheLeastWork(t *testing.T) {
	for name, c := range map[string]struct {
		update allocator.TaskUpdate
		want   string
	}{
		"by its checkpoint":         {allocator.TaskUpdate{ID: "t1", Checkpoint: second(9)}, "t1"},
		"by saving within Grace":    {allocator.TaskUpdate{ID: "t2", Save: forSeconds(2), Restore: forSeconds(2)}, "t2"},
		"counting its restore time": {allocator.TaskUpdate{ID: "t2", Save: forSeconds(2), Restore: forSeconds(6)}, "t4"},
		"not by a save too slow":    {allocator.TaskUpdate{ID: "t4", Save: forSeconds(16)}, "t4"},
	} {
		t.Run(name, func(t *testing.T) {
			r := lentCluster(t, reclaiming(), "cpus:1")
			r.ok(r.UpdateTask(c.update))
			r.want("owner", ask("r", 1, "cpus:1"))
			assert.Equal(t, c.want, r.victims())
		})
	}
}

func TestLowPriorityGoesBeforeLowCost(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:2")
	r.run("guest", "a1", allocator.Task{ID: "old", Resources: res("cpus:1"), Priority: -1})
	r.expect(1000)
	r.run("guest", "a1", taskOf("fresh", "cpus:1"))
	r.want("owner", ask("r", 1, "cpus:1"))
	assert.Equal(t, "old", r.victims())
}

func TestNoVictimIsNeedless(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:4")
	r.roles(guaranteed("owner", "cpus:3"))
	r.run("guest", "a1", taskOf("large", "cpus:3"))
	r.expect(100)
	r.run("guest", "a1", taskOf("cheap", "cpus:1"))
	r.want("owner", ask("r", 1, "cpus:3"))
	assert.Equal(t, "large", r.victims())
}

func TestCheapVictimsElsewhereDoNotUseUpWhatARoleCanGive(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:2")
	r.agents(2, "cpus:1")
	r.roles(guaranteed("owner", "cpus:2"), guaranteed("guest", "cpus:2"))
	r.run("guest", "a1", taskOf("dear1", "cpus:1"), taskOf("dear2", "cpus:1"))
	r.expect(100)
	r.run("guest", "a2", taskOf("cheap1", "cpus:1"))
	r.run("guest", "a3", taskOf("cheap2", "cpus:1"))
	r.want("owner", ask("r", 1, "cpus:2"))
	assert.Equal(t, "dear1,dear2", r.victims())
}

func TestGroupIsPricedAndTakenWhole(t *testing.T) {
	for loneAge, want := range map[int]string{15: "lone", 25: "g1,g2"} {
		r := newRig(t, reclaiming())
		r.agents(3, "cpus:1")
		r.roles(guaranteed("owner", "cpus:1"))
		r.run("guest", "a1", taskOf("lone", "cpus:1"))
		r.expect(loneAge - 10)
		r.runGroup("g", "guest", "a2", taskOf("g1", "cpus:1"))
		r.runGroup("g", "guest", "a3", taskOf("g2", "cpus:1"))
		r.expect(loneAge)
		r.want("owner", ask("r", 1, "cpus:1"))
		assert.Equal(t, want, r.victims())
	}
}

func TestClaimForAGangIsAllOrNothing(t *testing.T) {
	r := lentCluster(t, reclaiming(), "cpus:2")
	r.want("owner", ask("r", 3, "cpus:1", "gang=g"))
	r.round().none()
	r.want("owner", ask("r", 2, "cpus:1", "gang=g"))
	r.round().is("notice t3,t4 by 25s: guarantee")
	r.release("t3")
	r.want("guest", ask("more", 1, "cpus:1"))
	r.round().none()
	r.release("t4")
	assert.ElementsMatch(t, []string{"a3", "a4"}, r.round().agents())
}

func TestUnusedOffersGoBeforeAnyTask(t *testing.T) {
	r := lentCluster(t, reclaiming(), "cpus:1")
	r.agents(1, "cpus:1")
	r.whole("hoarder")
	r.round().is("offer hoarder a5 cpus:1")
	r.want("owner", ask("r", 1, "cpus:1"))
	r.round().is("rescind hoarder: guarantee", "offer owner a5 cpus:1")
}

func TestClaimWaitsForATaskThatIsNearlyDone(t *testing.T) {
	start := func() *rig {
		r := lentCluster(t, reclaiming(), "cpus:1")
		r.agents(1, "cpus:1")
		r.run("guest", "a5", taskLasting("brief", "cpus:1", 10))
		r.ok(r.UpdateTask(allocator.TaskUpdate{ID: "t1", Save: allocator.For(0)}))
		r.want("owner", ask("r", 1, "cpus:1"))
		r.expect(19)
		return r
	}
	r := start()
	r.release("brief")
	r.round().is("offer owner a5 cpus:1")
	start().expect(20, "20s notice t1 by 35s: guarantee")
}

func TestClaimObeysItsConstraints(t *testing.T) {
	r := lentCluster(t, reclaiming(), "cpus:1")
	request := ask("r", 1, "cpus:1")
	request.Constraint = attributeIs("disk", "ssd")
	r.want("owner", request)
	r.round().none()
	r.ok(r.UpdateAgent(allocator.Agent{ID: "a2", Resources: res("cpus:1"), Attributes: placement.MustParseAttributes("disk:ssd")}))
	assert.Equal(t, "t2", r.victims())
}

func TestClaimAvoidsAgentsThatAreOutOfService(t *testing.T) {
	r := lentCluster(t, reclaiming(), "cpus:1")
	r.taint("a4", "bad:NoSchedule")
	r.ok(r.DeactivateAgent("a3"))
	r.drain(1000, "a2")
	r.want("owner", ask("r", 1, "cpus:1"))
	assert.Equal(t, "t1", r.victims())
}

func TestNothingIsEvictedPastTheClaimantsOwnLimit(t *testing.T) {
	r := lentCluster(t, reclaiming(), "")
	r.roles(limited("owner", "cpus:1"))
	r.want("owner", ask("r", 4, "cpus:1"))
	assert.Equal(t, "t4", r.victims())
}

func TestRoomUnderAnAncestorsLimitIsReclaimedAndKept(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agents(2, "cpus:8")
	r.roles(limited("eng", "cpus:2"))
	r.want("eng/web", ask("w", 10, "cpus:1"))
	r.fill()
	r.want("eng/ml", ask("m", 1, "cpus:1"))
	n := r.round().notice()
	require.Len(t, n.Victims, 1)
	r.release(n.Victims[0].Task)
	assert.Equal(t, []string{"m"}, r.round().requests())
}

func TestAnotherRolesReservationIsNoRoom(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus(guest):4")
	r.run("guest", "a1", taskOf("t1", "cpus(guest):1"), taskOf("t2", "cpus(guest):3"))
	r.want("owner", ask("r", 1, "cpus:1"))
	r.expect(100)
}

func TestProtectedTasksFillTheGuaranteeOldestFirst(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agents(3, "cpus:1")
	r.roles(guaranteed("owner", "cpus:2"), guaranteed("guest", "cpus:1"))
	r.run("guest", "a1", taskOf("plain", "cpus:1"))
	for i, id := range []allocator.TaskID{"safe", "surplus"} {
		r.expect(10 + i)
		r.run("guest", r.Agents()[i+1], allocator.Task{ID: id, Resources: res("cpus:1"), Protected: true})
	}
	r.want("owner", ask("r", 2, "cpus:1"))
	assert.Equal(t, "plain,surplus", r.victims())
}

func TestWholeOfferFrameworkClaimsItsGuaranteeBackWithARequest(t *testing.T) {
	r := lentCluster(t, reclaiming(), "cpus:1")
	r.whole("owner")
	r.round().none()
	r.want("owner", ask("r", 1, "cpus:1"))
	r.round().is("notice t4 by 25s: guarantee")
	r.release("t4")
	r.fill().is("offer owner a4 cpus:1")
	r.expect(100)
}

func TestEvictedRequestKeepsItsAge(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:1")
	r.roles(guaranteed("owner", "cpus:1"))
	r.want("guest", ask("old", 1, "cpus:1"), ask("new", 1, "cpus:1"))
	r.fill()
	r.want("owner", ask("r", 1, "cpus:1"))
	r.round()
	r.release("old1")
	r.fill()
	r.release("r1")
	assert.Equal(t, []string{"old"}, r.round().requests())
}

func TestEvictionsEndWithUnchangingDemand(t *testing.T) {
	for _, policy := range []sorter.Policy{sorter.DRF(), sorter.HierarchicalDRF(), sorter.Random()} {
		config := reclaiming()
		config.Sorter, config.Reclaim.ByPriority = policy, true
		r := newRig(t, config)
		r.agents(3, "cpus:4;mem:4")
		r.roles(guaranteed("x", "cpus:3"), guaranteed("y", "mem:3"), guaranteed("y/a", "mem:2"))
		var evicted []uint64
		for round := range 60 {
			if round < 4 {
				id := []allocator.FrameworkID{"z", "y/b", "y/a", "x"}[round]
				urgent := ask(allocator.RequestID(id+"-urgent"), 2, "cpus:1;mem:3")
				urgent.Priority = 1
				r.want(id, ask(allocator.RequestID(id), 20, "cpus:2;mem:1"), urgent)
			}
			r.ok(r.Advance(second(round * 20)))
			for _, kill := range eventsOf[*allocator.Kill](r.fill()) {
				r.release(kill.Task)
			}
			evicted = append(evicted, r.Stats().TasksEvicted)
		}
		assert.Positive(t, evicted[30])
		assert.Equal(t, evicted[30], evicted[59], policy)
	}
}

func TestClaimTakesTheTaskThatHoldsItsPort(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:8;ports:[80-81]")
	r.roles(guaranteed("owner", "cpus:1"))
	r.run("guest", "a1", taskOf("web", "cpus:2;ports:[80-80]"), taskOf("other", "cpus:1;ports:[81-81]"))
	r.want("owner", ask("r", 1, "cpus:1;ports:[80-80]"))
	assert.Equal(t, "web", r.victims())
	r.release("web")
	r.round().is("offer owner a1 cpus:1;ports:[80-80]")
}

func TestClaimForAGangObeysItsNeighborRules(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agents(3, "cpus:2", "rack:r1")
	r.agents(2, "cpus:2", "rack:r2")
	r.roles(guaranteed("owner", "cpus:3"))
	for i, id := range r.Agents() {
		r.expect(i)
		r.run("guest", id, taskOf(allocator.TaskID(id), "cpus:2"))
	}
	r.want("owner", withRules(ask("w", 3, "cpus:1", "gang=g"), placement.Neighbor{Rule: placement.Same, Attribute: "rack"}, placement.Neighbor{Rule: placement.Distinct}))
	assert.Equal(t, "a1,a2,a3", r.victims())
	r.release("a1", "a2", "a3")
	assert.ElementsMatch(t, []string{"a1", "a2", "a3"}, r.round().agents())
}

func TestClaimSparesTheTaskThatItWantsToBeWith(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:2")
	r.run("guest", "a1", taskOf("old", "cpus:1"))
	r.expect(100)
	r.run("guest", "a1", labelledTask("db", "app:db"))
	r.want("owner", withRules(ask("cache", 1, "cpus:1"), placement.Neighbor{Rule: placement.With, Tasks: attributeIs("app", "db")}))
	assert.Equal(t, "old", r.victims())
}

func TestClaimLeavesWhatAThirdRoleKeeps(t *testing.T) {
	r := lentCluster(t, reclaiming(), "")
	r.agents(1, "cpus:1")
	keeper := guaranteed("keeper", "cpus:1")
	keeper.Keep = keeper.Guarantee
	r.roles(keeper, guaranteed("owner", "cpus:1"))
	r.want("owner", ask("r", 1, "cpus:1"))
	r.release(r.round().notice().Victims[0].Task)
	assert.Equal(t, []string{"r"}, r.fill().requests())
	r.want("keeper", ask("k", 1, "cpus:1"))
	assert.Equal(t, []string{"k"}, r.round().requests())
}

func TestCoveredRequestReclaimsSpaceHeldForAnUncoveredOne(t *testing.T) {
	config := reclaiming()
	config.Reclaim.NoFairShare = true
	r := heldAgent(t, config, 1000)
	r.roles(guaranteed("owner", "cpus:3"))
	r.want("owner", ask("r", 1, "cpus:3"))
	assert.Equal(t, "t", r.victims())
	r.release("t")
	r.round().is("offer owner a1 cpus:3")
}

func TestRolesOwnFrameworksReclaimFromItsChildren(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:2")
	r.run("eng/ml", "a1", taskOf("t1", "cpus:1"), taskOf("t2", "cpus:1"))
	r.want("eng", ask("r", 2, "cpus:1"))
	assert.Len(t, r.round().notice().Victims, 1)
}

func TestProtectionWithinTheGuaranteeStopsPriority(t *testing.T) {
	for guarantee, want := range map[string]string{"cpus:1": "", "": "t"} {
		config := reclaiming()
		config.Reclaim.ByPriority = true
		r := newRig(t, config)
		r.agent("a1", "cpus:1")
		r.roles(guaranteed("x", guarantee))
		r.run("x", "a1", allocator.Task{ID: "t", Resources: res("cpus:1"), Protected: true, Priority: -1})
		r.want("x", ask("r", 1, "cpus:1"))
		assert.Equal(t, want, r.victims())
	}
}

func TestTaskWonByAClaimYieldsOnlyToALaterRequest(t *testing.T) {
	config := reclaiming()
	config.Reclaim.ByPriority = true
	r := newRig(t, config)
	r.agent("a1", "cpus:1")
	r.roles(guaranteed("x", "cpus:1"))
	r.run("guest", "a1", taskOf("t", "cpus:1"))
	urgent := ask("urgent", 1, "cpus:1")
	urgent.Priority = 1
	r.ok(r.AddFramework(allocator.Framework{ID: "rival", Roles: []roles.Path{"x"}, Sized: true}))
	r.want("rival", urgent)
	r.ok(r.Suppress("rival"))
	r.want("x", ask("won", 1, "cpus:1"))
	r.round()
	r.release("t")
	r.fill()

	r.ok(r.Revive("rival"))
	r.expect(100)
	urgent.ID = "later"
	r.want("rival", urgent)
	assert.Equal(t, "won1", r.victims())
}

func TestExplainNamesTheResourceThatLeavesARequestUncovered(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:2;gpus:1")
	r.roles(guaranteed("ml", "gpus:1"), guaranteed("web", "cpus:2"))
	r.run("guest", "a1", taskOf("t", "cpus:2"))
	r.want("ml", ask("r", 1, "cpus:1;gpus:1"))
	assert.Contains(t, r.whyNot("ml", "r").String(), `the guarantee of role "ml", which leaves out cpus`)
}

func TestQuotaHookBindsAClaim(t *testing.T) {
	config := reclaiming()
	config.Hooks = []allocator.Hook{{Name: "budget", Quota: limitBy(func(roles.Path) resources.Limits { return resources.MustParseLimits("cpus:1") })}}
	r := lentCluster(t, config, "cpus:4")
	r.want("owner", ask("r", 4, "cpus:1"))
	assert.Equal(t, "t4", r.victims())
}

func TestOneLargeVictimServesSeveralClaims(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agents(2, "cpus:4")
	r.roles(guaranteed("owner", "cpus:4"))
	r.run("guest", "a1", taskOf("old", "cpus:4"))
	r.expect(10)
	r.run("guest", "a2", taskOf("new", "cpus:4"))
	r.want("owner", ask("r", 4, "cpus:1"))
	assert.Equal(t, "new", r.victims())
	r.want("guest", ask("again", 4, "cpus:1"))
	r.release("new")
	assert.Equal(t, []string{"r", "r", "r", "r"}, r.round().requests())
}

func TestClaimUsesSpaceThatADrainedGroupIsAboutToFree(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agents(3, "cpus:1")
	r.roles(guaranteed("owner", "cpus:1"))
	r.runGroup("g", "guest", "a1", taskOf("g1", "cpus:1"))
	r.runGroup("g", "guest", "a2", taskOf("g2", "cpus:1"))
	r.expect(100)
	r.run("guest", "a3", taskOf("lone", "cpus:1"))
	r.drain(110, "a1")
	r.round().is("notice g1,g2 by 110s: drain")
	r.want("owner", ask("r", 1, "cpus:1"))
	r.round()
	assert.Equal(t, allocator.TaskRunning, r.task("lone").State, "g2 leaves a2 within Grace anyway")
}

func TestClaimEvictsWhatItsAwayRuleObjectsTo(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:2")
	r.roles(guaranteed("owner", "cpus:1"))
	r.run("guest", "a1", labelledTask("noisy", "app:noisy"))
	r.want("owner", withRules(ask("r", 1, "cpus:1"), placement.Neighbor{Rule: placement.Away, Tasks: attributeIs("app", "noisy")}))
	assert.Equal(t, "noisy", r.victims())
}
