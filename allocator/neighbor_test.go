package allocator_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
)

func withRules(request allocator.Request, rules ...placement.Neighbor) allocator.Request {
	request.Neighbors = rules
	return request
}

func labelledTask(id allocator.TaskID, labels string) allocator.Task {
	return allocator.Task{ID: id, Resources: res("cpus:1"), Labels: placement.MustParseAttributes(labels)}
}

// twoRacks has a1 and a2 in rack r1, and a3 to a5 in rack r2, each with 2 cpus.
func twoRacks(t *testing.T) *rig {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:2", "rack:r1")
	r.agents(3, "cpus:2", "rack:r2")
	return r
}

func TestSameRackPicksOneWithRoomForAll(t *testing.T) {
	for _, hint := range []string{"gang=g", "note=no gang"} {
		r := twoRacks(t)
		r.want("f", withRules(ask("w", 3, "cpus:2", hint), placement.Neighbor{Rule: placement.Same, Attribute: "rack"}))
		assert.ElementsMatch(t, []string{"a3", "a4", "a5"}, r.round().agents(), hint)
	}
}

func TestSameRackStaysWhileItHasTasks(t *testing.T) {
	r := twoRacks(t)
	r.want("f", withRules(ask("w", 1, "cpus:2"), placement.Neighbor{Rule: placement.Same, Attribute: "rack"}))
	r.fill().is("offer f a1 cpus:2")
	r.want("f", withRules(ask("w", 3, "cpus:2"), placement.Neighbor{Rule: placement.Same, Attribute: "rack"}))
	r.fill().is("offer f a2 cpus:2")
	r.ok(errors.Join(r.RemoveAgent("a1"), r.RemoveAgent("a2")))
	assert.Len(t, r.round().offers(), 3)
}

func TestDistinctCountsOffersAndTasks(t *testing.T) {
	for attribute, want := range map[string]int{"": 6, "rack": 2} {
		r := twoRacks(t)
		r.agents(1, "cpus:2") // in no rack
		r.want("f", withRules(ask("w", 10, "cpus:1"), placement.Neighbor{Rule: placement.Distinct, Attribute: attribute}))
		agents := r.fill().agents()
		assert.Len(t, agents, want)
		r.round().none()
		r.release("w1")
		assert.Equal(t, agents[:1], r.round().agents())
	}
}

func TestGangInOneRackAndOnePerHost(t *testing.T) {
	r := twoRacks(t)
	rules := []placement.Neighbor{{Rule: placement.Same, Attribute: "rack"}, {Rule: placement.Distinct}}
	r.want("f", withRules(ask("w", 4, "cpus:1", "gang=g"), rules...))
	r.round().none()
	r.want("f", withRules(ask("w", 3, "cpus:1", "gang=g"), rules...))
	assert.ElementsMatch(t, []string{"a3", "a4", "a5"}, r.round().agents())
}

func TestOneRackAndOnePerHostPicksARackWithEnoughHosts(t *testing.T) {
	r := twoRacks(t)
	r.want("f", withRules(ask("w", 3, "cpus:1"), placement.Neighbor{Rule: placement.Same, Attribute: "rack"}, placement.Neighbor{Rule: placement.Distinct}))
	assert.ElementsMatch(t, []string{"a3", "a4", "a5"}, r.round().agents())
}

func TestWithAndAwayNeedOneTaskToMatchEveryTerm(t *testing.T) {
	prodDB := placement.MustRequire(
		placement.Condition{Name: "app", Op: placement.Equals, Value: "db"},
		placement.Condition{Name: "env", Op: placement.Equals, Value: "prod"})
	for rule, want := range map[placement.Rule][]string{placement.With: {"a4", "a5"}, placement.Away: {"a2"}} {
		r := twoRacks(t)
		r.run("other", "a1", labelledTask("t1", "app:db;env:test"), labelledTask("t2", "app:web;env:prod"))
		r.run("other", "a3", labelledTask("t3", "app:db;env:prod"))
		r.want("f", withRules(ask("w", 5, "cpus:2"), placement.Neighbor{Rule: rule, Attribute: "rack", Tasks: prodDB}))
		assert.ElementsMatch(t, want, r.round().agents(), rule)
	}
}

