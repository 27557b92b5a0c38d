package allocator_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

func (r *rig) drain(by int, ids ...resources.AgentID) []allocator.TaskID {
	r.t.Helper()
	remaining, err := r.Drain(ids, second(by))
	r.ok(err)
	return remaining
}

// drainedAgent has task "t" on a1, which must be empty by 100 s.
func drainedAgent(t *testing.T) *rig {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.run("f", "a1", taskOf("t", "cpus:1"))
	r.drain(100, "a1")
	return r
}

func TestDrainWarnsOneGraceAheadAndListsWhatRemains(t *testing.T) {
	r := drainedAgent(t)
	assert.Equal(t, second(100), r.agentInfo("a1").DrainBy)
	r.expect(200, "85s notice t by 100s: drain", "100s kill t: drain")
	assert.Equal(t, []allocator.TaskID{"t"}, r.drain(100, "a1", "a1"))
	r.release("t")
	assert.Empty(t, r.drain(100, "a1"))
}

func TestDrainAdmitsOnlyWorkKnownToEndInTime(t *testing.T) {
	r := drainedAgent(t)
	r.whole("whole")
	r.want("f", ask("unknown", 1, "cpus:1"), ask("long", 1, "cpus:1", "duration=101s"), ask("short", 1, "cpus:1", "duration=100s"))
	assert.Equal(t, []string{"short"}, r.round().requests())
}

func TestDrainAdmitsNoWorkThatWouldGetNoticeAtOnce(t *testing.T) {
	r := drainedAgent(t)
	r.until(85)
	r.want("f", ask("short", 1, "cpus:1", "duration=5s"))
	assert.Empty(t, r.round().offers())
}

func TestDrainRescindsOffersThatWouldOverrun(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.want("f", ask("unknown", 1, "cpus:1"), ask("short", 1, "cpus:1", "duration=10s"))
	r.round()
	r.drain(100, "a1")
	r.round().is("rescind f: drain")
	assert.Equal(t, []string{"short"}, r.outstanding("f").requests())
}

func TestDrainedAgentStaysClosedUntilCancelled(t *testing.T) {
	r := drainedAgent(t)
	r.release("t")
	r.whole("whole")
	r.expect(1000)
	r.ok(r.CancelDrain("a1"))
	r.round().is("offer whole a1 cpus:4")
	assert.Zero(t, r.agentInfo("a1").DrainBy)
}

func TestCancelledDrainWithdrawsItsNotice(t *testing.T) {
	r := drainedAgent(t)
	r.until(90)
	r.ok(r.CancelDrain("a1"))
	r.expect(200, "90s withdraw f")
}

func TestDrainCanBeMoved(t *testing.T) {
	for by, want := range map[int][]string{
		95:  {"90s notice t by 95s: drain", "95s kill t: drain"},
		200: {"90s withdraw f", "185s notice t by 200s: drain", "200s kill t: drain"},
		50:  {"90s notice t by 90s: drain", "90s kill t: drain"},
	} {
		r := drainedAgent(t)
		r.until(90)
		r.drain(by, "a1")
		r.expect(1000, want...)
	}
}

func TestDrainIsAtomic(t *testing.T) {
	r := drainedAgent(t)
	r.refuses(allocator.ErrNotFound, "nope", func() error { return errorOf(r.Drain([]resources.AgentID{"a1", "nope"}, second(50))) })
	r.refuses(allocator.ErrNotFound, "nope", func() error { return r.CancelDrain("a1", "nope") })
}

func TestDrainWithNoTimeKillsNothing(t *testing.T) {
	r := drainedAgent(t)
	r.refuses(allocator.ErrInvalid, "time", func() error { return errorOf(r.Drain([]resources.AgentID{"a1"}, time.Time{})) })
}

func TestDrainOverridesThrottleProtectionAndVetoes(t *testing.T) {
	config := reclaiming()
	config.Hooks = []allocator.Hook{{Name: "never", Reclaim: priceBy(func(allocator.Eviction) (float64, bool) { return 0, false })}}
	r := newRig(t, config)
	ids := r.agents(3, "cpus:1")
	r.roles(guaranteed("f", "cpus:3"))
	for _, id := range ids {
		r.run("f", id, allocator.Task{ID: allocator.TaskID(id), Resources: res("cpus:1"), Protected: true})
		r.taint(id, "down:NoExecute")
	}
	assert.Equal(t, []allocator.TaskID{"a1", "a2", "a3"}, r.drain(20, ids...))
	r.until(20)
	assert.EqualValues(t, 3, r.Stats().TasksKilled)
}

func TestEarlierOfDrainAndTaintWins(t *testing.T) {
	r := taintedAgent(t)
	r.drain(10, "a1")
	r.expect(100, "0s notice t by 10s: drain", "10s kill t: drain")
	r = taintedAgent(t)
	r.drain(20, "a1")
	r.expect(100, "0s notice t by 15s: taint", "15s kill t: taint")
}

func TestTaskUnderTwoNoticesIsKilledOnce(t *testing.T) {
	r, _ := underNotice(t)
	r.drain(25, "a4")
	assert.Equal(t, 1, strings.Count(fmt.Sprint(r.until(25)), "kill t4"))
	r.release("t4")
	assert.NotContains(t, r.round().agents(), "a4")
}

func TestTaskThatIsReportedIntoAGroupUnderNoticeIsWarnedToo(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:1")
	r.runGroup("g", "ml", "a1", taskOf("t1", "cpus:1"))
	r.drain(10, "a1")
	r.round().is("notice t1 by 10s: drain")
	r.runGroup("g", "ml", "a2", taskOf("t2", "cpus:1"))
	r.round()
	assert.Equal(t, allocator.TaskUnderNotice, r.task("t2").State)
}
