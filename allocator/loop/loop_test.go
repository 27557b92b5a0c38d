package loop_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/loop"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

var errBoom = errors.New("boom")

func TestBadInputIsRefused(t *testing.T) {
	a := cluster(t, allocator.Config{}, 0, "")
	_, err := loop.New(nil, loop.Config{})
	assert.ErrorIs(t, err, allocator.ErrInvalid)
	_, err = loop.New(a, loop.Config{Queue: -1})
	assert.ErrorContains(t, err, "Queue is negative")
	_, err = loop.New(a, loop.Config{Lag: -1})
	assert.ErrorContains(t, err, "Lag is negative")

	l, err := loop.New(a, loop.Config{})
	require.NoError(t, err)
	assert.ErrorIs(t, l.Run(t.Context(), nil), allocator.ErrInvalid)
	assert.ErrorIs(t, l.Do(t.Context(), nil), allocator.ErrInvalid)
	assert.ErrorIs(t, l.Subscribe(t.Context(), "f", nil), allocator.ErrInvalid)
	assert.ErrorIs(t, l.Subscribe(t.Context(), "nobody", ignore), allocator.ErrNotFound)
}

func TestLoopRunsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := run(t, cluster(t, allocator.Config{}, 1, "cpus:1"), loop.Config{})
		assert.ErrorIs(t, r.Run(t.Context(), func([]allocator.Event) {}), allocator.ErrInvalid)
		assert.Equal(t, 1, r.stats().Agents, "the first Run goes on")
	})
}

func TestRoundsFollowChangesAndDeadlinesOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{Lease: allocator.For(time.Minute)}, 1, "cpus:1")
		addSized(t, a, "f", 0)
		r := run(t, a, loop.Config{})
		pass(time.Hour)
		assert.EqualValues(t, 1, r.stats().Rounds, "an idle hour")

		r.want("f", 1)
		offers := only[*allocator.Offer](r.master.events())
		require.Len(t, offers, 1)

		pass(time.Until(offers[0].Expires) - 1)
		assert.Empty(t, only[*allocator.Rescind](r.master.events()))
		pass(1)
		assert.Len(t, only[*allocator.Rescind](r.master.events()), 1)
	})
}

func TestCallsShareRounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 1, "cpus:1000")
		addSized(t, a, "f", 0)
		r := run(t, a, loop.Config{})
		for i := range 1000 {
			require.NoError(t, r.Do(t.Context(), func(a *allocator.Allocator) error { return want(a, "f", i+1) }))
		}
		settle()
		stats := r.stats()
		assert.Equal(t, 1000, stats.Offers)
		assert.LessOrEqual(t, stats.Rounds, uint64(3), "one at the start, one for the first call, one for the rest")
	})
}

// slowQuota makes each round take a while.
type slowQuota time.Duration

func (q slowQuota) Limit(roles.Path) resources.Limits {
	time.Sleep(time.Duration(q))
	return resources.Limits{}
}

func TestSlowRoundsLeaveTimeForCallsAndDelayNoLaunch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{Hooks: []allocator.Hook{{Name: "slow", Quota: slowQuota(time.Second)}}}, 1, "cpus:2")
		addSized(t, a, "f", 1)
		r := run(t, a, loop.Config{})
		pass(time.Second)
		offers := only[*allocator.Offer](r.master.events())
		require.Len(t, offers, 1)

		r.do(func(a *allocator.Allocator) error { return accept(a, offers[0]) })
		r.want("f", 2)
		assert.Len(t, only[*allocator.Launch](r.master.events()), 1)
		assert.EqualValues(t, 1, r.stats().Rounds)
		pass(2 * time.Second)
		assert.Len(t, only[*allocator.Offer](r.master.events()), 2)
	})
}

func TestDoSetsTheClockAndReturnsTheCallsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := run(t, cluster(t, allocator.Config{}, 0, ""), loop.Config{})
		pass(time.Hour)
		assert.Equal(t, errBoom, r.Do(t.Context(), func(a *allocator.Allocator) error {
			assert.WithinDuration(t, time.Now(), a.Stats().Now, 0)
			return errBoom
		}))
	})
}

