package allocator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/roles"
)

func taskLasting(id allocator.TaskID, uses string, seconds int) allocator.Task {
	return allocator.Task{ID: id, Resources: res(uses), Duration: time.Duration(seconds) * time.Second}
}

// heldAgent returns a rig at 60 s, when all of a1 is held for "big". Half of a1
// is idle, and the other half is due back at some second, or 0 if unknown.
func heldAgent(t *testing.T, config allocator.Config, due int) *rig {
	r := newRig(t, config)
	r.agent("a1", "cpus:4")
	r.run("other", "a1", taskLasting("t", "cpus:2", due))
	r.want("big", ask("big", 1, "cpus:4"))
	r.expect(59)
	require.Zero(t, r.Stats().Holds)
	r.expect(60)
	require.Equal(t, 1, r.Stats().Holds)
	return r
}

func TestHoldKeepsSmallWorkFromStarvingLarge(t *testing.T) {
	r := heldAgent(t, allocator.Config{}, 0)
	r.want("small", ask("small", 10, "cpus:1"))
	r.whole("whole")
	r.expect(70)
	r.release("t")
	r.round().is("offer big a1 cpus:4")
	assert.Zero(t, r.Stats().Holds)
}

func TestHoldsCanBeTurnedOff(t *testing.T) {
	r := newRig(t, allocator.Config{HoldAfter: allocator.Forever})
	r.agent("a1", "cpus:4")
	r.run("other", "a1", taskOf("t", "cpus:2"))
	r.want("big", ask("big", 1, "cpus:4"))
	r.expect(1000)
	r.want("small", ask("small", 1, "cpus:1"))
	r.round().is("offer small a1 cpus:1")
}

func TestBackfillMustEndInTime(t *testing.T) {
	r := heldAgent(t, allocator.Config{}, 100)
	r.want("small", ask("unknown", 1, "cpus:1"), ask("long", 1, "cpus:1", "duration=41s"), ask("short", 1, "cpus:1", "duration=40s"))
	assert.Equal(t, []string{"short"}, r.round().requests())
}

func TestNoBackfillWithoutAnExpectedStart(t *testing.T) {
	for name, r := range map[string]*rig{
		"the task has no hint": heldAgent(t, allocator.Config{}, 0),
		"hints are turned off": heldAgent(t, allocator.Config{IgnoreHints: true}, 100),
	} {
		r.want("small", ask("short", 1, "cpus:1", "duration=1s"))
		assert.Empty(t, r.round().lines(), name)
	}
}

func TestTaskThatOutlivesItsHintIsDueAgainAfterAMinute(t *testing.T) {
	r := heldAgent(t, allocator.Config{}, 50)
	r.want("small", ask("long", 1, "cpus:1", "duration=51s"), ask("short", 1, "cpus:1", "duration=50s"))
	assert.Equal(t, []string{"short"}, r.round().requests())
}

func TestHoldKeepsOnlyWhatItsRequestNeeds(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:8")
	r.run("other", "a1", taskLasting("t", "cpus:5", 100))
	r.want("big", ask("big", 1, "cpus:6"))
	r.expect(60)
	r.want("small", ask("small", 3, "cpus:1"))
	assert.Len(t, r.fill().offers(), 2)
	r.release("t")
	r.round().is("offer big a1 cpus:6")
}

func TestHoldGoesWhereItWouldStartSoonest(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:4")
	r.run("other", "a1", taskLasting("late", "cpus:2", 500))
	r.run("other", "a2", taskLasting("soon", "cpus:2", 100))
	r.want("big", ask("big", 1, "cpus:4"))
	r.expect(60)
	r.want("small", ask("small", 2, "cpus:2"))
	r.round().is("offer small a1 cpus:2")
	r.want("small", ask("small", 0, "cpus:2"))
	r.after(nil).is("rescind small: request changed")

	r.expect(470) // "soon" has outlived its hint again and again, and is now due after "late"
	r.want("small", ask("small", 2, "cpus:2"))
	r.round().is("offer small a2 cpus:2")
}

