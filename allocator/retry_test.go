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

func retried(request allocator.Request, retry allocator.Retry) allocator.Request {
	request.Retry = retry
	return request
}

func (r *rig) crash(ids ...allocator.TaskID) {
	r.t.Helper()
	for _, id := range ids {
		r.ok(r.ReleaseAs(id, allocator.Failed))
	}
}

// progress returns the state of a framework's first request.
func (r *rig) progress(id allocator.FrameworkID) allocator.RequestInfo {
	r.t.Helper()
	return r.framework(id).Requests[0]
}

// reopen replaces the allocator by one restored from its snapshot.
func (r *rig) reopen(config allocator.Config) {
	r.t.Helper()
	var snapshot bytes.Buffer
	r.ok(r.Snapshot(&snapshot))
	a, err := allocator.Restore(&snapshot, config)
	r.ok(err)
	r.Allocator = a
}

// whyNot explains one request.
func (r *rig) whyNot(id allocator.FrameworkID, request allocator.RequestID) allocator.Explanation {
	r.t.Helper()
	why, err := r.Explain(allocator.Subject{Framework: id, Request: request})
	r.ok(err)
	return why
}

// startsAt checks that the next offers come at a second and no sooner, and accepts them.
func (r *rig) startsAt(n int) eventList {
	r.t.Helper()
	r.expect(n - 1)
	next, _ := r.NextDeadline()
	require.Equal(r.t, second(n), next)
	r.ok(r.Advance(next))
	events := r.fill()
	require.NotEmpty(r.t, events.offers())
	return events
}

func TestPauseAfterAFailureDoublesWithEachRepeat(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:1")
	r.want("f", retried(ask("job", 1, "cpus:1"), allocator.Retry{Backoff: forSeconds(10)}))
	r.fill()
	for i, due := range []int{10, 30, 70} {
		r.crash(allocator.TaskID(fmt.Sprint("job", i+1)))
		r.reopen(allocator.Config{})
		assert.Equal(t, second(due), r.whyNot("f", "job").Reasons[0].Until)
		assert.Equal(t, 1, r.progress("f").Waiting)
		r.startsAt(due)
	}
	assert.Equal(t, 3, r.progress("f").Failed)
	assert.Equal(t, [2]uint64{3, 0}, [2]uint64{r.Stats().TasksFailed, r.Stats().TasksEvicted})

	r.expect(4000)
	r.crash("job4")
	r.startsAt(4010) // after a long run it is no repeat
}

func TestFailureDelaysOnlyItsOwnReplacement(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:3")
	r.want("f", ask("job", 4, "cpus:1"))
	r.fill()
	r.crash("job1", "job2", "job3")
	assert.Len(t, r.fill().offers(), 1, "the task that has not been tried goes at once")
	assert.Len(t, r.startsAt(5).offers(), 2, "tasks that fail side by side are no repeats")
}

func TestFailuresBeyondMaxUseUpTheCount(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:1")
	retry := allocator.Retry{Max: 1, Backoff: allocator.For(0)}
	r.want("f", retried(ask("job", 1, "cpus:1"), retry))
	r.fill()
	r.crash("job1")
	r.fill()
	r.crash("job2")
	r.reopen(allocator.Config{})
	r.expect(1000)
	info := r.progress("f")
	assert.Equal(t, [3]int{2, 0, 0}, [3]int{info.Failed, info.Waiting, info.Finished})
	assert.Contains(t, r.whyNot("f", "job").String(), "has given up 1 task")

	r.want("f", retried(ask("job", 2, "cpus:1"), retry))
	assert.Len(t, r.fill().offers(), 1)
}

func TestLoweringTheCountDropsAReplacement(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:1")
	r.want("f", ask("job", 1, "cpus:1"))
	r.fill()
	r.crash("job1")
	r.want("f", ask("job", 0, "cpus:1"))
	assert.Zero(t, r.Stats().WaitingTasks)
	r.expect(100)
}

