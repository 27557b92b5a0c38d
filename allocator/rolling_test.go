package allocator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

// servingRig runs a service on the agent "old", which must be empty at second 600.
func servingRig(t *testing.T, count, least int, hints ...string) *rig {
	r := newRig(t, allocator.Config{})
	r.agent("old", "cpus:4")
	request := ask("web", count, "cpus:1", hints...)
	request.MinAvailable = least
	r.want("f", request)
	r.fill()
	r.drainOld(600)
	return r
}

func (r *rig) drainOld(by int) {
	r.t.Helper()
	r.ok(errorOf(r.Drain([]resources.AgentID{"old"}, second(by))))
}

func TestDrainMovesAsManyTasksAsCanBeSpared(t *testing.T) {
	r := servingRig(t, 4, 2)
	r.agent("new", "cpus:4")
	r.round().is("notice web1,web2 by 15s: drain")
	r.reopen(allocator.Config{})
	r.release("web1")
	offer := r.at(5).is("offer f new cpus:1").offer()
	r.at(6).none() // a replacement counts only once it runs
	r.take(offer)
	r.round().is("notice web2,web3 by 15s: drain")
	r.expect(100, "15s kill web2: drain", "21s kill web3: drain")
}

func TestSuccessorStartsFirstWhenNoTaskCanBeSpared(t *testing.T) {
	r := servingRig(t, 2, 2)
	r.round().none()
	assert.Contains(t, r.whyNot("f", "web").String(), "one task beyond its count")
	r.agent("new", "cpus:4")
	for _, id := range []allocator.TaskID{"web1", "web2"} {
		r.reopen(allocator.Config{})
		r.fill().is("offer f new cpus:1")
		r.round().is("notice " + string(id) + " by 15s: drain")
		r.release(id)
	}
	r.expect(1000)
	assert.Equal(t, 2, r.progress("f").Running)
}

func TestTimeOfADrainHoldsWhateverIsAvailable(t *testing.T) {
	r := servingRig(t, 2, 2)
	r.expect(590, "585s notice web1,web2 by 600s: drain")
	r.drainOld(700)
	r.expect(700, "590s withdraw f", "685s notice web1,web2 by 700s: drain", "700s kill web1: drain", "700s kill web2: drain")
}

func TestMoveIsCalledOffWhenAnotherTaskIsLost(t *testing.T) {
	r := servingRig(t, 3, 2)
	r.round().is("notice web1 by 15s: drain")
	r.crash("web3")
	r.expect(100, "0s withdraw f")
}

func TestCancellingADrainTakesBackTheOfferOfASuccessor(t *testing.T) {
	r := servingRig(t, 1, 1)
	r.agent("new", "cpus:4")
	r.round().is("offer f new cpus:1")
	r.after(r.CancelDrain("old")).is("rescind f: request changed")
	r.expect(1000)
}

func TestDrainLeavesGangsAndTasksThatEndInTimeAlone(t *testing.T) {
	for _, hint := range []string{"gang=g", "duration=590s"} {
		r := servingRig(t, 3, 1, hint)
		r.agent("new", "cpus:4")
		r.expect(500)
	}
}

func TestSettingMinAvailableDuringADrainStartsTheMove(t *testing.T) {
	r := servingRig(t, 2, 0)
	r.expect(10)
	request := r.progress("f").Request
	request.MinAvailable = 1
	r.want("f", request)
	r.round().is("notice web1 by 25s: drain")
}

func TestFairShareLeavesAServiceItsMinimumAndAGuaranteeDoesNot(t *testing.T) {
	r := newRig(t, allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true}})
	r.agents(1, "cpus:4")
	request := ask("web", 4, "cpus:1")
	request.MinAvailable = 3
	r.want("f", request)
	r.fill()
	r.want("rival", ask("job", 2, "cpus:1"))
	victims := r.round().notice().Victims
	assert.Len(t, victims, 1)
	r.release(victims[0].Task)
	r.fill()
	r.expect(1000)

	r.roles(guaranteed("rival", "cpus:2"))
	assert.Equal(t, allocator.CauseGuarantee, r.round().notice().Cause)
}
