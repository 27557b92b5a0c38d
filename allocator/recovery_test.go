package allocator_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

func recoveringFrom(agents int) allocator.Config {
	return allocator.Config{Recovery: allocator.RecoveryConfig{Agents: agents}}
}

// reportOf describes an agent with 4 cpus whose tasks belong to framework "f".
func reportOf(id resources.AgentID, tasks ...allocator.Task) allocator.AgentReport {
	report := allocator.AgentReport{Agent: allocator.Agent{ID: id, Resources: res("cpus:4;ports:[1-9]")}}
	for _, task := range tasks {
		report.Tasks = append(report.Tasks, allocator.ReportedTask{Task: task, Framework: "f", Role: "f"})
	}
	return report
}

func (r *rig) sync(report allocator.AgentReport) []allocator.TaskID {
	r.t.Helper()
	lost, err := r.SyncAgent(report)
	r.ok(err)
	return lost
}

func TestRecoveryEndsWhenEnoughAgentsReturn(t *testing.T) {
	for percent, enough := range map[int]int{0: 8, 55: 6, 100: 10} {
		config := recoveringFrom(10)
		config.Recovery.Percent = percent
		r := newRig(t, config)
		r.whole("f")
		r.agents(enough-1, "cpus:4")
		r.expect(10)
		assert.True(t, r.Stats().Recovering)
		r.agents(1, "cpus:4")
		assert.Len(t, r.round().offers(), enough)
		r.ok(r.RemoveAgent("a1"))
		assert.False(t, r.Stats().Recovering)
	}
}

func TestRecoveryHoldsBackOffersHoldsAndNoticesForTenMinutes(t *testing.T) {
	config := recoveringFrom(10)
	config.Reclaim.Enabled = true
	r := lentCluster(t, config, "cpus:100") // no Force is needed
	r.agents(1, "cpus:1")
	r.want("owner", ask("r", 2, "cpus:1"))
	r.taint("a1", "bad:NoExecute")
	r.expect(599)
	assert.Zero(t, r.Stats().Holds)
	r.expect(600, "600s offer owner a5 cpus:1", "600s notice t1 by 615s: taint", "600s notice t4 by 615s: guarantee")
}

func TestRepeatedReportChangesNothing(t *testing.T) {
	r := newRig(t, allocator.Config{})
	report := reportOf("a1", taskOf("t1", "cpus:1"), taskOf("t2", "cpus:1"))
	r.sync(report)
	r.whole("f")
	r.round()
	before := r.dump()
	slices.Reverse(report.Tasks)
	assert.Empty(t, r.sync(report))
	r.after(nil).none()
	assert.Equal(t, before, r.dump())
}

func TestReportLosesAddsAndResizesTasks(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.sync(reportOf("a1", taskOf("gone", "cpus:1"), taskOf("kept", "cpus:1;ports:[1-1]")))
	r.whole("f")
	r.round()
	lost := r.sync(reportOf("a1", taskOf("kept", "cpus:2;ports:[2-2]"), taskOf("new", "cpus:1;ports:[1-1]")))
	assert.Equal(t, []allocator.TaskID{"gone"}, lost)
	r.round().is("rescind f: agent changed", "lost gone", "offer f a1 cpus:1;ports:[3-9]")
}

func TestAgentsAndFrameworksReturnInAnyOrder(t *testing.T) {
	task := allocator.Task{ID: "t", Resources: res("cpus:1"), Request: "r"}
	steps := []func(*rig){
		func(r *rig) { r.sync(reportOf("a1", task)) },
		func(r *rig) { r.want("f", ask("r", 2, "cpus:1")) },
		func(r *rig) { r.roles(guaranteed("f", "cpus:2")) },
	}
	for _, order := range [][]int{{0, 1, 2}, {1, 2, 0}, {2, 0, 1}} {
		r := newRig(t, recoveringFrom(1))
		for _, i := range order {
			steps[i](r)
		}
		r.round().is("offer f a1 cpus:1")
		assert.Equal(t, []allocator.TaskID{"t"}, r.framework("f").Tasks)
	}
}

func TestTasksOfAnAbsentFrameworkCountUntilItIsRemoved(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.sync(reportOf("a1", taskOf("t", "cpus:3")))
	assert.Empty(t, r.Frameworks())
	r.uses("f", "cpus:3")
	r.ok(r.RemoveFramework("f"))
	assert.Zero(t, r.Stats().Frameworks+r.Stats().Tasks)
}

