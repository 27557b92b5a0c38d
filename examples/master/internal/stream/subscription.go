package stream

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/tender/tender/examples/master/internal/node"
	"github.com/tender/tender/examples/master/internal/state"
)

// WriteTimeout ends the stream of a client that has stopped reading.
const WriteTimeout = 30 * time.Second

var (
	// ErrClosed is what a [Writer] returns once it has met [state.Closed].
	ErrClosed = errors.New("closed by the master")
	errHungUp = errors.New("the client hung up")
)

// A Writer sends a framework its events, in the form that it speaks.
type Writer interface {
	Subscribed() error
	Events([]state.Event) error
	Heartbeat() error
}

// Relay runs the subscriptions of frameworks.
type Relay struct {
	Node *node.Node
	// Streams must be given the node's events.
	Streams *Set
	// Heartbeat is the time between heartbeats, and the least before a status is repeated.
	Heartbeat time.Duration
	Log       *slog.Logger
}

// Subscribe writes a framework's events until the client hangs up, the framework
// is removed or subscribes again, or this node stops leading. If it returns an
// error, it has written nothing.
func (r *Relay) Subscribe(client context.Context, call state.Subscribe, out Writer) error {
	term, leading := r.Node.Term()
	if !leading {
		return node.ErrNotLeader
	}
	// The stream comes first, because the call may bring offers at once.
	ctx, s := r.Streams.Open(term, call.Stream)
	defer s.Close(nil)
	defer context.AfterFunc(client, func() { s.Close(errHungUp) })()
	if err := r.Node.Do(call); err != nil {
		return err
	}
	framework := call.Framework.ID
	r.Log.Info("subscribed", "framework", framework)
	err := r.relay(ctx, s, call, out)
	r.Log.Info("stream ended", "framework", framework, "cause", err)

	// If the term is over, the framework is not at fault, and the next leader sees to it.
	if term.Err() == nil && !errors.Is(err, ErrClosed) {
		_ = r.Node.Do(state.Disconnect{Framework: framework, Stream: call.Stream})
	}
	return nil
}

// relay returns why the stream ended.
func (r *Relay) relay(ctx context.Context, s *Stream, call state.Subscribe, out Writer) error {
	heartbeat := time.NewTicker(r.Heartbeat)
	defer heartbeat.Stop()
	err := out.Subscribed()
	for err == nil {
		select {
		case <-s.Ready():
			err = out.Events(s.Take())
		case <-heartbeat.C:
			err = out.Heartbeat()
			// If this fails, the term is over or the framework gone, which ends the stream.
			_ = r.Node.Do(state.Resend{Framework: call.Framework.ID, After: r.Heartbeat})
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return err
}
