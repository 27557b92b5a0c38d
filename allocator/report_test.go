package allocator_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

// reportNow returns a dated report that agrees with the allocator.
func (r *rig) reportNow(id resources.AgentID) allocator.AgentReport {
	r.t.Helper()
	info := r.agentInfo(id)
	report := allocator.AgentReport{Agent: info.Agent, AsOf: r.Stats().Now}
	for _, task := range info.Tasks {
		report.Tasks = append(report.Tasks, r.task(task).Report())
	}
	return report
}

func (r *rig) hear(report allocator.AgentReport) eventList {
	r.t.Helper()
	return r.after(errorOf(r.SyncAgent(report)))
}

func strayTask(id allocator.TaskID) allocator.ReportedTask {
	return allocator.ReportedTask{Task: taskOf(id, "cpus:1"), Framework: "f", Role: "f"}
}

func TestLateReportChangesOnlyWhatHasNotChangedSince(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:8")
	r.want("f", ask("old", 3, "cpus:2"))
	r.fill()
	r.expect(10)
	late := r.reportNow("a1")
	late.Tasks[2] = strayTask("stray")
	r.expect(11)
	r.release("old1")
	r.ok(r.Shrink("old2", res("cpus:1")))
	r.ok(r.UpdateAgent(allocator.Agent{ID: "a1", Resources: res("cpus:9")}))
	r.want("f", ask("new", 1, "cpus:1"))
	r.fill()
	r.reopen(allocator.Config{})

	r.hear(late).is("lost old3")
	info := r.agentInfo("a1")
	assert.Equal(t, []allocator.TaskID{"new1", "old2", "stray"}, info.Tasks)
	assert.Equal(t, "cpus:6", info.Free.String())
}

func TestLateReportMayNotUseAPortOfATaskLaunchedSince(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:8;ports:[80-80]")
	r.expect(10)
	late := r.reportNow("a1")
	late.Tasks = []allocator.ReportedTask{{Task: taskOf("stray", "ports:[80-80]"), Framework: "f", Role: "f"}}
	r.expect(11)
	r.want("f", ask("new", 1, "cpus:1;ports:[80-80]"))
	r.fill()
	r.refuses(allocator.ErrInvalid, `another task uses "ports:[80-80]" too`, func() error { return errorOf(r.SyncAgent(late)) })
	r.reopen(allocator.Config{})
}

func TestOvertakenReportTellsOnlyOfEnds(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:8")
	r.want("f", ask("job", 1, "cpus:1"))
	r.fill()
	r.expect(10)
	older := allocator.AgentReport{Agent: allocator.Agent{ID: "a1", Resources: res("cpus:2")}, AsOf: second(5), Tasks: []allocator.ReportedTask{strayTask("gone")}}
	r.hear(r.reportNow("a1")).none()
	before := r.dump()
	r.hear(older).none()
	assert.Equal(t, before, r.dump())
}

func TestLateReportSparesATaskThatReusesAnID(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:1")
	r.want("f", ask("job", 2, "cpus:1"))
	r.fill()
	r.expect(10)
	late := allocator.AgentReport{Agent: r.agentInfo("a1").Agent, AsOf: second(10), Ended: []allocator.EndedTask{{ID: "job1", Outcome: allocator.Finished}}}
	r.hear(late)
	r.ok(r.Advance(second(11)))
	r.started["job"] = 0
	r.fill()
	r.hear(late)
	assert.Equal(t, 1, r.progress("f").Running)
}

