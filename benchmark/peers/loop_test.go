package peers

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/loop"
)

// tenderLoop is an allocator behind a running loop, with its frameworks subscribed.
type tenderLoop struct {
	*tender
	loop    *loop.Loop
	cancel  context.CancelFunc
	running sync.WaitGroup
	// done gets nil after the last launch, and the error of each goroutine that ends.
	done chan error
}

func startTenderLoop(b *testing.B, s split) scheduler {
	ctx, cancel := context.WithCancel(b.Context())
	t := &tenderLoop{tender: newTender(b, s), cancel: cancel, done: make(chan error, s.tenants+2)}
	var err error
	t.loop, err = loop.New(t.allocator, loop.Config{})
	require.NoError(b, err)
	t.running.Go(func() { t.done <- t.loop.Run(ctx, t.master) })
	for id := range t.frameworks {
		t.subscribe(ctx, id)
	}
	return t
}

// subscribe returns once the framework is listening.
func (t *tenderLoop) subscribe(ctx context.Context, id allocator.FrameworkID) {
	listening := make(chan struct{})
	announce := sync.OnceFunc(func() { close(listening) })
	t.running.Go(func() {
		t.done <- t.loop.Subscribe(ctx, id, func(ctx context.Context, events []allocator.Event) error {
			announce()
			return t.loop.Do(ctx, func(a *allocator.Allocator) error { return t.answerAll(a, events) })
		})
	})
	await(t.b, listening)
}

func (t *tenderLoop) answerAll(a *allocator.Allocator, events []allocator.Event) error {
	for _, event := range events {
		if err := t.answer(a, event); err != nil {
			return err
		}
	}
	return nil
}

func (t *tenderLoop) master(events []allocator.Event) {
	before := len(t.placed)
	for _, event := range events {
		t.record(event)
	}
	if before < tasks && len(t.placed) >= tasks {
		t.done <- nil
	}
}

func (t *tenderLoop) place() []assignment {
	require.NoError(t.b, t.loop.Do(t.b.Context(), t.declare))
	require.NoError(t.b, await(t.b, t.done))
	return t.placed
}

func (t *tenderLoop) stop() {
	t.cancel()
	t.running.Wait()
}
