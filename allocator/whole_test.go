package allocator_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func TestWholeOfferDescribesAllThatIsFree(t *testing.T) {
	r := newRig(t, allocator.Config{Epoch: 7})
	r.agent("a1", "cpus:4;mem:1024;ports:[80-90]", "rack:r1")
	r.whole("f")
	o := r.round().is("offer f a1 cpus:4;mem:1024;ports:[80-90]").offer()
	assert.Equal(t, "o7-1", o.ID.String())
	assert.EqualValues(t, "f", o.Role)
	assert.Equal(t, "rack:r1", o.Attributes.String())
	assert.Equal(t, second(30), o.Expires)
	assert.Empty(t, o.Request)
	assert.Zero(t, o.GangSize)
	r.round().none()
}

func TestExpiredLeaseGoesToAWaitingFramework(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.whole("mute", "waiting")
	o := r.round().is("offer mute a1 cpus:4").offer()
	r.expect(30, "30s rescind mute: lease expired", "30s offer waiting a1 cpus:4")
	r.refuses(allocator.ErrStale, o.ID.String(), func() error { return r.Accept(r.acceptance(o)) })
}

func TestBackoffDoublesUpTo64TimesItsLength(t *testing.T) {
	r := newRig(t, allocator.Config{Lease: forSeconds(1)})
	r.agents(2, "cpus:4")
	r.whole("mute")
	now := 0
	require.Len(t, r.round().offers(), 2)
	for _, pause := range []int{5, 10, 20, 40, 80, 160, 320, 320} {
		r.at(now+1).is("rescind mute: lease expired", "rescind mute: lease expired")
		now += 1 + pause
		r.at(now - 1).none()
		require.Len(t, r.at(now).offers(), 2, "after a pause of %d s", pause)
	}
}

func TestAnAnswerForgivesExpiredLeases(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.whole("f")
	r.until(30)
	r.decline(allocator.For(0), r.at(35).offer())
	r.expect(70, "35s offer f a1 cpus:4", "65s rescind f: lease expired", "70s offer f a1 cpus:4")
}

func TestReviveEndsABackoff(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.whole("f")
	r.until(30)
	r.ok(r.Revive("f"))
	r.round().is("offer f a1 cpus:4")
}

func TestMesosOffersNeverExpire(t *testing.T) {
	r := newRig(t, allocator.MesosConfig())
	r.agent("a1", "cpus:4")
	r.whole("f")
	o := r.round().offer()
	assert.Zero(t, o.Expires)
	r.expect(1e6)
	r.take(o).is("launch f1")
}

func TestIdleDeclinersCannotStarveABusyFramework(t *testing.T) {
	// wait returns the round in which the busy framework is first offered the free agent.
	wait := func(config allocator.Config, refuse allocator.Period) int {
		r := newRig(t, config)
		r.agents(2, "cpus:4")
		r.whole("busy")
		r.run("busy", "a1", taskOf("t", "cpus:4"))
		r.whole("i1", "i2", "i3", "i4", "i5", "i6")
		for round := 1; round < 100; round++ {
			offers := r.at(round).offers()
			if len(offers) > 0 && offers[0].Framework == "busy" {
				return round
			}
			r.decline(refuse, offers...)
		}
		return math.MaxInt
	}
	for _, refuse := range []allocator.Period{0, allocator.For(0), forSeconds(1)} {
		assert.LessOrEqual(t, wait(allocator.Config{}, refuse), 15, "refusing for %v", refuse)
		assert.Equal(t, math.MaxInt, wait(allocator.MesosConfig(), refuse), "Mesos starves it")
	}
}

func TestRefusalLasts(t *testing.T) {
	for name, c := range map[string]struct {
		refuse allocator.Period
		want   []string
	}{
		"5 s by default":    {0, []string{"5s offer f a1 cpus:4"}},
		"no time for zero":  {allocator.For(0), []string{"0s offer f a1 cpus:4"}},
		"at least a second": {allocator.For(time.Millisecond), []string{"1s offer f a1 cpus:4"}},
		"as long as asked":  {forSeconds(20), []string{"20s offer f a1 cpus:4"}},
		"for ever":          {allocator.Forever, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, allocator.Config{})
			r.agent("a1", "cpus:4")
			r.whole("f")
			r.decline(c.refuse, r.round().offer())
			r.expect(25, c.want...)
		})
	}
}

