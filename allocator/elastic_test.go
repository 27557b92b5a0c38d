package allocator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func elastic(id allocator.RequestID, least, most int) allocator.Request {
	request := ask(id, most, "cpus:1")
	request.Min = least
	return request
}

// elasticRig runs an elastic gang of four tasks, w1 to w4, on the agents a1 to a4.
func elasticRig(t *testing.T, config allocator.Config, least int) *rig {
	r := newRig(t, config)
	r.agents(4, "cpus:1")
	r.want("ml", elastic("w", least, 4))
	r.fill()
	r.uses("ml", "cpus:4")
	return r
}

func TestElasticGangStartsAtItsMinimumAndGrowsAsOneGroup(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:1")
	r.want("ml", elastic("w", 2, 4))
	r.round().none()
	r.agent("a2", "cpus:2")
	offers := r.round().offers()
	require.Len(t, offers, 3)
	assert.Equal(t, []int{2, 2, 0}, []int{offers[0].GangSize, offers[1].GangSize, offers[2].GangSize})
	r.refuses(allocator.ErrInvalid, "minimum must be accepted first", func() error {
		return r.Accept(allocator.Accept{Framework: "ml", Offers: []allocator.OfferID{offers[2].ID}, Tasks: []allocator.Task{{ID: "early"}}})
	})
	r.reopen(allocator.Config{})
	r.take(offers[:2]...)
	r.take(offers[2])
	assert.Equal(t, r.task("w1").Group, r.task("w3").Group)
}

func TestLossesDownToTheMinimumStopNothing(t *testing.T) {
	r := elasticRig(t, allocator.Config{}, 3)
	r.after(r.RemoveAgent("a1"))
	r.round().none()
	assert.Len(t, eventsOf[*allocator.Kill](r.after(r.RemoveAgent("a2"))), 2)
}

func TestOffersOfSurplusGoWithTheirGang(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:1")
	r.want("ml", elastic("w", 2, 4))
	r.fill()
	r.agent("b", "cpus:2")
	require.Len(t, r.round().offers(), 2)
	assert.Len(t, eventsOf[*allocator.Rescind](r.after(r.ReleaseAs("w1", allocator.Evicted))), 2)
}

func TestReclaimShrinksAnElasticGangBeforeItBreaksIt(t *testing.T) {
	for wanted, victims := range map[int]int{2: 2, 3: 4} {
		r := elasticRig(t, reclaiming(), 2)
		r.roles(guaranteed("owner", "cpus:3"))
		r.want("owner", ask("r", wanted, "cpus:1", "gang=g"))
		assert.Len(t, r.round().notice().Victims, victims)
	}
}

func TestReclaimBreaksOneElasticGangAndOnlyShrinksAnother(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a", "cpus:10")
	r.want("ml", elastic("e", 3, 6), elastic("f", 3, 4))
	r.fill()
	r.roles(guaranteed("owner", "cpus:7"))
	r.want("owner", ask("r", 1, "cpus:7"))
	assert.Len(t, r.round().notice().Victims, 7)
}

func TestDrainWarnsAWholeElasticGangOnlyWhileItWouldBreakIt(t *testing.T) {
	r := elasticRig(t, allocator.Config{}, 3)
	r.drain(10, "a1")
	r.round().is("notice w1 by 10s: drain")
	r.drain(12, "a2")
	r.round()
	assert.Equal(t, allocator.TaskUnderNotice, r.task("w4").State)
	r.ok(r.CancelDrain("a1"))
	r.round()
	assert.Equal(t, allocator.TaskRunning, r.task("w4").State)
	assert.Equal(t, allocator.TaskUnderNotice, r.task("w2").State)
}

func TestDrainsThatEachBreakAnotherElasticGangSettle(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.want("ml", elastic("e", 2, 3))
	for _, id := range []resources.AgentID{"a1", "a2", "a3"} {
		r.agent(id, "cpus:1")
		r.fill()
	}
	// The second gang starts on the agents in the opposite order, so that the other drain breaks it.
	r.want("ml", elastic("f", 2, 3))
	for _, id := range []resources.AgentID{"a3", "a2", "a1"} {
		r.ok(r.UpdateAgent(allocator.Agent{ID: id, Resources: res("cpus:2")}))
		r.fill()
	}
	r.uses("ml", "cpus:6")
	r.drain(10, "a1", "a2")
	r.round()
	tasks := r.agentInfo("a3").Tasks
	require.Len(t, tasks, 2)
	for _, id := range tasks {
		assert.Equal(t, allocator.TaskUnderNotice, r.task(id).State)
	}
}

func TestMinAboveCountIsRefused(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.want("ml")
	r.refuses(allocator.ErrInvalid, "Min is 3, above the Count of 2", func() error { return r.SetRequests("ml", elastic("w", 3, 2)) })
}

func TestShrinkingLosesNoWorkHoweverOldTheGang(t *testing.T) {
	config := reclaiming()
	config.Reclaim.LossRatio = 1
	r := elasticRig(t, config, 2)
	r.expect(36_000)
	r.want("other", ask("r", 1, "cpus:1"))
	assert.Len(t, r.round().notice().Victims, 1)
}

func TestSurplusTakesNoMinimumOfItsFrameworkByPriority(t *testing.T) {
	config := reclaiming()
	config.Reclaim.ByPriority = true
	r := newRig(t, config)
	r.agent("a", "cpus:8")
	urgent := elastic("urgent", 2, 8)
	urgent.Priority = 5
	r.want("ml", urgent, elastic("other", 4, 4))
	r.fill()
	assert.Equal(t, []int{4, 4}, []int{r.started["urgent"], r.started["other"]})
}

func TestLowerLimitRescindsEachOfferOfAnElasticGangOnce(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a", "cpus:4")
	r.want("ml", elastic("w", 2, 4))
	require.Len(t, r.round().offers(), 4)
	rescinded, err := r.SetRoles(allocator.RoleUpdate{Roles: []roles.Config{limited("ml", "cpus:1")}})
	assert.Len(t, r.after(err).lines(), 4)
	assert.Len(t, rescinded, 4)
}
