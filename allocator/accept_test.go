package allocator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/roles"
)

func TestAcceptLaunchesTasksAndFiltersTheRest(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.whole("f")
	events := r.after(r.Accept(allocator.Accept{
		Framework: "f", Offers: []allocator.OfferID{r.round().offer().ID},
		Tasks: []allocator.Task{taskOf("t1", "cpus:1"), taskOf("t2", "cpus:2")},
	})).is("launch t1", "launch t2")
	assert.Equal(t, &allocator.Launch{Task: "t1", Framework: "f", Role: "f", Agent: "a1", Resources: res("cpus:1")}, events.all[0])
	r.expect(5, "5s offer f a1 cpus:1")
}

func TestTaskCanUseSeveralOffersOfOneAgent(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.run("other", "a1", taskOf("t", "cpus:2"))
	r.whole("f")
	first := r.round().offer()
	r.release("t")
	r.after(r.Accept(allocator.Accept{
		Framework: "f", Offers: []allocator.OfferID{first.ID, r.round().offer().ID},
		Tasks: []allocator.Task{{ID: "wide", Offer: first.ID, Resources: res("cpus:3")}},
	})).is("launch wide")
	assert.Equal(t, "cpus:1", r.agentInfo("a1").Free.String())
}

func TestEmptyAnswersAreHarmless(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.want("f", ask("r", 1, "cpus:1"))
	r.after(r.Accept(allocator.Accept{Framework: "f"})).none()
	r.after(r.Decline(allocator.Decline{Framework: "f"})).none()
	r.after(r.Accept(allocator.Accept{Framework: "f", Offers: []allocator.OfferID{r.round().offer().ID}})).none()
	r.expect(5, "5s offer f a1 cpus:1")
}

func TestBadAcceptChangesNothingOnAnyAgent(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*allocator.Accept)
		kind  error
		names string
	}{
		"an unknown framework":  {func(a *allocator.Accept) { a.Framework = "nope" }, allocator.ErrNotFound, "nope"},
		"another's offer":       {func(a *allocator.Accept) { a.Framework = "other" }, allocator.ErrInvalid, "o0-1"},
		"an unknown offer":      {func(a *allocator.Accept) { a.Offers[1] = allocator.OfferID{} }, allocator.ErrStale, "o0-0"},
		"an offer listed twice": {func(a *allocator.Accept) { a.Offers[1] = a.Offers[0] }, allocator.ErrInvalid, "o0-1"},
		"an offer not listed":   {func(a *allocator.Accept) { a.Offers = a.Offers[:1] }, allocator.ErrInvalid, "o0-2"},
		"a task with no offer":  {func(a *allocator.Accept) { a.Tasks[1].Offer = allocator.OfferID{} }, allocator.ErrInvalid, "f2"},
		"a task with no ID":     {func(a *allocator.Accept) { a.Tasks[1].ID = "" }, allocator.ErrInvalid, "task ID"},
		"a repeated task ID":    {func(a *allocator.Accept) { a.Tasks[1].ID = "f1" }, allocator.ErrExists, "f1"},
		"a live task's ID":      {func(a *allocator.Accept) { a.Tasks[1].ID = "live" }, allocator.ErrExists, "live"},
		"too large a task":      {func(a *allocator.Accept) { a.Tasks[1].Resources = res("cpus:5") }, allocator.ErrInsufficient, "f2"},
		"an unknown resource":   {func(a *allocator.Accept) { a.Tasks[1].Resources = res("fpga:1") }, allocator.ErrInsufficient, "fpga"},
		"one offer used twice":  {func(a *allocator.Accept) { a.Tasks[1].Offer = a.Offers[0] }, allocator.ErrInsufficient, "f2"},
		"an unknown request":    {func(a *allocator.Accept) { a.Tasks[1].Request = "nope" }, allocator.ErrNotFound, "nope"},
		"a negative duration":   {func(a *allocator.Accept) { a.Tasks[1].Duration = -1 }, allocator.ErrInvalid, "Duration"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, allocator.Config{})
			r.agents(2, "cpus:4")
			r.run("other", "a1", taskOf("live", "cpus:1"))
			r.whole("f")
			offers := r.round().offers()
			call := r.acceptance(offers...)
			c.spoil(&call)
			r.refuses(c.kind, c.names, func() error { return r.Accept(call) })
			r.take(offers...).is("launch f3", "launch f4")
		})
	}
}

func TestOfferIsAnsweredOnce(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:4")
	r.whole("f")
	offers := r.round().offers()
	r.take(offers[0])
	r.refuses(allocator.ErrStale, offers[0].ID.String(), func() error { return r.Accept(r.acceptance(offers[1], offers[0])) })
	r.refuses(allocator.ErrStale, offers[0].ID.String(), func() error {
		return r.Decline(allocator.Decline{Framework: "f", Offers: []allocator.OfferID{offers[1].ID, offers[0].ID}})
	})
}

func TestSizedOfferTakesOneTaskOfItsRequest(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.want("f", ask("r", 1, "cpus:2"), ask("idle", 0, "cpus:2"))
	call := allocator.Accept{Framework: "f", Offers: []allocator.OfferID{r.round().offer().ID}}
	call.Tasks = []allocator.Task{taskOf("t1", "cpus:1"), taskOf("t2", "cpus:1")}
	r.refuses(allocator.ErrInvalid, "one task", func() error { return r.Accept(call) })
	call.Tasks = []allocator.Task{{ID: "t1", Request: "idle"}}
	r.refuses(allocator.ErrInvalid, `"idle"`, func() error { return r.Accept(call) })
}

func TestTaskOnAWholeOfferCountsAgainstTheRequestThatItNames(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.whole("f")
	call := allocator.Accept{Framework: "f", Offers: []allocator.OfferID{r.round().offer().ID}}
	r.want("f", ask("r", 1, "cpus:1"))
	call.Tasks = []allocator.Task{{ID: "t1", Request: "r", Resources: res("cpus:1")}, {ID: "t2", Request: "r", Resources: res("cpus:1")}}
	r.refuses(allocator.ErrInvalid, "count", func() error { return r.Accept(call) })
	call.Tasks = call.Tasks[:1]
	r.after(r.Accept(call)).is("launch t1")
	assert.Zero(t, r.framework("f").Requests[0].Waiting)
}

func TestTaskCannotCountAgainstARequestOfAnotherRole(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.ok(r.AddFramework(allocator.Framework{ID: "f", Roles: []roles.Path{"x", "y"}, Suppressed: []roles.Path{"y"}}))
	call := r.acceptance(r.round().offer())
	request := ask("r", 1, "cpus:4")
	request.Role, call.Tasks[0].Request = "y", "r"
	r.want("f", request)
	r.refuses(allocator.ErrInvalid, "role", func() error { return r.Accept(call) })
}

func TestGroupHasOneRole(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:4")
	r.ok(r.AddFramework(allocator.Framework{ID: "f", Roles: []roles.Path{"x", "y"}}))
	call := r.acceptance(r.round().offers()...)
	call.Group = true
	r.refuses(allocator.ErrInvalid, "one role", func() error { return r.Accept(call) })
}
