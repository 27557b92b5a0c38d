package allocator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/roles"
)

// offeredGang returns a rig in which a gang of two is on offer, on a1 and a2.
func offeredGang(t *testing.T) (*rig, []*allocator.Offer) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:4")
	r.want("f", ask("w", 2, "cpus:4", "gang=g"))
	return r, r.round().is("offer f a1 cpus:4", "offer f a2 cpus:4").offers()
}

func TestGangIsOfferedWholeOrNotAtAll(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:4")
	r.want("f", ask("server", 1, "cpus:1", "gang=g"), ask("worker", 2, "cpus:4", "gang=g"))
	r.round().none()
	r.agents(1, "cpus:2")
	r.want("a", ask("other", 1, "cpus:1"))
	events := r.round()
	require.Equal(t, "other", events.requests()[0])
	assert.ElementsMatch(t, []string{"server", "worker", "worker"}, events.requests()[1:])
	for _, o := range events.offers()[1:] {
		assert.Equal(t, 3, o.GangSize)
		assert.Equal(t, second(30), o.Expires)
	}
}

func TestGangFindsAnArrangementThatGreedyPlacementMisses(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4;mem:4")
	r.agent("a2", "cpus:16")
	r.want("f", ask("big", 1, "cpus:4", "gang=g"), ask("picky", 1, "cpus:1;mem:0.1", "gang=g"))
	assert.ElementsMatch(t, []string{"a1", "a2"}, r.round().agents())
}

func TestGangIsAcceptedTogetherAndFormsAGroup(t *testing.T) {
	r, offers := offeredGang(t)
	r.refuses(allocator.ErrInvalid, `gang "g"`, func() error {
		return r.Accept(allocator.Accept{Framework: "f", Offers: []allocator.OfferID{offers[0].ID}, Tasks: []allocator.Task{{ID: "t"}}})
	})
	r.take(offers...).is("launch w1", "launch w2")
	assert.NotEmpty(t, r.task("w1").Group)
	assert.Equal(t, r.task("w1").Group, r.task("w2").Group)
}

func TestGangLosesAllItsOffersWhen(t *testing.T) {
	for name, change := range map[string]func(*rig, *allocator.Offer){
		"one is declined":     func(r *rig, o *allocator.Offer) { r.decline(0, o) },
		"one agent goes":      func(r *rig, o *allocator.Offer) { r.ok(r.RemoveAgent(o.Agent)) },
		"one agent is shut":   func(r *rig, o *allocator.Offer) { r.taint(o.Agent, "bad:NoSchedule") },
		"the lease ends":      func(r *rig, o *allocator.Offer) { r.ok(r.Advance(o.Expires)) },
		"its count is raised": func(r *rig, _ *allocator.Offer) { r.want("f", ask("w", 3, "cpus:4", "gang=g")) },
		"its count is cut":    func(r *rig, _ *allocator.Offer) { r.want("f", ask("w", 1, "cpus:4", "gang=g")) },
		"it gains a member":   func(r *rig, _ *allocator.Offer) { r.want("f", ask("x", 1, "cpus:1", "gang=g")) },
		"a limit is lowered":  func(r *rig, _ *allocator.Offer) { r.roles(limited("f", "cpus:4")) },
	} {
		t.Run(name, func(t *testing.T) {
			r, offers := offeredGang(t)
			change(r, offers[0])
			r.outstanding("f").none()
			assert.NotEmpty(t, eventsOf[*allocator.Rescind](r.after(nil)))
			assert.Empty(t, r.Stats().OfferedOrUsed.String())
		})
	}
}

func TestRequestThatLeavesAGangBreaksItsOffers(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:4")
	r.want("f", ask("x", 1, "cpus:4", "gang=g"), ask("y", 1, "cpus:4", "gang=g"))
	r.round()
	r.after(r.SetRequests("f", ask("y", 1, "cpus:4"))).is("rescind f: request changed", "rescind f: gang broken")
	assert.Len(t, r.round().offers(), 2)
}

func TestGangMustFitItsLimitWhole(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:8")
	r.roles(limited("f", "cpus:3"))
	r.want("f", ask("w", 4, "cpus:1", "gang=g"))
	r.round().none()
	r.roles(limited("f", "cpus:4"))
	assert.Len(t, r.round().offers(), 4)
}

func TestGangPassesTheOfferCapOnlyAlone(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:8")
	r.ok(r.AddFramework(allocator.Framework{ID: "f", Roles: []roles.Path{"f"}, Sized: true, MaxOffers: 2}))
	r.want("f", ask("solo", 1, "cpus:1"), ask("w", 3, "cpus:1", "gang=g"))
	assert.Equal(t, []string{"solo"}, r.fill().requests())
	assert.Equal(t, []string{"w", "w", "w"}, r.fill().requests())
}

func TestGangNamesAreLocalToAFramework(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:2")
	r.want("f", ask("x", 3, "cpus:1", "gang=g"))
	r.want("g", ask("y", 2, "cpus:1", "gang=g"))
	assert.Equal(t, []string{"y", "y"}, r.round().requests())
}

func TestGangThatLosesAMemberRestartsWhole(t *testing.T) {
	r, offers := offeredGang(t)
	r.take(offers...)
	r.agents(2, "cpus:4")
	r.after(r.RemoveAgent("a1")).is("lost w1", "kill w2: agent removed")
	r.round().none()
	r.release("w2")
	assert.Len(t, r.round().offers(), 2)
}

func TestGangMemberThatFinishesLeavesTheRestRunning(t *testing.T) {
	r, offers := offeredGang(t)
	r.take(offers...)
	r.release("w1")
	r.expect(100)
	assert.Equal(t, allocator.TaskRunning, r.task("w2").State)
}

func TestWithoutHintsAFrameworkGathersItsOwnGang(t *testing.T) {
	r := newRig(t, allocator.Config{IgnoreHints: true})
	r.agents(1, "cpus:4")
	r.want("f", ask("w", 2, "cpus:4", "gang=g"))
	first := r.round().offer()
	assert.Zero(t, first.GangSize)
	r.agents(1, "cpus:4")
	call := r.acceptance(first, r.at(1).offer())
	call.Group = true
	r.after(r.Accept(call)).is("launch w1", "launch w2")
	r.ok(r.ReleaseAs("w1", allocator.Evicted))
	assert.Contains(t, r.round().lines(), "kill w2: gang broken")
}

func TestGangOfferLeftWithoutATaskIsWantedAgain(t *testing.T) {
	r, offers := offeredGang(t)
	call := r.acceptance(offers...)
	call.Tasks = call.Tasks[:1]
	r.after(r.Accept(call)).is("launch w1")
	r.expect(5, "5s offer f a2 cpus:4")
}

func TestGangComesBackWholeWhenItsPeersExitBeforeARound(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:3")
	r.want("f", ask("r", 3, "cpus:1", "gang=g"))
	r.fill()
	r.ok(r.ReleaseAs("r1", allocator.Evicted))
	r.release("r2", "r3")
	assert.Len(t, r.round().offers(), 3)
}
