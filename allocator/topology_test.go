package allocator_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
)

func racks(t *testing.T, cpus ...int) *rig {
	r := newRig(t, allocator.Config{})
	for i, n := range cpus {
		r.agents(1, fmt.Sprint("cpus:", n), fmt.Sprint("rack:k", i+1))
	}
	return r
}

func TestPreferredRackBindsForItsWaitAndThenSpansTheFewest(t *testing.T) {
	r := racks(t, 1, 3, 2)
	rule := placement.Neighbor{Rule: placement.Same, Attribute: "rack", Prefer: true, Wait: forSeconds(30)}
	r.want("ml", withRules(ask("w", 4, "cpus:1", "gang=g"), rule))
	r.expect(29)
	r.reopen(allocator.Config{})
	assert.ElementsMatch(t, []string{"a2", "a2", "a2", "a1"}, r.at(30).agents())
}

func TestRuleOverAGangCoversEveryMember(t *testing.T) {
	r := racks(t, 2, 3)
	r.want("ml", withRules(ask("chief", 1, "cpus:1", "gang=g"), placement.Neighbor{Rule: placement.Same, Attribute: "rack", Gang: true}), ask("w", 2, "cpus:1", "gang=g"))
	assert.Equal(t, []string{"a2", "a2", "a2"}, r.round().agents())
}

func TestEvenWaitsForAFullDomain(t *testing.T) {
	r := racks(t, 1, 8)
	r.want("ml", withRules(ask("w", 8, "cpus:1"), placement.Neighbor{Rule: placement.Even, Attribute: "rack"}))
	assert.ElementsMatch(t, []string{"a1", "a2", "a2"}, r.round().agents())
}

func TestPreferredAgentsAreTriedInOrderAndThenAny(t *testing.T) {
	r := racks(t, 1, 1, 1)
	request := ask("w", 3, "cpus:1")
	request.Prefer = []placement.Constraint{attributeIs("rack", "k3"), attributeIs("rack", "k2")}
	r.want("ml", request)
	assert.Equal(t, []string{"a3", "a2", "a1"}, r.round().agents())
}

func TestEvenCountsOnlyTheDomainsThatOtherRulesAllow(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:4", "rack:k1")
	r.agents(2, "cpus:4", "rack:k2")
	r.want("ml", withRules(ask("w", 4, "cpus:1", "gang=g"), placement.Neighbor{Rule: placement.Same, Attribute: "rack"}, placement.Neighbor{Rule: placement.Even}))
	assert.ElementsMatch(t, []string{"a1", "a1", "a2", "a2"}, r.round().agents())
}

func TestElasticGangStartsWhereAllItsMembersCanGrow(t *testing.T) {
	r := racks(t, 4, 5)
	together := placement.Neighbor{Rule: placement.Same, Attribute: "rack", Gang: true}
	workers := withRules(ask("w", 4, "cpus:1", "gang=g"), together)
	workers.Min = 2
	r.want("ml", ask("chief", 1, "cpus:1", "gang=g"), workers)
	assert.Equal(t, []string{"a2", "a2", "a2", "a2", "a2"}, r.round().agents())
}

func TestClaimEndsOnceItsWorkFitsWithoutAPreference(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a", "cpus:2", "rack:k1")
	r.roles(guaranteed("ml", "cpus:2"))
	r.run("guest", "a", taskOf("t", "cpus:2"))
	r.want("ml", withRules(ask("w", 2, "cpus:1", "gang=g"), placement.Neighbor{Rule: placement.Same, Attribute: "rack", Prefer: true, Wait: forSeconds(300)}))
	r.round().notice()
	r.agent("b", "cpus:1", "rack:k2")
	r.agent("c", "cpus:1", "rack:k3")
	r.round().is("withdraw guest")
}

func TestRestoredClaimThatHasCostWorkOutlastsAPreference(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a", "cpus:2", "rack:k1")
	r.roles(guaranteed("ml", "cpus:2"))
	r.run("guest", "a", taskOf("t1", "cpus:1"), taskOf("t2", "cpus:1"))
	r.want("ml", withRules(ask("w", 2, "cpus:1", "gang=g"), placement.Neighbor{Rule: placement.Same, Attribute: "rack", Prefer: true, Wait: forSeconds(300)}))
	r.round().notice()
	r.ok(r.ReleaseAs("t1", allocator.Evicted))
	r.reopen(reclaiming())
	r.agent("b", "cpus:1", "rack:k2")
	r.agent("c", "cpus:1", "rack:k3")
	r.round()
	assert.Equal(t, allocator.TaskUnderNotice, r.task("t2").State)
}