func TestAllocatorWhoseClockIsAheadStillServes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 1, "cpus:1")
		require.NoError(t, a.Advance(time.Now().Add(time.Hour)))
		addSized(t, a, "f", 1)
		r := run(t, a, loop.Config{})
		require.Len(t, r.master.events(), 1)

		pass(time.Hour)
		stats := r.stats()
		assert.Equal(t, 1, stats.Offers)
		assert.EqualValues(t, 1, stats.Rounds, "it does not spin meanwhile")
		pass(30 * time.Second)
		assert.Len(t, only[*allocator.Rescind](r.master.events()), 1)
	})
}

func TestDoGivesUpWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := run(t, cluster(t, allocator.Config{}, 0, ""), loop.Config{})
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errBoom)
		defer cancel()
		never := func(*allocator.Allocator) error { return errors.New("it ran") }
		r.do(func(*allocator.Allocator) error {
			assert.Equal(t, errBoom, r.Do(ctx, never), "while the allocator is busy")
			return nil
		})
		assert.Equal(t, errBoom, r.Do(ctx, never), "while it is free")
	})
}

func TestPanicInACallLeavesTheLoopRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 1, "cpus:1")
		addSized(t, a, "f", 0)
		r := run(t, a, loop.Config{})
		assert.Panics(t, func() {
			_ = r.Do(t.Context(), func(a *allocator.Allocator) error { panic(want(a, "f", 1)) })
		})
		settle()
		assert.Len(t, r.master.events(), 1)
	})
}

func TestPanicInTheMasterStopsTheLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 1, "cpus:1")
		addSized(t, a, "f", 1)
		l, err := loop.New(a, loop.Config{})
		require.NoError(t, err)
		subscriber := rig{Loop: l, t: t}.subscribe("f", ignore)
		assert.Panics(t, func() { _ = l.Run(t.Context(), func([]allocator.Event) { panic(errBoom) }) })
		settle()
		assert.ErrorIs(t, subscriber.ended(), loop.ErrStopped)
	})
}

func TestMasterGetsTheEventsOfTheLastCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 1, "cpus:1")
		addSized(t, a, "f", 1)
		r := run(t, a, loop.Config{})
		subscriber := r.subscribe("f", ignore)
		r.do(func(a *allocator.Allocator) error {
			r.master.cancel()
			return accept(a, only[*allocator.Offer](r.master.events())[0])
		})

		assert.ErrorIs(t, r.master.ended(), context.Canceled)
		assert.Len(t, only[*allocator.Launch](r.master.events()), 1)
		assert.ErrorIs(t, subscriber.ended(), loop.ErrStopped)
		assert.ErrorIs(t, r.Do(t.Context(), func(*allocator.Allocator) error { return nil }), loop.ErrStopped)
		assert.ErrorIs(t, r.Subscribe(t.Context(), "f", ignore), loop.ErrStopped)
		info, err := a.Framework("f")
		require.NoError(t, err)
		assert.True(t, info.Active)
	})
}

// A master that snapshots after handling a batch must find in the snapshot all
// that it has not handled, though other calls have come in between.
func TestSnapshotFromTheMasterHoldsWhatItHasNotSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 1, "cpus:1")
		addSized(t, a, "f", 1)
		l, err := loop.New(a, loop.Config{})
		require.NoError(t, err)
		rig{Loop: l, t: t}.subscribe("f", acceptAll(l))

		var saved bytes.Buffer
		var once sync.Once
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, l.Run(ctx, func([]allocator.Event) {
			once.Do(func() {
				settle() // the subscriber accepts meanwhile
				assert.NoError(t, l.Do(ctx, func(a *allocator.Allocator) error { return a.Snapshot(&saved) }))
			})
		}), context.DeadlineExceeded)

		restored, err := allocator.Restore(&saved, allocator.Config{})
		require.NoError(t, err)
		assert.Len(t, only[*allocator.Launch](slices.Collect(restored.Events())), 1)
	})
}

func TestRunEndsIfTheAllocatorCannotHoldTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cluster(t, allocator.Config{}, 0, "")
		require.NoError(t, a.Advance(time.Now().AddDate(-500, 0, 0)))
		assert.ErrorIs(t, run(t, a, loop.Config{}).master.ended(), allocator.ErrLimit)
	})
}
