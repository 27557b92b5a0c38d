// Package jsonapi is what the routes that speak plain JSON have in common.
package jsonapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/node"
	"github.com/tender/tender/examples/master/internal/state"
)

// maxBody bounds a request.
const maxBody = 1 << 20

// Route returns a handler that sends the endpoint's result as JSON if this node
// leads, and otherwise redirects.
func Route[T any](n *node.Node, endpoint func(*http.Request) (T, error)) http.Handler {
	return Raw(n, func(w http.ResponseWriter, r *http.Request) error {
		result, err := endpoint(r)
		if err == nil {
			write(w, http.StatusOK, result)
		}
		return err
	})
}

// Raw is like [Route] for a handler that writes its own answer, or returns an error.
func Raw(n *node.Node, handler func(http.ResponseWriter, *http.Request) error) http.Handler {
	return n.LeaderOnly(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		if err := handler(w, r); err != nil {
			write(w, statusOf(err), failure{err.Error(), allocator.ErrorCode(err)})
		}
	}), n.Redirect)
}

// View returns a route that reads the state. Its result is sent once the state
// is unlocked, so a slow client holds nobody up.
func View[T any](n *node.Node, view func(*state.State, *http.Request) (T, error)) http.Handler {
	return Route(n, func(r *http.Request) (T, error) {
		return Read(n, func(s *state.State) (T, error) { return view(s, r) })
	})
}

// Read is [node.Node.View] with a result.
func Read[T any](n *node.Node, read func(*state.State) (T, error)) (result T, err error) {
	err = n.View(func(s *state.State) (err error) {
		result, err = read(s)
		return err
	})
	return result, err
}

// Call returns a route that makes the call that a request stands for, and answers {}.
func Call(n *node.Node, callOf func(*http.Request) (state.Call, error)) http.Handler {
	return Route(n, func(r *http.Request) (done struct{}, err error) {
		call, err := callOf(r)
		if err != nil {
			return done, err
		}
		return done, n.Do(call)
	})
}

// Decode reads exactly one value, which what names in an error. It is strict,
// since whatever it overlooked would be taken as not wanted.
func Decode[T any](body io.Reader, what string) (value T, err error) {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		return value, fmt.Errorf("this is not %s in JSON: %w", what, err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return value, fmt.Errorf("the text goes on after %s", what)
	}
	return value, nil
}

type failure struct {
	Error string `json:"error"`
	Code  string `json:"code"`
}

func write[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // It fails only if the client has gone.
}

// statusOf takes an error that it does not know for a fault in the request.
func statusOf(err error) int {
	var tooLarge *http.MaxBytesError
	switch {
	case errors.Is(err, allocator.ErrNotFound), errors.Is(err, state.ErrRemoved):
		return http.StatusNotFound
	case errors.Is(err, allocator.ErrExists), errors.Is(err, allocator.ErrStale):
		return http.StatusConflict
	case errors.As(err, &tooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, node.ErrNotLeader), errors.Is(err, node.ErrStorage):
		return http.StatusServiceUnavailable
	default:
		return http.StatusBadRequest
	}
}
