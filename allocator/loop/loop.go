package loop

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tender/tender/allocator"
)

// The errors that the loop adds to those of the allocator. For
// [allocator.ErrorCode] they are "stopped", "slow" and "replaced".
var (
	// ErrStopped means that [Loop.Run] has ended.
	ErrStopped = allocator.CodeError("stopped", "the loop has stopped")
	// ErrSlow means that a subscriber fell too far behind; see [Config].
	ErrSlow = allocator.CodeError("slow", "subscriber too slow")
	// ErrReplaced means that the framework has subscribed again.
	ErrReplaced = allocator.CodeError("replaced", "replaced by a newer subscription")
)

// Config says when a subscriber is too slow: when more than Queue events have
// been waiting for it for Lag. So a queue holds at most Queue events and those of
// the last Lag, and a round of any size is no danger to a subscriber that keeps
// reading. The zero value works.
type Config struct {
	_ [0]func()
	// Queue is how many events may wait for as long as they like. The default is 1,024.
	Queue int
	// Lag is how long a queue may stay longer than that. The default is 5 s. Keep
	// it above the longest round or call, which a subscriber may be waiting for.
	Lag time.Duration
}

const (
	defaultQueue = 1024
	defaultLag   = 5 * time.Second
)

// Loop shares an allocator among goroutines. Its methods are safe for concurrent
// use. Make one with [New].
type Loop struct {
	queue int
	lag   time.Duration
	wake  signal

	// lock guards the rest. It is a channel so that a wait for it can be
	// cancelled, and so that callers get it in the order in which they came.
	lock          chan struct{}
	allocator     *allocator.Allocator
	subscriptions map[allocator.FrameworkID]*subscription
	started       bool
	stopped       bool
	changed       bool      // since the last round
	now           time.Time // the allocator's clock
	restUntil     time.Time // no round starts before
}

// New returns a loop around an allocator, which may be new, filled or restored.
// From now until [Loop.Run] returns, use the allocator only through [Loop.Do].
func New(a *allocator.Allocator, config Config) (*Loop, error) {
	switch {
	case a == nil:
		return nil, fmt.Errorf("%w: the allocator is nil", allocator.ErrInvalid)
	case config.Queue < 0:
		return nil, fmt.Errorf("config: %w: Queue is negative", allocator.ErrInvalid)
	case config.Lag < 0:
		return nil, fmt.Errorf("config: %w: Lag is negative", allocator.ErrInvalid)
	}
	return &Loop{
		queue:         cmp.Or(config.Queue, defaultQueue),
		lag:           cmp.Or(config.Lag, defaultLag),
		wake:          make(signal, 1),
		lock:          make(chan struct{}, 1),
		allocator:     a,
		subscriptions: map[allocator.FrameworkID]*subscription{},
		changed:       true,
		now:           a.Stats().Now,
	}, nil
}

// Do brings the allocator's clock up to date, runs call with the allocator to
// itself, and returns call's error. No round comes between the calls that it
// makes, and one follows soon after. Do may be used before [Loop.Run] starts.
//
// If ctx ends or the loop stops first, call does not run, and the error is the
// context's cause or [ErrStopped].
//
// Everyone else waits while call runs. It must not keep the allocator or read
// its events, and neither it nor a hook may use the loop.
func (l *Loop) Do(ctx context.Context, call func(*allocator.Allocator) error) error {
	if call == nil {
		return fmt.Errorf("%w: the call is nil", allocator.ErrInvalid)
	}
	if err := l.acquire(ctx); err != nil {
		return err
	}
	defer l.release()
	l.touch()
	if err := l.allocator.Advance(l.readClock()); err != nil {
		return err
	}
	return call(l.allocator)
}

// acquire takes the lock, unless ctx has ended or the loop has stopped.
func (l *Loop) acquire(ctx context.Context) error {
	select {
	case l.lock <- struct{}{}: // much cheaper than the select below
	default:
		select {
		case l.lock <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	switch {
	case ctx.Err() != nil:
		l.release()
		return context.Cause(ctx)
	case l.stopped:
		l.release()
		return ErrStopped
	}
	return nil
}

func (l *Loop) mustAcquire() { l.lock <- struct{}{} }
func (l *Loop) release()     { <-l.lock }

// touch asks for a round.
func (l *Loop) touch() {
	l.changed = true
	l.wake.raise()
}

// readClock returns the wall time, but stands still while that is behind the
// allocator's clock, as after a restore from a machine whose clock was ahead.
func (l *Loop) readClock() time.Time {
	if now := time.Now().Round(0); now.After(l.now) {
		l.now = now
	}
	return l.now
}
