package loop

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
)

const (
	// pause is the least time between turns. The calls made in it share a round.
	pause = time.Millisecond
	// forever is the wait when time alone will change nothing.
	forever = time.Duration(math.MaxInt64)
)

// Run runs a round after each change and at each of the allocator's deadlines,
// until ctx ends, and then returns the context's cause, or until a round fails.
// A loop runs once.
//
// Rounds are at least a millisecond apart, and at least as far apart as the last
// one took, so that a stream of calls shares rounds and is not starved by them.
//
// handle is the master. It is given every event of every framework exactly once
// and in order, whatever becomes of subscribers; the last may come after ctx has
// ended. It may call [Loop.Do], but must not change the events, which
// subscribers share. No round runs and no event is sent until it returns, so it
// should give slow work to other goroutines.
//
// Once Run has returned, the allocator is the caller's again.
func (l *Loop) Run(ctx context.Context, handle func([]allocator.Event)) error {
	if handle == nil {
		return fmt.Errorf("%w: the handler is nil", allocator.ErrInvalid)
	}
	if err := l.start(); err != nil {
		return err
	}
	err := l.takeTurns(ctx, handle)
	if last := slices.Collect(l.allocator.Events()); len(last) > 0 {
		handle(last)
	}
	return err
}

func (l *Loop) start() error {
	l.mustAcquire()
	defer l.release()
	if l.started {
		return fmt.Errorf("%w: Run has been called before", allocator.ErrInvalid)
	}
	l.started = true
	return nil
}

func (l *Loop) stop() {
	l.mustAcquire()
	defer l.release()
	l.stopped = true
	for _, s := range l.subscriptions {
		s.cancel(ErrStopped)
	}
	clear(l.subscriptions)
}

// takeTurns leaves the loop stopped, even if handle panics.
func (l *Loop) takeTurns(ctx context.Context, handle func([]allocator.Event)) error {
	defer l.stop()
	paused, due := time.NewTimer(forever), time.NewTimer(forever)
	defer paused.Stop()
	defer due.Stop()
	for {
		events, wait, err := l.turn(ctx)
		paused.Reset(pause)
		due.Reset(wait)
		if len(events) > 0 {
			handle(events)
		}
		if err != nil {
			return err
		}
		select {
		case <-paused.C:
		case <-ctx.Done():
		}
		select {
		case <-l.wake:
		case <-due.C:
		case <-ctx.Done():
		}
	}
}

// turn does all that is due. It returns the events for the master, and how long
// it is until more is due.
func (l *Loop) turn(ctx context.Context) (events []allocator.Event, wait time.Duration, err error) {
	if err := l.acquire(ctx); err != nil {
		return nil, 0, err
	}
	defer l.release()
	l.dropSlow()
	events = l.drain(nil)
	l.catchUp()
	if l.untilRound() <= 0 {
		err = l.round()
	}
	events = l.drain(events)
	l.flush()
	return events, min(l.untilRound(), l.untilDrop()), err
}

// drain adds the allocator's events to the master's, and stages them for subscribers.
func (l *Loop) drain(events []allocator.Event) []allocator.Event {
	for e := range l.allocator.Events() {
		events = appendEvent(events, e)
		if s := l.subscriptions[e.Recipient()]; s != nil && s.caughtUp {
			s.stage(e)
		}
	}
	return events
}

// appendEvent doubles a full slice, since append would copy a large round's events five times over.
func appendEvent(events []allocator.Event, e allocator.Event) []allocator.Event {
	if len(events) == cap(events) {
		events = slices.Grow(events, len(events)+1)
	}
	return append(events, e)
}

func (l *Loop) round() error {
	began := time.Now()
	l.changed = false
	err := l.allocator.Allocate(l.readClock())
	l.restUntil = time.Now().Add(time.Since(began))
	return err
}

func (l *Loop) untilRound() time.Duration {
	rest := time.Until(l.restUntil)
	deadline, ok := l.allocator.NextDeadline()
	switch {
	case l.changed, ok && !deadline.After(l.now):
		return rest
	case ok:
		return max(rest, time.Until(deadline))
	}
	return forever
}