func TestHoldPrefersBusyAgentsToIdleAmongEquals(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(3, "cpus:4")
	r.run("other", "a2", taskLasting("t2", "cpus:4", 100))
	r.run("other", "a3", taskLasting("t3", "cpus:4", 100))
	r.want("big", ask("big", 2, "cpus:4", "gang=g"))
	r.expect(60)
	r.want("small", ask("small", 1, "cpus:4"))
	r.round().is("offer small a1 cpus:4")
}

func TestNoHoldForARequestThat(t *testing.T) {
	for name, change := range map[string]func(*rig){
		"would not fit an empty cluster": func(r *rig) { r.want("big", ask("big", 1, "cpus:5")) },
		"is a gang that would not":       func(r *rig) { r.want("big", ask("big", 2, "cpus:4", "gang=g")) },
		"is past its limit":              func(r *rig) { r.roles(limited("big", "cpus:3")) },
		"headroom would never let in":    func(r *rig) { r.roles(guaranteed("idle", "cpus:1")) },
		"is withdrawn":                   func(r *rig) { r.ok(r.RemoveRequests("big", "big")) },
		"is suppressed":                  func(r *rig) { r.ok(r.Suppress("big")) },
		"has a deactivated framework":    func(r *rig) { r.ok(r.DeactivateFramework("big")) },
		"has lost its framework":         func(r *rig) { r.ok(r.RemoveFramework("big")) },
	} {
		t.Run(name, func(t *testing.T) {
			r := heldAgent(t, allocator.Config{}, 100)
			change(r)
			r.want("small", ask("small", 1, "cpus:1"))
			r.round().is("offer small a1 cpus:1")
			assert.Zero(t, r.Stats().Holds)
		})
	}
}

func TestNoRoomUnderALimitIsHeldForWorkThatNoAgentCouldTake(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(4, "cpus:4")
	r.roles(limited("team", "cpus:6"))
	r.run("team/small", "a1", taskLasting("t", "cpus:2", 0))
	r.want("team/big", ask("big", 1, "cpus:5"))
	r.expect(60)
	assert.Zero(t, r.Stats().Holds)
}

func TestJobThatLosesItsHoldToAHigherPriorityGetsAnotherAtOnce(t *testing.T) {
	r := heldAgent(t, allocator.Config{MaxHolds: 2}, 0)
	r.agent("a2", "cpus:4")
	r.run("other", "a2", taskLasting("u", "cpus:2", 0))
	urgent := ask("urgent", 1, "cpus:4")
	urgent.Priority = 1
	r.want("big", urgent)
	r.expect(120)
	assert.Equal(t, 2, r.Stats().Holds)
}

func TestHoldKeepsAllItNeedsWhereUnknownEndsMayComeLongBeforeKnownOnes(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:12")
	r.run("other", "a1", taskLasting("long", "cpus:4", 72*3600), taskLasting("t", "cpus:4", 0))
	r.want("big", ask("big", 1, "cpus:6"))
	r.expect(60)
	r.want("small", ask("small", 4, "cpus:1"))
	r.round().none()
}

func TestHoldLeavesATaskThatIsAlwaysAboutToEnd(t *testing.T) {
	r := heldAgent(t, allocator.Config{}, 100)
	r.agent("a2", "cpus:4")
	r.run("other", "a2", taskLasting("u", "cpus:1", 0))
	heldAt := func(now int) string {
		r.expect(now)
		holds, err := r.Holds()
		r.ok(err)
		require.Len(t, holds, 1)
		return string(holds[0].Agents[0])
	}
	assert.Equal(t, []string{"a1", "a2"}, []string{heldAt(699), heldAt(700)})
}

func TestHoldEndsWithItsAgent(t *testing.T) {
	r := heldAgent(t, allocator.Config{}, 100)
	r.ok(r.RemoveAgent("a1"))
	r.round().is("lost t")
	assert.Zero(t, r.Stats().Holds)
}