func TestMemoryOfReleasesIsBoundedAndErrsTowardsNotReviving(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:100")
	r.want("f", ask("job", 100_000, "cpus:1"))
	r.fill()
	late := r.reportNow("a1")
	sizeAfter := func(from, to int) int {
		for n := from; n < to; n++ {
			r.ok(r.Advance(second(n)))
			r.release(r.agentInfo("a1").Tasks...)
			r.fill()
		}
		var snapshot bytes.Buffer
		r.ok(r.Snapshot(&snapshot))
		return snapshot.Len()
	}
	assert.InEpsilon(t, sizeAfter(1, 60), sizeAfter(60, 99), 0.05)

	r.ok(r.AwaitReports())
	r.hear(late).none()
	assert.Equal(t, 100, r.Stats().Tasks)
	assert.True(t, r.agentInfo("a1").Unreported, "a report that old does not show that the agent is safe to offer")
}

func TestEndsInAReportCountOnce(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:3")
	r.want("f", ask("job", 3, "cpus:1"))
	r.fill()
	report := allocator.AgentReport{Agent: r.agentInfo("a1").Agent, Ended: []allocator.EndedTask{
		{ID: "job1", Outcome: allocator.Finished}, {ID: "job2", Outcome: allocator.Failed}, {ID: "unknown", Outcome: allocator.Finished},
	}}
	r.hear(report).is("lost job3")
	r.hear(report).none()
	info := r.progress("f")
	assert.Equal(t, [3]int{1, 1, 2}, [3]int{info.Finished, info.Failed, info.Waiting})

	report.Tasks = []allocator.ReportedTask{strayTask("job1")}
	r.refuses(allocator.ErrInvalid, "listed twice", func() error { return errorOf(r.SyncAgent(report)) })
	report.Tasks, report.Ended[2].Outcome = nil, ""
	r.refuses(allocator.ErrInvalid, "unknown", func() error { return errorOf(r.SyncAgent(report)) })
}

func TestReportCarriesAllOfATask(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:2")
	request := ask("w", 2, "cpus:1", "gang=g", "duration=1h")
	request.Priority, request.Protected = 3, true
	r.want("f", request)
	r.fill()
	r.expect(50)
	r.ok(r.UpdateTask(allocator.TaskUpdate{ID: "w1", Checkpoint: second(40), Save: allocator.For(0), Restore: forSeconds(7)}))

	next := newRig(t, allocator.Config{})
	next.ok(next.Advance(second(60)))
	next.hear(r.reportNow("a1"))
	next.want("f", request)
	require.Equal(t, second(40), next.task("w1").Checkpoint)
	for _, id := range []allocator.TaskID{"w1", "w2"} {
		assert.Equal(t, r.task(id), next.task(id))
	}
}

func TestNoAgentIsOfferedUntilItHasReported(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(3, "cpus:1")
	r.ok(r.DeactivateAgent("a3"))
	r.want("f", ask("job", 1, "cpus:1"))
	r.round()
	r.after(r.AwaitReports()).is("rescind f: agent changed")
	r.ok(r.ActivateAgent("a1"))
	r.want("f", ask("job", 3, "cpus:1"))
	r.reopen(allocator.Config{})
	r.round().none()
	assert.Contains(t, r.whyNot("f", "job").String(), "3 agents yet to report")

	r.hear(r.reportNow("a2"))
	r.hear(r.reportNow("a3"))
	assert.Equal(t, []string{"a2"}, r.fill().agents())
	info := r.agentInfo("a1")
	assert.True(t, info.Active && info.Unreported)
}

func TestAwaitingReportsBeginsRecovery(t *testing.T) {
	config := allocator.Config{Recovery: allocator.RecoveryConfig{Agents: 5, Timeout: forSeconds(100)}}
	for reports, ends := range map[int]string{3: "1100s", 4: "1000s"} {
		r := newRig(t, config)
		agents := r.agents(5, "cpus:1")
		r.expect(1000)
		r.ok(r.AwaitReports())
		r.want("f", ask("job", 1, "cpus:1"))
		for _, id := range agents[:reports] {
			r.hear(r.reportNow(id))
		}
		r.reopen(config)
		assert.Equal(t, fmt.Sprint(ends, " offer f a1 cpus:1"), r.until(1100)[0])
	}
}
