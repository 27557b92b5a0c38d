package loop_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/loop"
	"github.com/tender/tender/resources"
)

func TestFirstCallComesEvenWithoutEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 1, "cpus:1")
		addSized(t, a, "f", 0)
		addSized(t, a, "other", 0)
		r := run(t, a, loop.Config{})
		subscriber := r.subscribe("f", ignore)
		r.want("other", 1)
		assert.Equal(t, [][]allocator.Event{nil}, subscriber.calls())
	})
}

func TestUndeliveredOfferIsNotAlsoSentAsOutstanding(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 1, "cpus:2")
		addSized(t, a, "f", 2)
		require.NoError(t, a.Allocate(time.Now()))
		l, err := loop.New(a, loop.Config{})
		require.NoError(t, err)
		subscriber := rig{Loop: l, t: t}.subscribe("f", ignore)
		master := read(t, func(ctx context.Context, r *reader) error { return l.Run(ctx, r.record) })
		assert.Len(t, master.events(), 2)
		assert.Equal(t, master.events(), subscriber.events())
	})
}

func TestRoundLargerThanTheQueueIsNoDangerToAReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 100, "cpus:10")
		addSized(t, a, "f", 0)
		r := run(t, a, loop.Config{Queue: 4})
		subscriber := r.subscribe("f", func(ctx context.Context, events []allocator.Event) error {
			defer time.Sleep(4 * time.Second) // its launches pile up meanwhile
			return acceptEach(r.Loop)(ctx, events)
		})
		r.want("f", 1000)
		pass(time.Minute)
		assert.NoError(t, subscriber.ended())
		assert.Len(t, only[*allocator.Launch](subscriber.events()), 1000)
		assert.Equal(t, r.master.events(), subscriber.events())
	})
}

func TestGangArrivesInOneCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 50, "cpus:1")
		addSized(t, a, "f", 0)
		r := run(t, a, loop.Config{Queue: 4})
		subscriber := r.subscribe("f", ignore)
		r.do(func(a *allocator.Allocator) error {
			return a.SetRequests("f", allocator.Request{
				ID: "gang", Resources: resources.MustParse("cpus:1"), Count: 50, Hints: allocator.Hints{allocator.HintGang: "g"},
			})
		})
		require.Len(t, subscriber.calls(), 2)
		assert.Len(t, subscriber.calls()[1], 50)
	})
}

func TestStuckSubscriberIsKeptWhileItsQueueHasRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.MesosConfig(), 1, "cpus:4")
		addSized(t, a, "f", 0)
		r := run(t, a, loop.Config{Queue: 4})
		subscriber := r.subscribe("f", hang)
		r.want("f", 4)
		pass(time.Hour)
		assert.NoError(t, subscriber.ended())
	})
}

func TestSlowSubscriberLosesItsOffersAndCatchesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 2, "cpus:5")
		addSized(t, a, "slow", 0)
		addSized(t, a, "quick", 0)
		r := run(t, a, loop.Config{Queue: 4, Lag: time.Second})
		slow, quick := r.subscribe("slow", hang), r.subscribe("quick", acceptAll(r.Loop))
		r.want("slow", 10)
		victim := only[*allocator.Offer](r.master.events())[0]
		r.do(func(a *allocator.Allocator) error { return accept(a, victim) })
		r.want("quick", 3)
		assert.NoError(t, slow.ended())

		pass(time.Second)
		assert.ErrorIs(t, slow.ended(), loop.ErrSlow)
		assert.Len(t, only[*allocator.Launch](quick.events()), 3)
		assert.False(t, r.framework("slow").Active)

		r.do(func(a *allocator.Allocator) error {
			_, err := a.Drain([]resources.AgentID{victim.Agent}, time.Now().Add(10*time.Second))
			return err
		})
		back := r.subscribe("slow", ignore)
		notices := only[*allocator.Notice](back.calls()[0])
		require.Len(t, notices, 1, "the notice that was sent while it was away")
		assert.EqualValues(t, victim.ID.String(), notices[0].Victims[0].Task)
		assert.NotEmpty(t, only[*allocator.Offer](back.events()))
		assert.True(t, r.framework("slow").Active)
	})
}

func TestEndedSubscriptionDeactivatesItsFramework(t *testing.T) {
	for name, test := range map[string]struct {
		handle handler
		cause  error
	}{
		"cancelled": {ignore, context.Canceled},
		"failed":    {func(context.Context, []allocator.Event) error { return errBoom }, errBoom},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a := cluster(t, allocator.Config{}, 1, "cpus:1")
				addSized(t, a, "f", 1)
				r := run(t, a, loop.Config{})
				subscriber := r.subscribe("f", test.handle)
				subscriber.cancel()
				settle()
				assert.Equal(t, test.cause, subscriber.ended())
				assert.Len(t, only[*allocator.Rescind](r.master.events()), 1)
				assert.False(t, r.framework("f").Active)
			})
		})
	}
}

