package loop_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/loop"
)

const benchTasks = 10_000

// BenchmarkAccept times 10,000 sized offers to two frameworks on 5,000 agents,
// from before the round until the master has seen the last launch.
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
				addSized(b, a, "f0", benchTasks/2)
				addSized(b, a, "f1", benchTasks/2)
				b.StartTimer()
				way.place(b, a)
				require.EqualValues(b, benchTasks, a.Stats().TasksLaunched)
			}
		})
	}
}

func placeDirectly(b *testing.B, a *allocator.Allocator) {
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
	defer cancel()
	var subscribers sync.WaitGroup
	defer subscribers.Wait()
	for i := range 2 {
		subscribers.Go(func() { _ = l.Subscribe(ctx, allocator.FrameworkID(fmt.Sprint("f", i)), policy(l)) })
	}
	var launched int
	err = l.Run(ctx, func(events []allocator.Event) {
		if launched += len(only[*allocator.Launch](events)); launched == benchTasks {
			cancel()
		}
	})
	require.ErrorIs(b, err, context.Canceled)
}