func TestReportMayPassLimitsAndTheAgentsTotal(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.roles(limited("f", "cpus:1"))
	r.sync(reportOf("a1", taskOf("t1", "cpus:3"), taskOf("t2", "cpus:3;gpus:1")))
	r.whole("other")
	r.expect(100)
	r.uses("f", "cpus:6;gpus:1")
	r.release("t2")
	r.round().is("offer other a1 cpus:1;ports:[1-9]")
}

func TestReportedStartTimeIsKeptAndNeedsTheClock(t *testing.T) {
	a, err := allocator.New(allocator.Config{})
	require.NoError(t, err)
	r := &rig{Allocator: a, t: t}
	report := reportOf("a1", taskOf("t", "cpus:1"))
	report.Tasks[0].Started = second(-3600)
	r.refuses(allocator.ErrInvalid, "Advance", func() error { return errorOf(r.SyncAgent(report)) })
	r.at(0)
	r.sync(report)
	assert.Equal(t, second(-3600), r.task("t").Started)
}

func TestBadReportChangesNothing(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.sync(reportOf("a1", taskOf("t", "cpus:1")))
	refuses := func(kind error, names string, tasks ...allocator.Task) {
		t.Helper()
		r.refuses(kind, names, func() error { return errorOf(r.SyncAgent(reportOf("a2", tasks...))) })
	}
	refuses(allocator.ErrExists, "a1", taskOf("t", "cpus:1"))
	refuses(allocator.ErrInvalid, "twice", taskOf("u", "cpus:1"), taskOf("u", "cpus:1"))
	refuses(allocator.ErrInvalid, "no resources", taskOf("u", ""))
	refuses(allocator.ErrInvalid, "ports", taskOf("u", "ports:[1-2]"), taskOf("v", "ports:[2-3]"))
}

func TestNewEpochRescindsOffersAndRepeatsNoID(t *testing.T) {
	r := newRig(t, allocator.Config{Epoch: 1})
	r.agent("a1", "cpus:4")
	r.whole("f")
	old := r.round().offer()
	r.refuses(allocator.ErrInvalid, "epoch 1", func() error { return r.RaiseEpoch(1) })
	r.after(r.RaiseEpoch(2)).is("rescind f: new epoch")
	assert.Regexp(t, `^o2-\d+$`, r.round().offer().ID.String())

	restarted := newRig(t, allocator.Config{Epoch: 2})
	restarted.agent("a1", "cpus:4")
	restarted.whole("f")
	restarted.round()
	restarted.refuses(allocator.ErrStale, "o1-1", func() error { return restarted.Accept(r.acceptance(old)) })
}

func TestReportThatLosesAGroupMemberKillsTheRest(t *testing.T) {
	r, offers := offeredGang(t)
	r.take(offers...)
	r.sync(allocator.AgentReport{Agent: r.agentInfo("a1").Agent})
	r.round().is("lost w1", "kill w2: agent changed")
}

func TestLateReportRescindsTheOfferThatWouldReplaceItsTask(t *testing.T) {
	r := newRig(t, recoveringFrom(3))
	r.want("f", ask("w", 2, "cpus:4"))
	r.agents(3, "cpus:4")
	member := func(id allocator.TaskID) allocator.Task {
		return allocator.Task{ID: id, Resources: res("cpus:4"), Request: "w"}
	}
	r.run("f", "a1", member("w1"))
	r.round().is("offer f a2 cpus:4")
	r.run("f", "a3", member("w2"))
	r.round().is("rescind f: request changed")
}

func TestReportedTaskIsTheSameWhetherOrNotItsFrameworkIsBack(t *testing.T) {
	var seen []allocator.TaskInfo
	for _, backFirst := range []bool{true, false} {
		r := newRig(t, allocator.Config{})
		request, task := ask("x", 1, "cpus:1", "duration=1h"), taskOf("t", "cpus:1")
		request.Priority, request.Protected, task.Request, task.Priority = 9, true, "x", 3
		steps := []func(){func() { r.want("f", request) }, func() { r.sync(reportOf("a1", task)) }}
		if !backFirst {
			slices.Reverse(steps)
		}
		for _, step := range steps {
			step()
		}
		seen = append(seen, r.task("t"))
	}
	assert.Equal(t, seen[0], seen[1])
	assert.Equal(t, 3, seen[0].Priority)
}