func TestReplacementGoesElsewhereIfItCan(t *testing.T) {
	for _, hooks := range [][]allocator.Hook{nil, {{Name: "level", Score: levelScore{}}}} {
		r := newRig(t, allocator.Config{Hooks: hooks})
		r.agent("a1", "cpus:1")
		r.agent("a2", "cpus:2")
		r.agent("a3", "cpus:3")
		r.want("f", retried(ask("job", 1, "cpus:1"), allocator.Retry{Elsewhere: true, Backoff: allocator.For(0)}))
		var went []string
		for i := range 5 {
			went = append(went, r.fill().agents()...)
			r.crash(allocator.TaskID(fmt.Sprint("job", i+1)))
		}
		assert.Equal(t, []string{"a1", "a2", "a3", "a1", "a2"}, went)

		for _, id := range []resources.AgentID{"a1", "a3"} {
			r.ok(r.DeactivateAgent(id))
		}
		assert.Equal(t, []string{"a2"}, r.fill().agents(), "it is a preference")
	}
}

type levelScore struct{}

func (levelScore) Score(allocator.Candidate) int32 { return 0 }

func TestGangFailsAndIsRetriedAsOne(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:8")
	retry := allocator.Retry{Max: 1, Backoff: forSeconds(20)}
	r.want("f", retried(ask("w", 3, "cpus:1", "gang=g"), retry))
	r.fill()
	r.crash("w1", "w2")
	r.round().is("kill w3: gang broken")
	r.release("w3")
	assert.Equal(t, 1, r.progress("f").Failed)
	assert.Contains(t, r.whyNot("f", "w").String(), "a task of its gang failed")
	assert.Len(t, r.startsAt(20).offers(), 3)

	r.crash("w4")
	r.round().is("kill w5: gang broken", "kill w6: gang broken")
	r.reopen(allocator.Config{})
	r.release("w5", "w6")
	r.expect(1000) // no part of it starts again
	assert.Zero(t, r.progress("f").Waiting)
}

func TestBadRetriesAreRefused(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:1")
	r.run("f", "a1", taskOf("t", "cpus:1"))
	r.refuses(allocator.ErrInvalid, "Retry.Max", func() error {
		return r.SetRequests("f", retried(ask("job", 1, "cpus:1"), allocator.Retry{Max: -1}))
	})
	r.refuses(allocator.ErrInvalid, "lost", func() error { return r.ReleaseAs("t", allocator.OutcomeLost) })
}

func TestEndedSaysHowEachTaskWent(t *testing.T) {
	config := allocator.Config{EndedEvents: true}
	r := newRig(t, config)
	agents := r.agents(5, "cpus:1")
	r.want("f", ask("job", 5, "cpus:1", "note=kept"))
	r.fill()
	r.ok(errorOf(r.Drain(agents[2:3], second(5))))
	r.until(5)
	before := r.task("job1")
	r.release("job1")
	r.crash("job2")
	r.release("job3")
	r.ok(r.RemoveAgent("a4"))
	r.ok(r.RemoveFramework("f"))
	r.reopen(config)

	ends := eventsOf[*allocator.Ended](r.after(nil))
	var lines []string
	for _, e := range ends {
		lines = append(lines, fmt.Sprint(e.Task.ID, " ", e.Outcome, ": ", e.Cause))
		assert.Equal(t, second(5), e.At)
	}
	require.Equal(t, []string{
		"job1 finished: ", "job2 failed: ", "job3 evicted: drain", "job4 lost: agent removed", "job5 finished: framework removed",
	}, lines)
	assert.Equal(t, before, ends[0].Task)
}

func TestElasticGangOutlivesAFailureAboveItsMinimum(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:8")
	request := retried(ask("w", 3, "cpus:1"), allocator.Retry{Max: 1})
	request.Min = 2
	r.want("f", request)
	r.fill()
	r.fill()
	r.crash("w1")
	assert.Len(t, r.startsAt(5).offers(), 1)
	r.crash("w4")
	r.expect(100)
	r.crash("w2")
	r.round().is("kill w3: gang broken")
	r.release("w3")
	r.expect(1000)
}
