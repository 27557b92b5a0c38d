package loop_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/loop"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

type handler = func(context.Context, []allocator.Event) error

// cluster returns an allocator with agents a0, a1 and so on.
func cluster(t testing.TB, config allocator.Config, agents int, each string) *allocator.Allocator {
	a, err := allocator.New(config)
	require.NoError(t, err)
	has := resources.MustParse(each)
	for i := range agents {
		require.NoError(t, a.AddAgent(allocator.Agent{ID: resources.AgentID(fmt.Sprint("a", i)), Resources: has}))
	}
	return a
}

// addSized adds a framework, in a role of its own, that wants tasks of one CPU.
func addSized(t testing.TB, a *allocator.Allocator, id allocator.FrameworkID, tasks int) {
	require.NoError(t, a.AddFramework(allocator.Framework{ID: id, Roles: []roles.Path{roles.Path(id)}, Sized: true}))
	require.NoError(t, want(a, id, tasks))
}

func want(a *allocator.Allocator, id allocator.FrameworkID, tasks int) error {
	return a.SetRequests(id, allocator.Request{ID: "r", Resources: resources.MustParse("cpus:1"), Count: tasks})
}

func accept(a *allocator.Allocator, offer *allocator.Offer) error {
	return a.Accept(allocator.Accept{
		Framework: offer.Framework,
		Offers:    []allocator.OfferID{offer.ID},
		Tasks:     []allocator.Task{{ID: allocator.TaskID(offer.ID.String())}},
	})
}

// acceptAll accepts a batch's offers in one Do.
func acceptAll(l *loop.Loop) handler {
	return func(ctx context.Context, events []allocator.Event) error {
		return l.Do(ctx, func(a *allocator.Allocator) error {
			return eachOffer(events, func(offer *allocator.Offer) error { return accept(a, offer) })
		})
	}
}

// acceptEach accepts each offer in a Do of its own.
func acceptEach(l *loop.Loop) handler {
	return func(ctx context.Context, events []allocator.Event) error {
		return eachOffer(events, func(offer *allocator.Offer) error {
			return l.Do(ctx, func(a *allocator.Allocator) error { return accept(a, offer) })
		})
	}
}

func eachOffer(events []allocator.Event, answer func(*allocator.Offer) error) error {
	for _, event := range events {
		if offer, ok := event.(*allocator.Offer); ok {
			if err := answer(offer); err != nil {
				return err
			}
		}
	}
	return nil
}

func ignore(context.Context, []allocator.Event) error { return nil }

// hang stops reading, as a framework behind a dead connection does.
func hang(ctx context.Context, _ []allocator.Event) error {
	<-ctx.Done()
	return ctx.Err()
}

func only[E allocator.Event](events []allocator.Event) (found []E) {
	for _, event := range events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

// settle lets the loop do all that it would do at once.
func settle() { pass(20 * time.Millisecond) }

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// A reader records what a call of Run or Subscribe is given, and how it ends.
type reader struct {
	cancel context.CancelFunc

	mu      sync.Mutex
	batches [][]allocator.Event
	err     error
}

func read(t *testing.T, call func(context.Context, *reader) error) *reader {
	ctx, cancel := context.WithCancel(t.Context())
	r := &reader{cancel: cancel}
	go func() {
		err := call(ctx, r)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.err = err
	}()
	settle()
	return r
}

func (r *reader) record(events []allocator.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.batches = append(r.batches, events)
}

func (r *reader) calls() [][]allocator.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.batches)
}

func (r *reader) events() []allocator.Event { return slices.Concat(r.calls()...) }

// ended returns nil while the call goes on.
func (r *reader) ended() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// A rig is a running loop. It lives in a synctest bubble, which fails the test
// if any goroutine outlasts it.
type rig struct {
	*loop.Loop
	t      *testing.T
	master *reader
}

func run(t *testing.T, a *allocator.Allocator, config loop.Config) rig {
	l, err := loop.New(a, config)
	require.NoError(t, err)
	return rig{l, t, read(t, func(ctx context.Context, r *reader) error { return l.Run(ctx, r.record) })}
}

func (r rig) subscribe(id allocator.FrameworkID, handle handler) *reader {
	return read(r.t, func(ctx context.Context, subscriber *reader) error {
		return r.Subscribe(ctx, id, func(ctx context.Context, events []allocator.Event) error {
			subscriber.record(events)
			return handle(ctx, events)
		})
	})
}

func (r rig) do(call func(*allocator.Allocator) error) {
	r.t.Helper()
	require.NoError(r.t, r.Do(r.t.Context(), call))
	settle()
}

func (r rig) want(id allocator.FrameworkID, tasks int) {
	r.t.Helper()
	r.do(func(a *allocator.Allocator) error { return want(a, id, tasks) })
}

func (r rig) framework(id allocator.FrameworkID) (info allocator.FrameworkInfo) {
	r.t.Helper()
	r.do(func(a *allocator.Allocator) (err error) {
		info, err = a.Framework(id)
		return err
	})
	return info
}

func (r rig) stats() (stats allocator.Stats) {
	r.t.Helper()
	r.do(func(a *allocator.Allocator) error {
		stats = a.Stats()
		return nil
	})
	return stats
}
