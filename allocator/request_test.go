package allocator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func TestSizedOfferHoldsOneTaskAndNamesItsRequest(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:8;mem:64")
	r.want("f")
	r.round().none()
	r.want("f", ask("web", 2, "cpus:1;mem:8"))
	events := r.round().is("offer f a1 cpus:1;mem:8", "offer f a1 cpus:1;mem:8")
	assert.Equal(t, []string{"web", "web"}, events.requests())
	r.round().none()
}

func TestPackingPicksTheAgent(t *testing.T) {
	for packing, want := range map[allocator.Packing][]string{
		allocator.BestFit: {"a2", "a1", "a1"},
		allocator.Spread:  {"a3", "a3", "a1"},
	} {
		r := newRig(t, allocator.Config{Packing: packing})
		r.agent("a1", "cpus:5")
		r.agent("a2", "cpus:2")
		r.agent("a3", "cpus:8")
		r.want("f", ask("r", 3, "cpus:2"))
		assert.Equal(t, want, r.round().agents())
	}
}

func TestCountChangingInFlightNeverYieldsTooManyTasks(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:16")
	count := func(n int) eventList { return r.after(r.SetRequests("f", ask("r", n, "cpus:1"))) }
	r.want("f", ask("r", 3, "cpus:1"))
	offers := r.round().offers()
	r.take(offers[0])

	count(3).none()
	r.round().none()
	count(4).none()
	last := r.round().offer()
	count(2).is("rescind f: request changed", "rescind f: request changed")
	r.refuses(allocator.ErrStale, last.ID.String(), func() error { return r.Accept(r.acceptance(last)) })
	count(0).is("rescind f: request changed")
	r.round().none()
	r.uses("f", "cpus:1")
	count(2).none()
	r.round().is("offer f a1 cpus:1")
}

func TestRequestWantsATaskAgainAfterOneIs(t *testing.T) {
	for name, c := range map[string]struct {
		end   func(*rig) error
		again int
	}{
		"released": {func(r *rig) error { return r.Release("r1") }, 0},
		"finished": {func(r *rig) error { return r.ReleaseAs("r1", allocator.Finished) }, 0},
		"evicted":  {func(r *rig) error { return r.ReleaseAs("r1", allocator.Evicted) }, 1},
		"lost":     {func(r *rig) error { return r.RemoveAgent("a1") }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, allocator.Config{})
			r.agents(2, "cpus:1")
			r.want("f", ask("r", 1, "cpus:1"))
			r.fill()
			r.ok(c.end(r))
			assert.Len(t, r.round().offers(), c.again)
			assert.Equal(t, 1-c.again, r.framework("f").Requests[0].Finished)
		})
	}
}

func TestRequestInfoCountsEachStage(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:6")
	r.want("f", ask("r", 10, "cpus:1"))
	r.take(r.round().offers()[:3]...)
	r.release("r1")
	info := r.framework("f").Requests[0]
	assert.Equal(t, []int{4, 3, 2, 1}, []int{info.Waiting, info.Offered, info.Running, info.Finished})
	assert.Equal(t, 4, r.Stats().WaitingTasks)
}

func TestRequestsGoByPriorityThenDeadlineThenAge(t *testing.T) {
	for ignore, want := range map[bool][]string{
		false: {"urgent", "soon", "late", "old", "new"},
		true:  {"urgent", "old", "new", "late", "soon"},
	} {
		r := newRig(t, allocator.Config{IgnoreHints: ignore})
		r.agent("a1", "cpus:16")
		urgent := ask("urgent", 1, "cpus:3")
		urgent.Priority = 1
		r.want("f", ask("old", 1, "cpus:1"), ask("new", 1, "cpus:2"))
		r.want("f", ask("late", 1, "cpus:1", "deadline=2030-01-01T12:00:00Z"), ask("soon", 1, "cpus:1", "deadline=2030-01-01T13:00:00+02:00"), urgent)
		r.want("f", ask("old", 1, "cpus:4")) // replacing it keeps its age
		assert.Equal(t, want, r.round().requests())
	}
}

func TestRequestThatDoesNotFitBlocksNoOther(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.want("f", ask("huge", 1, "cpus:8"), ask("small", 1, "cpus:1"))
	assert.Equal(t, []string{"small"}, r.round().requests())
	r.agent("a2", "cpus:8")
	assert.Equal(t, []string{"huge"}, r.round().requests())
}

func TestChangingAShapeRescindsItsOffers(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.want("f", ask("r", 1, "cpus:1"))
	r.round()
	r.want("f", ask("r", 1, "cpus:1", "colour=red"))
	r.round().none()
	r.want("f", ask("r", 1, "cpus:2"))
	r.round().is("rescind f: request changed", "offer f a1 cpus:2")
}

func TestRemovedRequestKeepsItsTasksAndCountsThemIfItReturns(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.want("f", ask("r", 2, "cpus:1"))
	r.take(r.round().offers()[0])
	r.refuses(allocator.ErrNotFound, `"nope"`, func() error { return r.RemoveRequests("f", "r", "nope") })
	r.after(r.RemoveRequests("f", "r")).is("rescind f: request changed")
	assert.Empty(t, r.framework("f").Requests)
	r.uses("f", "cpus:1")
	r.want("f", ask("r", 2, "cpus:1"))
	r.round().is("offer f a1 cpus:1")
}