func TestFilterIsPassedOrRemovedWhen(t *testing.T) {
	for name, change := range map[string]func(*rig) error{
		"more is free":          func(r *rig) error { return r.Release("t") },
		"the framework revives": func(r *rig) error { return r.Revive("f") },
		"the framework returns": func(r *rig) error { return errors.Join(r.DeactivateFramework("f"), r.ActivateFramework("f")) },
		"an update ends suppression": func(r *rig) error {
			return errors.Join(r.Suppress("f"), r.UpdateFramework(frameworkIn("f")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, allocator.Config{})
			r.agent("a1", "cpus:4")
			r.run("other", "a1", taskOf("t", "cpus:1"))
			r.whole("f")
			r.decline(allocator.Forever, r.round().offer())
			r.round().none()
			r.ok(change(r))
			assert.Len(t, r.round().offers(), 1)
		})
	}
}

func TestSuppressionIsByRoleAndKeepsOffers(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.ok(r.AddFramework(allocator.Framework{ID: "f", Roles: []roles.Path{"x", "y"}, Suppressed: []roles.Path{"x"}}))
	assert.EqualValues(t, "y", r.round().offer().Role)
	r.after(r.Suppress("f")).none()
	r.agent("a2", "cpus:4")
	r.round().none()
	r.outstanding("f").is("offer f a1 cpus:4")
	r.ok(r.Revive("f", "x"))
	assert.EqualValues(t, "x", r.round().offer().Role)
	assert.Equal(t, []roles.Path{"y"}, r.framework("f").Framework.Suppressed)
	r.refuses(allocator.ErrInvalid, `"z"`, func() error { return r.Suppress("f", "x", "z") })
}

func TestOfferCapLeavesTheRestToOthers(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(4, "cpus:4")
	r.ok(r.AddFramework(allocator.Framework{ID: "f", Roles: []roles.Path{"f"}, MaxOffers: 2}))
	offers := r.round().is("offer f a1 cpus:4", "offer f a2 cpus:4").offers()
	r.take(offers[0])
	r.round().is("offer f a3 cpus:4")
	r.whole("g")
	r.round().is("offer g a4 cpus:4")
}

func TestWholeOfferMustCoverAMinimum(t *testing.T) {
	cpus2 := []resources.Quantities{resources.MustParseQuantities("cpus:2")}
	for name, c := range map[string]struct {
		config []resources.Quantities
		own    map[roles.Path][]resources.Quantities
		want   []string
	}{
		"of cpus or mem by default": {want: []string{"a2", "a3", "a4"}},
		"unless there is none":      {config: []resources.Quantities{{}}, want: []string{"a1", "a2", "a3", "a4"}},
		"that the master sets":      {config: cpus2, want: []string{"a4"}},
		"that the framework sets":   {own: map[roles.Path][]resources.Quantities{"f": cpus2}, want: []string{"a4"}},
		"unless it sets none":       {config: cpus2, own: map[roles.Path][]resources.Quantities{"f": {}}, want: []string{"a1", "a2", "a3", "a4"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, allocator.Config{Minimums: c.config})
			for _, total := range []string{"cpus:0.009;mem:31", "cpus:0.01", "mem:32", "cpus:2"} {
				r.agents(1, total)
			}
			r.ok(r.AddFramework(allocator.Framework{ID: "f", Roles: []roles.Path{"f"}, Minimums: c.own}))
			assert.Equal(t, c.want, r.round().agents())
		})
	}
}

func TestFrameworkConstraintBindsBothKindsOfOffer(t *testing.T) {
	for _, sized := range []bool{false, true} {
		r := newRig(t, allocator.Config{})
		r.agent("a1", "cpus:4", "rack:r1")
		r.agent("a2", "cpus:4", "rack:r2")
		spec := frameworkIn("f")
		spec.Sized, spec.Constraints = sized, map[roles.Path]placement.Constraint{"f": attributeIs("rack", "r2")}
		r.ok(r.AddFramework(spec))
		r.want("f", ask("r", 2, "cpus:4"))
		r.round().is("offer f a2 cpus:4")
	}
}

func TestGPUAgentsGoOnlyToThoseWhoOptIn(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4;gpus:2")
	r.whole("plain")
	r.want("sized", ask("cpu", 1, "cpus:1"))
	r.round().none()
	r.want("sized", ask("gpu", 1, "gpus:1"))
	r.round().is("offer sized a1 gpus:1")
	r.ok(r.AddFramework(allocator.Framework{ID: "ml", Roles: []roles.Path{"ml"}, GPU: true}))
	r.round().is("offer ml a1 cpus:4;gpus:1")

	r = newRig(t, allocator.Config{ShareGPUAgents: true})
	r.agent("a1", "cpus:4;gpus:2")
	r.whole("plain")
	r.round().is("offer plain a1 cpus:4;gpus:2")
}

