package allocator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

func TestTimeNeverRunsBack(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.whole("f")
	r.ok(r.Advance(second(100)))
	assert.Equal(t, second(130), r.at(50).offer().Expires)
}

func TestAdvanceEndsLeasesButDecidesNothing(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.whole("f", "g")
	r.round()
	r.after(r.Advance(second(30))).is("rescind f: lease expired")
	next, _ := r.NextDeadline()
	assert.Equal(t, second(30), next)
}

func TestIdleAllocatorHasNoDeadline(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:4")
	r.want("f", ask("r", 1, "cpus:4"), ask("huge", 1, "cpus:5"))
	r.fill()
	r.expect(60)
	_, due := r.NextDeadline()
	assert.False(t, due)
}

func TestCallsBeforeTheFirstTimeCountAsMadeThen(t *testing.T) {
	a, err := allocator.New(allocator.Config{Unthrottled: true})
	require.NoError(t, err)
	r := &rig{Allocator: a, t: t}
	r.agent("a1", "cpus:4")
	r.run("f", "a1", allocator.Task{ID: "t", Resources: res("cpus:1"), Tolerations: []placement.Toleration{tolerating("bad", forSeconds(10))}})
	r.taint("a1", "bad:NoExecute")
	_, due := r.NextDeadline()
	assert.False(t, due)
	r.at(100).none()
	r.expect(110, "110s notice t by 125s: taint")
}

// A clock that saturated would never end a lease or a notice again.
func TestTimeThatTheClockCannotHoldIsRefused(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.refuses(allocator.ErrLimit, "time", func() error { return r.Allocate(second(0).AddDate(300, 0, 0)) })
	r.refuses(allocator.ErrInvalid, "time", func() error { return r.Advance(time.Time{}) })
}

func TestEventLoopMayCallBackAndBreak(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(3, "cpus:4")
	r.whole("f")
	r.ok(r.Allocate(second(0)))
	for e := range r.Events() {
		o := e.(*allocator.Offer)
		if r.ok(r.Accept(r.acceptance(o))); o.Agent == "a2" {
			break
		}
	}
	r.after(nil).is("offer f a3 cpus:4", "launch f1", "launch f2")
}

func TestEventsAreNeverReused(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.whole("f")
	first := r.round().offer()
	kept := *first
	for o, i := first, 0; i < 100; i++ {
		r.decline(allocator.For(0), o)
		o = r.round().offer()
	}
	assert.Equal(t, kept, *first)
}

func TestReaderThatLagsGetsEveryEventInOrder(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.whole("f")
	want, got := r.agents(3, "cpus:1"), []resources.AgentID(nil)
	for range 100 {
		r.ok(r.Allocate(second(0)))
		for e := range r.Events() {
			got = append(got, e.(*allocator.Offer).Agent)
			break
		}
		want = append(want, r.agents(1, "cpus:1")...)
	}
	assert.Equal(t, want[:100], got)
}
