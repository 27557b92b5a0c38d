package allocator_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/roles"
)

func TestAgentThatShrinksBelowItsUseGetsNoOffers(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4;mem:64")
	r.run("f", "a1", taskOf("t1", "cpus:2"), taskOf("t2", "cpus:2"))
	r.ok(r.UpdateAgent(allocator.Agent{ID: "a1", Resources: res("cpus:3;mem:64")}))
	r.whole("whole")
	r.want("f", ask("r", 1, "mem:1"))
	r.expect(10)
	assert.True(t, r.agentInfo("a1").Overcommitted)
	r.ok(r.RemoveRequests("f", "r"))
	r.release("t1")
	r.round().is("offer whole a1 cpus:1;mem:64")
	assert.False(t, r.agentInfo("a1").Overcommitted)
}

func TestDeactivatedAgentKeepsItsTasksFiltersAndPlaceInTheTotal(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.whole("f")
	r.run("f", "a1", taskOf("t", "cpus:1"))
	r.decline(forSeconds(20), r.round().offer())
	r.ok(r.DeactivateAgent("a1"))
	r.expect(10)
	assert.InDelta(t, 0.25, r.role("f").Share, 1e-9)
	r.ok(r.ActivateAgent("a1"))
	r.expect(20, "20s offer f a1 cpus:3")
}

func TestRemovedAgentComesBackAsANewOne(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.whole("f")
	r.decline(allocator.Forever, r.round().offer())
	r.taint("a1", "bad:NoExecute")
	r.drain(10, "a1")
	r.ok(r.RemoveAgent("a1"))
	r.agent("a1", "cpus:4")
	r.expect(20, "0s offer f a1 cpus:4")
}

func TestIDInUseIsRefused(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.whole("f")
	r.refuses(allocator.ErrExists, "a1", func() error { return r.AddAgent(allocator.Agent{ID: "a1"}) })
	r.refuses(allocator.ErrExists, `"f"`, func() error { return r.AddFramework(frameworkIn("f")) })
}

func TestBadFrameworkIsRefused(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.whole("f")
	for names, spec := range map[string]allocator.Framework{
		"a//b":       {Roles: []roles.Path{"a//b"}},
		"twice":      {Roles: []roles.Path{"x", "x"}},
		`"x"`:        {Suppressed: []roles.Path{"x"}},
		`"y"`:        {Constraints: map[roles.Path]placement.Constraint{"y": {}}},
		"MaxOffers":  {MaxOffers: -1},
		"toleration": {Tolerations: []placement.Toleration{{}}},
	} {
		spec.ID = "new"
		r.refuses(allocator.ErrInvalid, names, func() error { return r.AddFramework(spec) })
		spec.ID = "f"
		r.refuses(allocator.ErrInvalid, names, func() error { return r.UpdateFramework(spec) })
	}
}

func TestNoCallPanicsOnZeroArguments(t *testing.T) {
	methods := reflect.TypeFor[*allocator.Allocator]()
	for i := range methods.NumMethod() {
		r, _ := underNotice(t)
		before := r.dump()
		require.NotPanics(t, func() {
			if _, err := callWithZeros(reflect.ValueOf(r.Allocator).Method(i)); err != nil {
				assert.Equal(t, before, r.dump(), methods.Method(i).Name)
			}
		}, methods.Method(i).Name)
	}
}

func TestArgumentsAndViewsAreCopies(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	spec, request, window, configs := frameworkIn("f"), ask("r", 1, "cpus:1", "colour=red"), windowAt(100), []roles.Config{limited("f", "cpus:4")}
	r.ok(r.AddFramework(spec))
	r.want("f", request)
	r.ok(r.SetMaintenance("a1", window))
	r.roles(configs...)
	r.taint("a1", "slow:PreferNoSchedule")
	offer := r.round().offers()[0]
	before := r.dump()

	spec.Roles[0], request.Hints["colour"], window.Duration, configs[0].Weight = "x", "blue", 0, 9
	info, agent := r.framework("f"), r.agentInfo("a1")
	info.Framework.Roles[0], info.Requests[0].Request.Hints["colour"] = "x", "blue"
	agent.Maintenance.Duration, agent.Taints[0].Key, offer.Maintenance.Duration = 0, "x", 0
	assert.Equal(t, before, r.dump())
}