func TestWithWakesWhenItsNeighborArrives(t *testing.T) {
	r := twoRacks(t)
	r.want("f", withRules(ask("cache", 1, "cpus:1"), placement.Neighbor{Rule: placement.With, Tasks: attributeIs("app", "db")}))
	r.round().none()
	r.run("other", "a4", labelledTask("db", "app:db"))
	r.round().is("offer f a4 cpus:1")
}

func TestAwayWakesWhenItsNeighborLeaves(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:1", "rack:r1")
	r.agent("a2", "cpus:4", "rack:r1")
	r.run("other", "a1", labelledTask("noisy", "app:noisy"))
	r.want("f", withRules(ask("quiet", 1, "cpus:4"), placement.Neighbor{Rule: placement.Away, Attribute: "rack", Tasks: attributeIs("app", "noisy")}))
	r.round().none()
	r.release("noisy")
	r.round().is("offer f a2 cpus:4")
}

func TestRequestMayBeItsOwnNeighbor(t *testing.T) {
	for rule, want := range map[placement.Rule][]string{placement.With: {"a1", "a1"}, placement.Away: {"a1", "a2"}} {
		r := twoRacks(t)
		request := withRules(ask("w", 2, "cpus:1"), placement.Neighbor{Rule: rule, Tasks: attributeIs("app", "w")})
		request.Labels = placement.MustParseAttributes("app:w")
		r.want("f", request)
		assert.Equal(t, want, r.round().agents(), rule)
	}
}

func TestGangMembersFindARackWhereTheyFitTogether(t *testing.T) {
	r := twoRacks(t)
	server := ask("server", 1, "cpus:2", "gang=g")
	server.Labels = placement.MustParseAttributes("app:server")
	r.want("f", server, withRules(ask("worker", 2, "cpus:2", "gang=g"),
		placement.Neighbor{Rule: placement.With, Attribute: "rack", Tasks: attributeIs("app", "server")}))
	assert.ElementsMatch(t, []string{"a3", "a4", "a5"}, r.round().agents())
}

func TestNeighborsFollowAnAgentToAnotherRack(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:2", "rack:r1")
	r.want("f", withRules(ask("w", 2, "cpus:1"), placement.Neighbor{Rule: placement.Distinct, Attribute: "rack"}))
	r.fill().is("offer f a1 cpus:1")
	r.ok(r.UpdateAgent(allocator.Agent{ID: "a1", Resources: res("cpus:2"), Attributes: placement.MustParseAttributes("rack:r2")}))
	r.round().is("offer f a2 cpus:1")
}

func TestOnlyAwayAllowsAnAgentThatIsInNoDomain(t *testing.T) {
	for rule, want := range map[placement.Rule]int{placement.Same: 0, placement.Distinct: 0, placement.With: 0, placement.Away: 1} {
		r := newRig(t, allocator.Config{})
		r.agent("a1", "cpus:2")
		r.run("other", "a1", labelledTask("db", "app:db"))
		r.want("f", withRules(ask("r", 1, "cpus:1"), placement.Neighbor{Rule: rule, Attribute: "rack"}))
		assert.Len(t, r.round().offers(), want, rule)
	}
}

func TestChangedRuleReplacesTheOldOne(t *testing.T) {
	r := twoRacks(t)
	r.run("other", "a3", labelledTask("db", "app:db"))
	for _, c := range []struct {
		rule placement.Rule
		want string
	}{{placement.With, "a3"}, {placement.Away, "a1"}, {placement.With, "a3"}} {
		r.want("f", withRules(ask("r", 1, "cpus:1"), placement.Neighbor{Rule: c.rule, Tasks: attributeIs("app", "db")}))
		assert.Equal(t, []string{c.want}, r.round().agents())
	}
}
