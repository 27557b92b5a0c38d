package allocator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

// reportWorker has an agent report one task of the request "w" to a master that has lost its state.
func (r *rig) reportWorker(on resources.AgentID, group string) {
	r.t.Helper()
	task := strayTask(allocator.TaskID("on-" + on))
	task.Task.Request, task.Group = "w", group
	r.hear(allocator.AgentReport{Agent: allocator.Agent{ID: on, Resources: res("cpus:4")}, Tasks: []allocator.ReportedTask{task}})
}

func TestGangThatIsShortAfterARestartWaitsAndThenStartsAgainWhole(t *testing.T) {
	for _, group := range []string{"before", ""} {
		r := newRig(t, allocator.Config{})
		r.reportWorker("a1", group)
		r.reopen(allocator.Config{})
		r.want("f", ask("w", 1, "cpus:1", "gang=g"))
		r.want("f", ask("chief", 1, "cpus:1", "gang=g"))
		r.expect(300)
		r.reopen(allocator.Config{})
		assert.True(t, r.whyNot("f", "chief").Has(allocator.ReasonRecovering))
		r.expect(700, "600s kill on-a1: gang broken")
		r.release("on-a1")
		assert.Equal(t, 2, r.round().offers()[0].GangSize)
	}
}

func TestLateAgentMakesAGangWhole(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.want("f", ask("w", 2, "cpus:1", "gang=g"))
	r.reportWorker("a1", "before")
	r.expect(500)
	r.reportWorker("a2", "before")
	r.expect(5000)
}

func TestGangThatIsWholeAfterARestartMayGrowOrStartAgainAtOnce(t *testing.T) {
	recovered := func() *rig {
		r := newRig(t, allocator.Config{})
		r.want("f", ask("w", 1, "cpus:1", "gang=g"))
		r.reportWorker("a1", "before")
		return r
	}
	r := recovered()
	r.want("f", ask("w", 2, "cpus:1", "gang=g"))
	r.round().is("offer f a1 cpus:1")

	r = recovered()
	r.ok(r.ReleaseAs("on-a1", allocator.Evicted))
	r.round().is("offer f a1 cpus:1")
}

func TestElasticGangIsShortOnlyBelowItsMinimum(t *testing.T) {
	r := newRig(t, allocator.Config{})
	request := ask("w", 3, "cpus:1")
	request.Min = 2
	r.want("f", request)
	r.reportWorker("a1", "before")
	r.expect(100)
	r.reportWorker("a2", "before")
	assert.Len(t, r.fill().offers(), 1)
	r.expect(5000)
	assert.Equal(t, "before", r.task("w1").Group)
}
