package allocator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
)

func windowAt(start int) *allocator.Window {
	return &allocator.Window{Start: second(start), Duration: time.Hour}
}

// askedToLeave has task "t" of framework "f" on a1, and an inverse offer out for it.
func askedToLeave(t *testing.T) (*rig, *allocator.InverseOffer) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.run("f", "a1", taskOf("t", "cpus:1"))
	r.want("bystander")
	r.ok(r.SetMaintenance("a1", windowAt(100)))
	return r, soleEvent[*allocator.InverseOffer](r.round().is("inverse f a1"))
}

func TestWindowAppearsOnFreshOffers(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:4")
	r.whole("f")
	r.decline(allocator.Forever, r.round().offers()[1])
	r.after(r.SetMaintenance("a1", windowAt(100))).is("rescind f: agent changed")
	r.after(r.SetMaintenance("a2", windowAt(100))).none()
	for _, o := range r.round().is("offer f a1 cpus:4", "offer f a2 cpus:4", "inverse f a1", "inverse f a2").offers() {
		assert.Equal(t, windowAt(100), o.Maintenance)
	}
	r.after(r.SetMaintenance("a1", windowAt(100))).none()
}

func TestWindowEvictsNothing(t *testing.T) {
	r, inverse := askedToLeave(t)
	assert.Equal(t, *windowAt(100), inverse.Window)
	r.expect(10_000)
	r.outstanding("f").is("inverse f a1")
}

func TestOperatorReadsTheLatestAnswer(t *testing.T) {
	r, inverse := askedToLeave(t)
	assert.Empty(t, r.agentInfo("a1").Answers)
	answer := allocator.InverseAnswer{Framework: "bystander", Offer: inverse.ID}
	r.refuses(allocator.ErrInvalid, "bystander", func() error { return r.AnswerInverseOffer(answer) })
	answer.Framework = "f"
	r.ok(r.AnswerInverseOffer(answer))
	assert.Equal(t, map[allocator.FrameworkID]bool{"f": false}, r.agentInfo("a1").Answers)
	r.refuses(allocator.ErrStale, inverse.ID.String(), func() error { return r.AnswerInverseOffer(answer) })

	r.expect(5, "5s inverse f a1")
	again := soleEvent[*allocator.InverseOffer](r.outstanding("f"))
	r.ok(r.AnswerInverseOffer(allocator.InverseAnswer{Framework: "f", Offer: again.ID, Accept: true, Refuse: allocator.Forever}))
	r.expect(10_000)
	assert.Equal(t, map[allocator.FrameworkID]bool{"f": true}, r.agentInfo("a1").Answers)
}

func TestFrameworkThatHasLeftIsNotAskedAgain(t *testing.T) {
	r, inverse := askedToLeave(t)
	r.ok(r.AnswerInverseOffer(allocator.InverseAnswer{Framework: "f", Offer: inverse.ID, Accept: true}))
	r.release("t")
	r.expect(100)
}

func TestNewWindowForgetsTheAnswers(t *testing.T) {
	r, inverse := askedToLeave(t)
	r.ok(r.AnswerInverseOffer(allocator.InverseAnswer{Framework: "f", Offer: inverse.ID, Refuse: allocator.Forever}))
	r.ok(r.SetMaintenance("a1", windowAt(200)))
	r.round().is("inverse f a1")
	assert.Empty(t, r.agentInfo("a1").Answers)
	r.after(r.SetMaintenance("a1", nil)).is("rescind f: agent changed")
	assert.Nil(t, r.agentInfo("a1").Maintenance)
	r.expect(100)
}

func TestInverseOfferIsRescindedWithItsAgent(t *testing.T) {
	r, _ := askedToLeave(t)
	r.after(r.RemoveAgent("a1")).is("lost t", "rescind f: agent removed")
	r.outstanding("f").none()
}

func TestBadWindowIsRefused(t *testing.T) {
	r, _ := askedToLeave(t)
	for _, window := range []*allocator.Window{{}, {Start: second(1), Duration: -1}} {
		r.refuses(allocator.ErrInvalid, "window", func() error { return r.SetMaintenance("a1", window) })
	}
}

func TestFrameworkIsAskedOnceItIsBack(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.sync(reportOf("a1", taskOf("t", "cpus:1")))
	r.ok(r.SetMaintenance("a1", windowAt(100)))
	r.expect(10)
	r.want("f")
	r.round().is("inverse f a1")
	r.ok(r.RemoveFramework("f"))
	r.after(r.SetMaintenance("a1", nil)).none()
}
