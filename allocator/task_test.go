package allocator_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func TestTaskInheritsFromItsRequestWhatItLeavesUnset(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	request := ask("r", 2, "cpus:1")
	request.Priority, request.Protected, request.Labels = 3, true, placement.MustParseAttributes("app:db")
	r.want("f", request)
	call := r.acceptance(r.at(7).offers()...)
	call.Tasks[1].Priority = 9
	r.ok(r.Accept(call))
	assert.Equal(t, allocator.TaskInfo{
		ID: "r1", Framework: "f", Role: "f", Agent: "a1", Resources: res("cpus:1"), Request: "r",
		Priority: 3, Protected: true, Labels: request.Labels, Hints: request.Hints, State: allocator.TaskRunning, Started: second(7),
	}, r.task("r1"))
	assert.Equal(t, 9, r.task("r2").Priority)
}

func TestRepeatedReleaseFreesNothingTwice(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.run("f", "a1", taskOf("t1", "cpus:1"), taskOf("t2", "cpus:1"))
	r.refuses(allocator.ErrInvalid, "lost", func() error { return r.ReleaseAs("t1", "lost") })
	r.release("t1")
	r.refuses(allocator.ErrNotFound, "t1", func() error { return r.Release("t1") })
	r.uses("f", "cpus:1")
}

func TestShrinkFreesPartOfATask(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4;ports:[1-9]")
	r.run("f", "a1", taskOf("t", "cpus:4;ports:[1-9]"))
	r.whole("next")
	r.refuses(allocator.ErrInsufficient, `"t"`, func() error { return r.Shrink("t", res("cpus:5")) })
	r.ok(r.Shrink("t", res("cpus:1;ports:[5-5]")))
	r.round().is("offer next a1 cpus:1;ports:[5-5]")
	r.ok(r.Shrink("t", res("cpus:3;ports:[1-4,6-9]")))
	assert.ErrorIs(t, errorOf(r.Task("t")), allocator.ErrNotFound)
}

func TestRemovedFrameworksTasksAreFreedWithoutEvents(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.runGroup("g", "eng/ml", "a1", taskOf("t1", "cpus:1"), taskOf("t2", "cpus:1"))
	assert.Equal(t, []roles.Path{"eng", "eng/ml"}, r.Roles())
	r.after(r.RemoveFramework("eng/ml")).none()
	r.round().none()
	assert.Empty(t, r.Roles())
	assert.Equal(t, "cpus:4", r.agentInfo("a1").Free.String())
}

func TestOutstandingListsWhatAFrameworkHasMissed(t *testing.T) {
	r, _ := pipelined(t, map[string]string{"P1 permit": "wait"})
	r.bind()
	r.agents(3, "cpus:1")
	r.run("f", "a2", taskOf("killed", "cpus:1"))
	r.run("f", "a3", taskOf("warned", "cpus:1"))
	r.drain(0, "a2")
	r.drain(10, "a3")
	r.ok(r.SetMaintenance("a3", windowAt(10)))
	r.want("f", ask("more", 1, "cpus:1"))
	offer := r.round().offer()
	missed := r.outstanding("f").is("offer f a4 cpus:1", "inverse f a3", "notice warned by 10s: drain", "wait P1", "kill killed: drain")
	assert.Equal(t, offer, missed.offer())
	assert.NotSame(t, offer, missed.offer())
	for _, e := range missed.all {
		assert.EqualValues(t, "f", e.Recipient())
	}
}

func TestStatsCountWhatHappened(t *testing.T) {
	r := newRig(t, allocator.Config{Epoch: 2})
	r.agents(5, "cpus:1")
	r.want("f", ask("r", 5, "cpus:1"))
	offers := r.round().offers()
	r.take(offers[:3]...)
	r.decline(allocator.Forever, offers[3])
	r.ok(r.RemoveAgent("a1"))
	r.ok(r.DeactivateAgent("a5"))
	r.drain(1, "a2")
	r.at(1)
	r.release("r2")
	assert.Equal(t, allocator.Stats{
		Now: second(1), Epoch: 2, Agents: 4, Frameworks: 1, Tasks: 1, WaitingTasks: 4,
		Total: resources.MustParseQuantities("cpus:4"), OfferedOrUsed: resources.MustParseQuantities("cpus:1"),
		Rounds: 2, OffersMade: 5, OffersAccepted: 3, OffersDeclined: 1, OffersRescinded: 1,
		TasksLaunched: 3, TasksEvicted: 1, TasksKilled: 1, TasksLost: 1, NoticesSent: 1,
	}, r.Stats())
}

func TestHeldByAgentSumsASubtree(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(3, "cpus:4")
	r.run("eng/ml", "a1", taskOf("t1", "cpus:1"))
	r.run("eng/web", "a1", taskOf("t2", "cpus:2"))
	r.run("ops", "a3", taskOf("t3", "cpus:2"))
	r.want("eng", ask("r", 1, "cpus:4"))
	r.round()
	byAgent, err := r.HeldByAgent("eng")
	r.ok(err)
	assert.Equal(t, "map[a1:cpus:3 a2:cpus:4]", fmt.Sprint(byAgent))
	assert.Equal(t, []allocator.FrameworkID{"eng"}, r.role("eng").Frameworks)
}