func TestHoldThatDoesNotGrowExpiresLaterEachTime(t *testing.T) {
	r := heldAgent(t, allocator.Config{Lease: allocator.Forever}, 0)
	r.want("small", ask("s", 1, "cpus:2"))
	r.expect(120, "120s offer small a1 cpus:2")
	r.take(r.outstanding("small").offer())
	r.release("s1")
	r.want("small", ask("s", 2, "cpus:2"))
	r.expect(240, "240s offer small a1 cpus:2")
}

func TestHoldWithAnExpectedStartDoesNotExpire(t *testing.T) {
	r := heldAgent(t, allocator.Config{}, 1000)
	r.want("small", ask("small", 1, "cpus:2"))
	r.expect(999)
	assert.Equal(t, 1, r.Stats().Holds)
}

func TestCoveredRequestUsesSpaceHeldForAnUncoveredOne(t *testing.T) {
	r := heldAgent(t, allocator.Config{Lend: true}, 100)
	r.roles(guaranteed("owner", "cpus:1"))
	r.want("owner", ask("mine", 2, "cpus:1"))
	r.round().is("offer owner a1 cpus:1")
}

func TestMaxHoldsBoundsTheHolds(t *testing.T) {
	for most, want := range map[int]int{0: 1, 2: 2, 5: 3} {
		r := newRig(t, allocator.Config{MaxHolds: most})
		for _, id := range r.agents(3, "cpus:4") {
			r.run("other", id, taskOf(allocator.TaskID(id), "cpus:1"))
			r.want("big", ask(allocator.RequestID(id), 1, "cpus:4"))
		}
		r.expect(60)
		assert.Equal(t, want, r.Stats().Holds)
	}
}

func TestRolesTakeTurnsAtTheHold(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.run("other", "a1", taskOf("t", "cpus:4"))
	r.want("x", ask("x", 1, "cpus:4"), ask("xx", 1, "cpus:4"), ask("xxx", 1, "cpus:4"))
	r.expect(10)
	r.want("y", ask("y", 1, "cpus:4"))
	r.expect(80)
	var order []string
	for running := allocator.TaskID("t"); len(order) < 4; running = r.agentInfo("a1").Tasks[0] {
		r.release(running)
		order = append(order, r.fill().requests()...)
	}
	assert.Equal(t, []string{"x", "y", "xx", "xxx"}, order)
}

func TestHoldsDoNotEraseWeights(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:10")
	r.roles(roles.Config{Path: "heavy", Weight: 9})
	r.want("heavy", ask("h", 1000, "cpus:1"))
	r.want("light", ask("l", 1000, "cpus:1"))
	r.fill()
	for turn := range 3 {
		for i, id := range r.agentInfo("a1").Tasks {
			r.expect(100 * (10*turn + i + 1))
			r.release(id)
			r.fill()
		}
	}
	r.uses("heavy", "cpus:9")
}

func TestHoldGathersAGangAcrossAgents(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(3, "cpus:2")
	r.want("small", ask("s", 6, "cpus:1"))
	r.fill()
	r.want("big", ask("big", 2, "cpus:2", "gang=g"))
	r.expect(60)
	r.want("small", ask("s", 100, "cpus:1"))
	var started []string
	for _, id := range []allocator.TaskID{"s1", "s3", "s5", "s2", "s4"} {
		r.release(id)
		started = append(started, r.fill().requests()...)
	}
	assert.Equal(t, []string{"s", "big", "big"}, started)
}

func TestHoldKeepsAPort(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4;ports:[80-81]")
	r.run("other", "a1", taskOf("t", "cpus:3"))
	r.want("big", ask("big", 1, "cpus:2;ports:[80-80]"))
	r.expect(60)
	r.want("small", allocator.Request{ID: "s", Count: 2, Ports: 1})
	r.round().is("offer small a1 ports:[81-81]")
}

