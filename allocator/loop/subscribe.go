package loop

import (
	"context"
	"fmt"
	"time"

	"github.com/tender/tender/allocator"
)

// Subscribe activates a framework that has been added, and gives handle its
// events in order, all that are waiting at a time. A gang's offers come together.
// [allocator.Wait] and [allocator.HookPanic] are left out, being the master's
// business. handle may call [Loop.Do], but must not change the events.
//
// The first call of handle comes even if there are no events. It starts with
// what [allocator.Allocator.Outstanding] lists, which replaces all that the
// framework knew of offers and notices. Launches, rejections and losses from
// before are not repeated: [allocator.Allocator.Framework] lists the live tasks.
//
// Subscribe returns why the subscription ended, and ends handle's context with
// the same cause:
//   - the cause of ctx, the error from handle, or [ErrSlow]. The framework is
//     deactivated, so that its offers go to others, until it subscribes again;
//   - [ErrReplaced] or [ErrStopped]. The framework is left as it is.
//
// Removing the framework does not end its subscription: cancel ctx as well.
func (l *Loop) Subscribe(ctx context.Context, id allocator.FrameworkID, handle func(context.Context, []allocator.Event) error) error {
	if handle == nil {
		return fmt.Errorf("%w: the handler is nil", allocator.ErrInvalid)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := &subscription{id: id, cancel: cancel, queue: queue{limit: l.queue, ready: make(signal, 1)}}
	if err := l.Do(ctx, func(*allocator.Allocator) error { return l.join(s) }); err != nil {
		return err
	}
	defer l.leave(s)
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-s.queue.ready:
			if err := handle(ctx, s.queue.take()); err != nil {
				cancel(err)
			}
		}
	}
	return context.Cause(ctx)
}

// A subscription is one call of Subscribe. The loop's lock guards all but its queue.
type subscription struct {
	id     allocator.FrameworkID
	cancel context.CancelCauseFunc
	// caughtUp says that it has been sent what was outstanding when it joined.
	caughtUp bool
	// staged holds a turn's events, so that they enter the queue together.
	staged []allocator.Event
	// due says that this turn is to wake it, which the first does with no events too.
	due   bool
	queue queue
}

func (l *Loop) join(s *subscription) error {
	if err := l.allocator.ActivateFramework(s.id); err != nil {
		return err
	}
	if old := l.subscriptions[s.id]; old != nil {
		old.cancel(fmt.Errorf("framework %q: %w", s.id, ErrReplaced))
	}
	l.subscriptions[s.id] = s
	return nil
}

func (l *Loop) leave(s *subscription) {
	l.mustAcquire()
	defer l.release()
	if l.subscriptions[s.id] == s {
		l.drop(s, nil)
	}
}

func (l *Loop) drop(s *subscription, cause error) {
	s.cancel(cause)
	delete(l.subscriptions, s.id)
	_ = l.allocator.DeactivateFramework(s.id) // fails only if it has been removed
	l.touch()
}

// catchUp stages what is outstanding for new subscribers. It follows a drain, or
// they would get the allocator's undelivered events twice.
func (l *Loop) catchUp() {
	for _, s := range l.subscriptions {
		if s.caughtUp {
			continue
		}
		outstanding, err := l.allocator.Outstanding(s.id)
		if err != nil {
			l.drop(s, err)
			continue
		}
		for _, e := range outstanding {
			s.stage(e)
		}
		s.caughtUp, s.due = true, true
	}
}

func (s *subscription) stage(e allocator.Event) {
	switch e.(type) {
	case *allocator.Wait, *allocator.HookPanic:
	default:
		s.staged, s.due = appendEvent(s.staged, e), true
	}
}

func (l *Loop) flush() {
	for _, s := range l.subscriptions {
		if s.due {
			s.queue.put(s.staged)
			s.staged, s.due = nil, false
		}
	}
}

func (l *Loop) dropSlow() {
	for _, s := range l.subscriptions {
		if overfull, ok := s.queue.overfullFor(); ok && overfull >= l.lag {
			l.drop(s, fmt.Errorf("framework %q: %w: more than %d events waited for %v", s.id, ErrSlow, l.queue, l.lag))
			s.queue.take() // its handler may be stuck for good, and must not keep them alive
		}
	}
}

func (l *Loop) untilDrop() time.Duration {
	wait := forever
	for _, s := range l.subscriptions {
		if overfull, ok := s.queue.overfullFor(); ok {
			wait = min(wait, l.lag-overfull)
		}
	}
	return wait
}