func TestRevocableResourcesGoOnlyToThoseWhoOptIn(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:2;cpus<revocable>:4")
	r.whole("plain")
	r.round().is("offer plain a1 cpus:2")
	r.want("sized", ask("firm", 1, "cpus:1"), ask("spot", 1, "cpus<revocable>:1"))
	r.round().is("offer sized a1 cpus<revocable>:1")
	r.ok(r.AddFramework(allocator.Framework{ID: "spot", Roles: []roles.Path{"spot"}, Revocable: true}))
	r.round().is("offer spot a1 cpus<revocable>:3")
}

func TestSharedVolumeServesManyWhoOptIn(t *testing.T) {
	const volume = "disk(db)<volume=v shared>:10"
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4;"+volume)
	r.whole("db/plain")
	r.decline(allocator.Forever, r.round().is("offer db/plain a1 cpus:4").offer())
	r.want("db/sized", ask("reader", 2, "cpus:1;"+volume))
	r.fill().is("offer db/sized a1 cpus:1;"+volume, "offer db/sized a1 cpus:1;"+volume)
	r.ok(r.AddFramework(allocator.Framework{ID: "outsider", Roles: []roles.Path{"web"}, Shared: true}))
	r.decline(allocator.Forever, r.round().is("offer outsider a1 cpus:2").offer())
	r.ok(r.AddFramework(allocator.Framework{ID: "sharer", Roles: []roles.Path{"db"}, Shared: true}))
	r.fill().is("offer sharer a1 cpus:2;" + volume)
	assert.Equal(t, volume, r.agentInfo("a1").Free.String())
	r.release("reader1", "reader2", "sharer1")
	assert.Equal(t, "cpus:4;"+volume, r.agentInfo("a1").Free.String())
}

func TestOfferIsRescindedWhen(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*rig) error
		cause  string
	}{
		"its agent is removed":         {func(r *rig) error { return r.RemoveAgent("a1") }, "agent removed"},
		"its agent is deactivated":     {func(r *rig) error { return r.DeactivateAgent("a1") }, "agent changed"},
		"its agent is updated":         {func(r *rig) error { return r.UpdateAgent(allocator.Agent{ID: "a1"}) }, "agent changed"},
		"its framework is removed":     {func(r *rig) error { return r.RemoveFramework("f") }, "framework removed"},
		"its framework is deactivated": {func(r *rig) error { return r.DeactivateFramework("f") }, "framework changed"},
		"its framework leaves the role": {
			func(r *rig) error { return r.UpdateFramework(allocator.Framework{ID: "f"}) }, "framework changed"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, allocator.Config{})
			r.agent("a1", "cpus:4")
			r.whole("f")
			o := r.round().offer()
			events := r.after(c.change(r)).is("rescind f: " + c.cause)
			assert.Equal(t, o.ID, soleEvent[*allocator.Rescind](events).Offer)
			r.expect(100)
			assert.Empty(t, r.Stats().OfferedOrUsed.String())
		})
	}
}

func TestNewAttributesRemoveAnAgentsFilters(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.whole("f")
	r.decline(allocator.Forever, r.round().offer())
	r.ok(r.UpdateAgent(allocator.Agent{ID: "a1", Resources: res("cpus:4")}))
	r.round().none()
	r.ok(r.UpdateAgent(allocator.Agent{ID: "a1", Resources: res("cpus:4"), Attributes: placement.MustParseAttributes("disk:ssd")}))
	r.round().is("offer f a1 cpus:4")
}

func TestLiveOfferCanBeLookedUp(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.whole("f")
	o := r.round().offer()
	found, err := r.Offer(o.ID)
	r.ok(err)
	assert.Equal(t, o, found)
	r.decline(0, o)
	assert.ErrorIs(t, errorOf(r.Offer(o.ID)), allocator.ErrStale)
}

func TestRoleThatIsShortOfItsGuaranteeIsOfferedAgentsFirst(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(4, "cpus:4")
	r.roles(guaranteed("owner", "cpus:8"))
	r.whole("guest", "owner")
	r.round().is("offer owner a1 cpus:4", "offer owner a2 cpus:4", "offer guest a3 cpus:4", "offer guest a4 cpus:4")
}

func TestOldOfferOutlastsManyThatAreAnswered(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:4")
	r.whole("f")
	offers := r.round().offers()
	for o, i := offers[1], 0; i < 100; i++ {
		r.decline(allocator.For(0), o)
		o = r.round().offer()
	}
	r.take(offers[0]).is("launch f1")
}