func TestDeclinedSizedOfferMovesToAnotherAgent(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:4")
	r.want("f", ask("r", 1, "cpus:1"))
	r.decline(0, r.round().is("offer f a1 cpus:1").offer())
	r.decline(0, r.at(1).is("offer f a2 cpus:1").offer())
	r.expect(5, "5s offer f a1 cpus:1")
}

func TestRequestFollowsItsConstraintAsAttributesChange(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4", "disk:hdd")
	request := ask("r", 1, "cpus:1")
	request.Constraint = attributeIs("disk", "ssd")
	r.want("f", request)
	r.round().none()
	r.ok(r.UpdateAgent(allocator.Agent{ID: "a1", Resources: res("cpus:4"), Attributes: placement.MustParseAttributes("disk:ssd")}))
	r.round().is("offer f a1 cpus:1")
}

func TestRequestGetsNamedPortsAndAnyMore(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:4;ports:[80-80,1000-2000]")
	request := ask("r", 3, "cpus:1;ports:[80-80]")
	request.Ports = 2
	r.want("f", request)
	r.round().is("offer f a1 cpus:1;ports:[80-80,1000-1001]", "offer f a2 cpus:1;ports:[80-80,1000-1001]")
}

func TestRequestTakesItsOwnReservationFirstAndNoOther(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:2;cpus(eng):1;cpus(ops):8")
	r.want("eng/ml", ask("r", 2, "cpus:2"))
	r.round().is("offer eng/ml a1 cpus:1;cpus(eng):1")
}

func TestOfferCapPacesSizedOffers(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:8")
	r.ok(r.AddFramework(allocator.Framework{ID: "f", Roles: []roles.Path{"f"}, Sized: true, MaxOffers: 2}))
	r.want("f", ask("r", 3, "cpus:1"))
	assert.Len(t, r.fill().offers(), 2)
	assert.Len(t, r.fill().offers(), 1)
}

func TestDeactivatedFrameworkKeepsItsDemand(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.want("f", ask("r", 1, "cpus:1"))
	r.ok(r.DeactivateFramework("f"))
	r.ok(r.Revive("f"))
	r.expect(100)
	r.ok(r.ActivateFramework("f"))
	r.round().is("offer f a1 cpus:1")
}

func TestLeavingARoleDropsItsRequestsButNotItsTasks(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:1")
	r.want("f", ask("r", 2, "cpus:1"))
	r.fill()
	r.ok(r.UpdateFramework(allocator.Framework{ID: "f", Roles: []roles.Path{"g"}, Sized: true}))
	assert.Empty(t, r.framework("f").Requests)
	r.uses("f", "cpus:1")
	r.release("r1")
	r.round().none()
	assert.Equal(t, []roles.Path{"g"}, r.Roles())
}

func TestBadRequestSetsNone(t *testing.T) {
	for names, spoil := range map[string]func(*allocator.Request){
		"empty request ID": func(q *allocator.Request) { q.ID = "" },
		"twice":            func(q *allocator.Request) { q.ID = "good" },
		"Count":            func(q *allocator.Request) { q.Count = -1 },
		"Ports":            func(q *allocator.Request) { q.Ports = -1 },
		"no resources":     func(q *allocator.Request) { q.Resources = resources.Resources{} },
		`"other"`:          func(q *allocator.Request) { q.Role = "other" },
		"cpus(ops):1":      func(q *allocator.Request) { q.Resources = res("cpus(ops):1") },
		"neighbor 0":       func(q *allocator.Request) { q.Neighbors = []placement.Neighbor{{}} },
		"toleration 0":     func(q *allocator.Request) { q.Tolerations = []placement.Toleration{{}} },
		"deadline":         func(q *allocator.Request) { q.Hints["deadline"] = "tomorrow" },
		"duration":         func(q *allocator.Request) { q.Hints["duration"] = "-1s" },
		"UTF-8":            func(q *allocator.Request) { q.Hints["note"] = "\xff" },
	} {
		t.Run(names, func(t *testing.T) {
			r := newRig(t, allocator.Config{})
			r.want("f")
			bad := ask("bad", 1, "cpus:1")
			spoil(&bad)
			r.refuses(allocator.ErrInvalid, names, func() error { return r.SetRequests("f", ask("good", 1, "cpus:1"), bad) })
		})
	}
}

func TestRequestOfAMultiRoleFrameworkNamesItsRole(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.ok(r.AddFramework(allocator.Framework{ID: "f", Roles: []roles.Path{"x", "y"}, Sized: true}))
	request := ask("r", 1, "cpus:1")
	r.refuses(allocator.ErrInvalid, "role", func() error { return r.SetRequests("f", request) })
	request.Role = "y"
	r.want("f", request)
	assert.EqualValues(t, "y", r.round().offer().Role)
}
