// Package wireapi serves frameworks that speak the library's own wire form: they
// send the allocator's calls as JSON, and read its events a line each.
package wireapi

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/jsonapi"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/examples/master/internal/stream"
)

const (
	defaultFailover = time.Minute
	maxFailover     = 365 * 24 * time.Hour
)

// A translation returns the call that a framework's request stands for.
type translation func(allocator.FrameworkID, *http.Request) (state.Call, error)

// AddRoutes adds the routes to mux.
func AddRoutes(mux *http.ServeMux, relay *stream.Relay) {
	n := relay.Node
	mux.Handle("POST /frameworks", jsonapi.Raw(n, func(w http.ResponseWriter, r *http.Request) error {
		return subscribe(relay, w, r)
	}))
	mux.Handle("GET /frameworks/{framework}", jsonapi.View(n, func(s *state.State, r *http.Request) (allocator.FrameworkInfo, error) {
		return s.Framework(frameworkOf(r))
	}))
	for pattern, callOf := range map[string]translation{
		"DELETE /frameworks/{framework}":                        bare(teardown),
		"POST /frameworks/{framework}/requests":                 setRequests,
		"DELETE /frameworks/{framework}/requests/{request}":     bare(removeRequest),
		"POST /frameworks/{framework}/accept":                   accept,
		"POST /frameworks/{framework}/decline":                  decline,
		"POST /frameworks/{framework}/revive":                   bare(revive),
		"POST /frameworks/{framework}/substitute":               substitute,
		"POST /frameworks/{framework}/inverse":                  answerInverse,
		"POST /frameworks/{framework}/tasks/{task}/update":      updateTask,
		"POST /frameworks/{framework}/tasks/{task}/stop":        bare(stop),
		"POST /frameworks/{framework}/tasks/{task}/acknowledge": bare(acknowledge),
	} {
		mux.Handle(pattern, jsonapi.Call(n, func(r *http.Request) (state.Call, error) {
			call, err := callOf(frameworkOf(r), r)
			return state.OverWire{Framework: frameworkOf(r), Call: call}, err
		}))
	}
}

// bare is for a call that has no body, and so cannot be malformed.
func bare(callOf func(allocator.FrameworkID, *http.Request) state.Call) translation {
	return func(f allocator.FrameworkID, r *http.Request) (state.Call, error) { return callOf(f, r), nil }
}

func frameworkOf(r *http.Request) allocator.FrameworkID {
	return allocator.FrameworkID(r.PathValue("framework"))
}

func taskOf(r *http.Request) state.TaskID { return state.TaskID(r.PathValue("task")) }

func subscribe(relay *stream.Relay, w http.ResponseWriter, r *http.Request) error {
	body, err := jsonapi.Decode[struct {
		allocator.Framework
		Failover allocator.Period
	}](r.Body, "a framework")
	if err != nil {
		return err
	}
	if strings.Contains(string(body.ID), "/") {
		return fmt.Errorf("%w: framework ID %.64q holds a slash", allocator.ErrInvalid, body.ID)
	}
	call := state.Subscribe{
		Framework: body.Framework, Kind: state.Wire, Stream: state.StreamID(rand.Text()),
		Failover: min(body.Failover.Or(defaultFailover), maxFailover),
	}
	return relay.Subscribe(r.Context(), call, &lineWriter{response: w, framework: body.ID})
}

func teardown(f allocator.FrameworkID, _ *http.Request) state.Call {
	return state.Teardown{Framework: f}
}

func setRequests(f allocator.FrameworkID, r *http.Request) (state.Call, error) {
	requests, err := jsonapi.Decode[[]allocator.Request](r.Body, "a list of requests")
	return state.SetRequests{Framework: f, Requests: requests}, err
}

func removeRequest(f allocator.FrameworkID, r *http.Request) state.Call {
	return state.RemoveRequest{Framework: f, Request: allocator.RequestID(r.PathValue("request"))}
}

func accept(f allocator.FrameworkID, r *http.Request) (state.Call, error) {
	call, err := jsonapi.Decode[state.Use](r.Body, "an accept")
	call.Framework = f
	return call, err
}

func decline(f allocator.FrameworkID, r *http.Request) (state.Call, error) {
	call, err := jsonapi.Decode[state.Decline](r.Body, "a decline")
	call.Framework = f
	return call, err
}

func revive(f allocator.FrameworkID, _ *http.Request) state.Call {
	return state.Revive{Framework: f}
}

func substitute(f allocator.FrameworkID, r *http.Request) (state.Call, error) {
	call, err := jsonapi.Decode[state.Substitute](r.Body, "a substitution")
	call.Framework = f
	return call, err
}

func answerInverse(f allocator.FrameworkID, r *http.Request) (state.Call, error) {
	answer, err := jsonapi.Decode[allocator.InverseAnswer](r.Body, "an answer")
	return state.AnswerInverse{Framework: f, Offers: []allocator.OfferID{answer.Offer}, Accept: answer.Accept, Refuse: answer.Refuse}, err
}

func updateTask(f allocator.FrameworkID, r *http.Request) (state.Call, error) {
	call, err := jsonapi.Decode[state.UpdateTask](r.Body, "an update")
	call.ID = state.GlobalID(f, taskOf(r))
	return call, err
}

func stop(f allocator.FrameworkID, r *http.Request) state.Call {
	return state.Kill{Framework: f, Task: taskOf(r)}
}

func acknowledge(f allocator.FrameworkID, r *http.Request) state.Call {
	return state.Acknowledge{Framework: f, Task: taskOf(r)}
}