func TestPanickingSubscriberDeactivatesItsFramework(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 1, "cpus:1")
		addSized(t, a, "f", 1)
		r := run(t, a, loop.Config{})
		assert.Panics(t, func() {
			_ = r.Subscribe(t.Context(), "f", func(context.Context, []allocator.Event) error { panic(errBoom) })
		})
		assert.False(t, r.framework("f").Active)
	})
}

func TestNewSubscriptionTakesOverTheOffers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 1, "cpus:2")
		addSized(t, a, "f", 2)
		r := run(t, a, loop.Config{})
		first, second := r.subscribe("f", hang), r.subscribe("f", ignore)
		assert.ErrorIs(t, first.ended(), loop.ErrReplaced)
		assert.Len(t, second.events(), 2)
		assert.Equal(t, first.events(), second.events())
		assert.True(t, r.framework("f").Active)
	})
}

func TestFrameworkRemovedBeforeItsFirstCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 0, "")
		addSized(t, a, "f", 0)
		l, err := loop.New(a, loop.Config{})
		require.NoError(t, err)
		r := rig{Loop: l, t: t}
		subscriber := r.subscribe("f", ignore)
		r.do(func(a *allocator.Allocator) error { return a.RemoveFramework("f") })
		read(t, func(ctx context.Context, master *reader) error { return l.Run(ctx, master.record) })
		assert.ErrorIs(t, subscriber.ended(), allocator.ErrNotFound)
	})
}

type undecided struct{}

func (undecided) Permit(allocator.Binding) allocator.Verdict { return allocator.Await(time.Second) }

func TestWaitsGoOnlyToTheMaster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{Hooks: []allocator.Hook{{Name: "h", Permit: undecided{}}}}, 1, "cpus:1")
		addSized(t, a, "f", 1)
		r := run(t, a, loop.Config{})
		first, second := r.subscribe("f", acceptAll(r.Loop)), r.subscribe("f", ignore)
		pass(time.Second)
		assert.Len(t, only[*allocator.Wait](r.master.events()), 1)
		assert.Empty(t, only[*allocator.Wait](append(first.events(), second.events()...)))
		assert.Len(t, only[*allocator.Rejected](second.events()), 1)
	})
}

// A hundred frameworks share a cluster that holds a tenth of their work. One in
// ten hangs until it is dropped, and one in ten keeps losing its connection.
func TestHundredFrameworks(t *testing.T) {
	const frameworks, each = 100, 30
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 30, "cpus:10")
		l, err := loop.New(a, loop.Config{Queue: 1, Lag: time.Second})
		require.NoError(t, err)
		r := rig{Loop: l, t: t}
		r.master = read(t, func(ctx context.Context, master *reader) error {
			return l.Run(ctx, func(events []allocator.Event) {
				master.record(events)
				runTasks(t, l, only[*allocator.Launch](events))
			})
		})
		r.do(func(a *allocator.Allocator) error {
			for i := range frameworks {
				addSized(t, a, allocator.FrameworkID(fmt.Sprint("f", i)), 0)
			}
			return nil
		})
		dropped := make(chan error, frameworks)
		for i := range frameworks {
			go func() {
				id := allocator.FrameworkID(fmt.Sprint("f", i))
				switch i % 10 {
				case 0:
					dropped <- l.Subscribe(t.Context(), id, hang)
				case 1:
					reconnectOften(t, l, id)
				}
				_ = l.Subscribe(t.Context(), id, acceptEach(l)) // lasts as long as the test
			}()
		}
		settle()
		r.do(func(a *allocator.Allocator) (err error) {
			for _, id := range a.Frameworks() {
				err = errors.Join(err, want(a, id, each))
			}
			return err
		})
		pass(25 * time.Second) // less than a lease, so no expiry helped

		require.Len(t, dropped, frameworks/10)
		for range frameworks / 10 {
			assert.ErrorIs(t, <-dropped, loop.ErrSlow)
		}
		launched := map[allocator.FrameworkID]int{}
		for _, launch := range only[*allocator.Launch](r.master.events()) {
			launched[launch.Framework]++
		}
		assert.Len(t, launched, frameworks)
		for id, tasks := range launched {
			assert.Equal(t, each, tasks, id)
		}
		assert.Zero(t, r.stats().Tasks)
	})
}

// runTasks releases each task a second from now.
func runTasks(t *testing.T, l *loop.Loop, launches []*allocator.Launch) {
	for _, launch := range launches {
		time.AfterFunc(time.Second, func() {
			assert.NoError(t, l.Do(t.Context(), func(a *allocator.Allocator) error { return a.Release(launch.Task) }))
		})
	}
}

func reconnectOften(t *testing.T, l *loop.Loop, id allocator.FrameworkID) {
	for range 20 {
		ctx, cancel := context.WithTimeout(t.Context(), 250*time.Millisecond)
		assert.ErrorIs(t, l.Subscribe(ctx, id, acceptEach(l)), context.DeadlineExceeded)
		cancel()
	}
}
