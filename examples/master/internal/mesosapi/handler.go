// Package mesosapi serves the Mesos v1 scheduler HTTP API. It translates calls
// into those of the state, and the state's events into records on a stream.
package mesosapi

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/examples/master/internal/stream"
)

const streamIDHeader = "Mesos-Stream-Id"

// API answers schedulers.
type API struct {
	*stream.Relay
	// MaxOffers caps the offers that a framework holds at once; 0 is no cap.
	MaxOffers int

	subscribers sync.Map // from state.StreamID to *recordWriter
}

// AddRoutes adds the scheduler route to mux, under both of its names.
func (api *API) AddRoutes(mux *http.ServeMux) {
	handler := api.Node.LeaderOnly(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := api.serve(w, r); err != nil {
			http.Error(w, clip(err.Error()), statusOf(err))
		}
	}), api.toLeader)
	mux.Handle("POST /api/v1/scheduler", handler)
	mux.Handle("POST /master/api/v1/scheduler", handler)
}

// toLeader redirects a subscription, but forwards the calls made under one:
// mesos-go follows the redirect, and then goes on calling the node that sent it.
func (api *API) toLeader(w http.ResponseWriter, r *http.Request, leader *url.URL) {
	if r.Header.Get(streamIDHeader) == "" {
		api.Node.Redirect(w, r, leader)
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
	s, err := api.subscriberOf(r, call)
	if err != nil {
		return err
	}
	if call.Type != scheduler.Call_UPDATE_FRAMEWORK {
		if err := api.perform(s.framework, call.Call); err != nil {
			return fmt.Errorf("%s: %w", call.Type, err)
		}
		w.WriteHeader(http.StatusAccepted)
		return nil
	}
	if err := api.update(s, call); err != nil {
		return fmt.Errorf("%s: %w", call.Type, err)
	}
	// Mesos answers this call with 200, which mesos-go takes only with a type.
	w.Header().Set("Content-Type", string(s.codec))
	if s.codec == jsonCodec {
		fmt.Fprint(w, "{}")
	}
	return nil
}

// subscriberOf returns the subscription that a call is made under.
func (api *API) subscriberOf(r *http.Request, call *fullCall) (*recordWriter, error) {
	framework, id := call.GetFrameworkID().GetValue(), r.Header.Get(streamIDHeader)
	if framework == "" {
		return nil, missing("framework_id")
	}
	if id == "" {
		return nil, missing("the header " + streamIDHeader)
	}
	found, _ := api.subscribers.Load(state.StreamID(id))
	s, ok := found.(*recordWriter)
	if !ok || string(s.framework) != framework {
		return nil, fmt.Errorf("framework %.64q is %w under this %s", framework, errNotSubscribed, streamIDHeader)
	}
	return s, nil
}

// perform fails only if the call is malformed or has not reached the state. Like
// Mesos, it drops one that merely makes no sense, since an error status makes
// mesos-go give up its stream.
func (api *API) perform(framework allocator.FrameworkID, call *scheduler.Call) error {
	translated, err := callOf(framework, call)
	if err != nil {
		return err
	}
	send := api.Node.Do
	if call.Type == scheduler.Call_ACKNOWLEDGE {
		// A scheduler calls one at a time, and each task takes two of these. To wait for
		// the disk would let its offers expire, while to lose one only repeats a status.
		send = api.Node.Post
	}
	err = send(translated)
	if err != nil && statusOf(err) == http.StatusBadRequest {
		api.Log.Warn("call dropped", "framework", framework, "type", call.Type, "error", clip(err.Error()))
		return nil
	}
	return err
}

func (api *API) update(s *recordWriter, call *fullCall) error {
	if call.UpdateFramework == nil {
		return missing("update_framework")
	}
	info := &call.UpdateFramework.FrameworkInfo
	if info.GetID().GetValue() != string(s.framework) {
		return errors.New("framework_id differs from update_framework.framework_info.id")
	}
	described, err := api.describe(info, call.UpdateFramework.SuppressedRoles, call.constraints.UpdateFramework)
	if err != nil {
		return err
	}
	// The capabilities change first, because the call may bring offers at once.
	before := s.can.Swap(new(capabilitiesOf(info)))
	if err = api.Node.Do(described); err != nil {
		s.can.Store(before)
	}
	return err
}
