package loop_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/loop"
)

const benchTasks = 10_000

// BenchmarkAccept times 10,000 tasks of two frameworks on 5,000 agents, from
// their requests until the master has seen the last launch.
func BenchmarkAccept(b *testing.B) {
	for _, way := range []struct {
		name  string
		place func(*testing.B, *allocator.Allocator)
	}{
		{"direct", placeDirectly},
		{"do-a-batch", func(b *testing.B, a *allocator.Allocator) { placeThroughLoop(b, a, acceptAll) }},
		{"do-an-offer", func(b *testing.B, a *allocator.Allocator) { placeThroughLoop(b, a, acceptEach) }},
	} {
		b.Run(way.name, func(b *testing.B) {
			b.ReportAllocs()
			for range b.N {
				b.StopTimer()
				a := cluster(b, allocator.Config{}, benchTasks/2, "cpus:3")
				addSized(b, a, "f0", 0)
				addSized(b, a, "f1", 0)
				b.StartTimer()
				way.place(b, a)
				require.EqualValues(b, benchTasks, a.Stats().TasksLaunched)
			}
		})
	}
}

func request(a *allocator.Allocator) error {
	return errors.Join(want(a, "f0", benchTasks/2), want(a, "f1", benchTasks/2))
}

func placeDirectly(b *testing.B, a *allocator.Allocator) {
	require.NoError(b, request(a))
	require.NoError(b, a.Allocate(time.Now()))
	for event := range a.Events() {
		if offer, ok := event.(*allocator.Offer); ok {
			if err := accept(a, offer); err != nil {
				b.Fatal(err)
			}
		}
	}
}

func placeThroughLoop(b *testing.B, a *allocator.Allocator, policy func(*loop.Loop) handler) {
	l, err := loop.New(a, loop.Config{})
	require.NoError(b, err)
	ctx, cancel := context.WithCancel(b.Context())
	var running, joining sync.WaitGroup
	var launched int
	running.Go(func() {
		_ = l.Run(ctx, func(events []allocator.Event) {
			if launched += len(only[*allocator.Launch](events)); launched == benchTasks {
				cancel()
			}
		})
	})
	for _, id := range []allocator.FrameworkID{"f0", "f1"} {
		joining.Add(1)
		joined, answer := sync.OnceFunc(joining.Done), policy(l)
		running.Go(func() {
			defer cancel()
			_ = l.Subscribe(ctx, id, func(ctx context.Context, events []allocator.Event) error {
				joined()
				return answer(ctx, events)
			})
		})
	}
	joining.Wait()
	require.NoError(b, l.Do(ctx, request))
	running.Wait()
}