func TestHoldOutranksALowerShareOnlyForAStarvingFramework(t *testing.T) {
	for running, want := range map[string]string{"cpus:1": "big", "cpus:2": "rival"} {
		r := newRig(t, allocator.Config{})
		r.agents(2, "cpus:2")
		r.run("big", "a1", taskOf("service", running))
		r.run("other", "a2", taskOf("t", "cpus:2"))
		r.want("big", ask("big", 1, "cpus:2"))
		r.expect(60)
		r.want("rival", ask("rival", 1, "cpus:2"))
		r.release("t")
		assert.Equal(t, []string{want}, r.round().requests())
	}
}

func TestHoldForOneRackPicksTheRackThatOpensFirst(t *testing.T) {
	r := twoRacks(t)
	for i, due := range []int{200, 900, 300, 400, 900} {
		r.run("other", r.Agents()[i], taskLasting(allocator.TaskID(r.Agents()[i]), "cpus:1", due))
	}
	r.want("big", withRules(ask("w", 2, "cpus:2", "gang=g"), placement.Neighbor{Rule: placement.Same, Attribute: "rack"}))
	r.expect(60)
	r.want("small", ask("small", 5, "cpus:1"))
	assert.ElementsMatch(t, []string{"a1", "a2", "a5"}, r.round().agents())
}

func TestHoldForAGangWithAFollowerFindsARackWithRoomForBoth(t *testing.T) {
	r := twoRacks(t)
	for _, id := range r.Agents() {
		r.run("other", id, taskOf(allocator.TaskID(id), "cpus:1"))
	}
	server := ask("server", 1, "cpus:2", "gang=g")
	server.Labels = placement.MustParseAttributes("app:server")
	r.want("big", server, withRules(ask("w", 2, "cpus:2", "gang=g"), placement.Neighbor{Rule: placement.With, Attribute: "rack", Tasks: attributeIs("app", "server")}))
	r.expect(60)
	assert.Equal(t, 1, r.Stats().Holds)
}

func TestRoleAtItsLimitHoldsItsReservationThoughOtherRoomComesSooner(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:2;cpus(ml):2")
	r.run("other", "a1", taskLasting("soon", "cpus:2", 100))
	r.run("ml", "a1", taskLasting("late", "cpus(ml):2", 200))
	r.roles(limited("ml", "cpus:2"))
	r.want("ml", ask("r", 1, "cpus:2"))
	r.expect(60)
	assert.Equal(t, second(200), r.soleHold().ExpectedStart)
}

func (r *rig) soleHold() allocator.HoldInfo {
	r.t.Helper()
	holds, err := r.Holds()
	r.ok(err)
	require.Len(r.t, holds, 1)
	return holds[0]
}

func TestTaskThatAwaitsAHookHasNotOutlivedItsHint(t *testing.T) {
	slow := permitBy(func(allocator.Binding) allocator.Verdict { return allocator.Await(time.Minute) })
	r := heldAgent(t, hooked(allocator.Hook{Name: "slow", Permit: slow}), 1000)
	r.want("big", ask("big", 1, "cpus:3"))
	r.expect(61)
	r.want("small", ask("small", 1, "cpus:1", "duration=5s"))
	r.take(r.round().offer()).is("wait slow")
	r.at(70)
	r.ok(r.Reconsider())
	r.round()
	assert.Equal(t, second(1000), r.soleHold().ExpectedStart)
}

func TestHoldIsGrantedOnceAnOlderOneNeedsAnotherPort(t *testing.T) {
	r := newRig(t, allocator.Config{MaxHolds: 2})
	r.agent("a1", "cpus:4;ports:[1-2]")
	r.run("other", "a1", taskLasting("late", "ports:[1-1]", 100))
	r.run("other", "a1", taskLasting("punctual", "cpus:4;ports:[2-2]", 200))
	anyPort := ask("r", 1, "cpus:4")
	anyPort.Ports = 1
	r.want("older", anyPort)
	r.want("younger", ask("r", 1, "ports:[1-1]"))
	r.expect(60)
	r.expect(100)
	require.Equal(t, 1, r.Stats().Holds)

	r.expect(160) // the late task is now due after the punctual one
	assert.Equal(t, 2, r.Stats().Holds)
}
