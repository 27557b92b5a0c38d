// Package mesosapi serves the Mesos v1 scheduler HTTP API. It turns calls into
// entries of the log, and the events that they cause into records of a stream.
//
// A call that is wrong on its face gets an error status. One that fails because
// of the state, such as an accept of a stale offer, gets 202 and a task status,
// since clients take any error status for the end of their subscription.
package mesosapi

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/tender/tender/examples/master/internal/node"
	"github.com/tender/tender/examples/master/internal/state"
)

const streamIDHeader = "Mesos-Stream-Id"

// API answers schedulers.
type API struct {
	Node *node.Node
	// Streams must be given the node's events.
	Streams *Streams
	// Heartbeat is the time between heartbeats, and between retries of a status.
	Heartbeat time.Duration
	Log       *slog.Logger
}

// Handler returns the handler of the scheduler route.
func (api *API) Handler() http.Handler {
	return api.Node.LeaderOnly(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := api.serve(w, r); err != nil {
			http.Error(w, clip(err.Error()), statusOf(err))
		}
	}), api.toLeader)
}

// toLeader redirects a subscription, but forwards the calls made under one:
// mesos-go follows the redirect, and then goes on calling the node that sent it.
func (api *API) toLeader(w http.ResponseWriter, r *http.Request, leader *url.URL) {
	if r.Header.Get(streamIDHeader) == "" {
		node.Redirect(w, r, leader)
	} else {
		api.Node.Forward(w, r, leader)
	}
}

func (api *API) serve(w http.ResponseWriter, r *http.Request) error {
	call, err := readCall(w, r)
	if err != nil {
		return err
	}
	if call.Type == scheduler.Call_SUBSCRIBE {
		return api.subscribe(w, r, call)
	}
	s, err := api.streamOf(r, call)
	if err != nil {
		return err
	}
	if err := api.perform(s, call); errors.Is(err, state.ErrRefused) {
		api.Log.Warn("call failed", "framework", s.framework, "error", clip(err.Error()))
	} else if err != nil {
		return fmt.Errorf("%s: %w", call.Type, err)
	}
	w.WriteHeader(http.StatusAccepted)
	return nil
}

// streamOf returns the subscription that a call is made under.
func (api *API) streamOf(r *http.Request, call *scheduler.Call) (*stream, error) {
	framework, id := call.GetFrameworkID().GetValue(), r.Header.Get(streamIDHeader)
	if framework == "" {
		return nil, missing("framework_id")
	}
	if id == "" {
		return nil, missing("the header " + streamIDHeader)
	}
	s, ok := api.Streams.find(state.StreamID(id))
	if !ok || string(s.framework) != framework {
		return nil, fmt.Errorf("framework %.64q is %w under this %s", framework, errNotSubscribed, streamIDHeader)
	}
	return s, nil
}

func (api *API) perform(s *stream, call *scheduler.Call) error {
	translated, err := callOf(s.framework, call)
	if err != nil {
		return err
	}
	return api.Node.Do(translated)
}
