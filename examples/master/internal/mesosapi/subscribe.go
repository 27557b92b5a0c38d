package mesosapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/tender/tender/examples/master/internal/node"
	"github.com/tender/tender/examples/master/internal/state"
)

var (
	errHungUp  = errors.New("the client hung up")
	errTooSlow = errors.New("the client fell too far behind")
)

// subscribe answers with a stream of events, which lasts until the client hangs
// up, the framework is removed or subscribes again, or this node stops leading.
func (api *API) subscribe(w http.ResponseWriter, r *http.Request, call *scheduler.Call) error {
	c, err := acceptedCodec(r)
	if err != nil {
		return err
	}
	subscription, err := subscriptionOf(call)
	if err != nil {
		return err
	}
	term, leading := api.Node.Term()
	if !leading {
		return node.ErrNotLeader
	}
	ctx, cancel := context.WithCancelCause(term)
	defer cancel(nil)
	defer context.AfterFunc(r.Context(), func() { cancel(errHungUp) })()

	// The stream comes first, because the call may bring offers at once.
	s := newStream(subscription.Framework.ID, func() { cancel(errTooSlow) })
	api.Streams.add(subscription.Stream, s)
	defer api.Streams.remove(subscription.Stream)
	err = api.Node.Do(subscription)
	if err != nil && !errors.Is(err, state.ErrRemoved) {
		return fmt.Errorf("%s: %w", call.Type, err)
	}

	w.Header().Set("Content-Type", string(c))
	w.Header().Set(streamIDHeader, string(subscription.Stream))
	out := &recordWriter{response: w, codec: c, can: capabilitiesOf(call.Subscribe.FrameworkInfo)}
	if err != nil { // Schedulers look for this event, and then drop their ID.
		_ = out.write(errorEvent("Framework has been removed"))
		return nil
	}
	api.Log.Info("subscribed", "framework", s.framework)
	err = api.relay(ctx, s, out)
	api.Log.Info("stream ended", "framework", s.framework, "cause", err)

	// If the term is over, the framework is not at fault, and the next leader sees to it.
	if term.Err() == nil && !errors.Is(err, errClosed) {
		api.Streams.remove(subscription.Stream)
		_ = api.Node.Do(state.Disconnect{Framework: s.framework, Stream: subscription.Stream})
	}
	return nil
}

// relay writes the stream, and returns why it ended.
func (api *API) relay(ctx context.Context, s *stream, out *recordWriter) error {
	heartbeat := time.NewTicker(api.Heartbeat)
	defer heartbeat.Stop()
	err := out.write(subscribedEvent(s.framework, api.Heartbeat))
	for err == nil {
		select {
		case <-s.ready:
			err = out.writeEvents(s.take())
		case now := <-heartbeat.C:
			err = out.write(&scheduler.Event{Type: scheduler.Event_HEARTBEAT})
			// If this fails, the term is over, which ends the stream.
			_ = api.Node.Do(state.Resend{Framework: s.framework, Before: now.Add(-api.Heartbeat)})
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return err
}
