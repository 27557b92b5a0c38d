// Package operator serves the routes for people who run the cluster: JSON views
// of roles, agents and quota, explanations, and metrics.
package operator

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/node"
	"github.com/tender/tender/examples/master/internal/state"
)

// maxBody bounds a request.
const maxBody = 1 << 20

// AddRoutes adds the routes to mux. Every node answers for its own metrics, and
// followers redirect the rest.
func AddRoutes(mux *http.ServeMux, n *node.Node) {
	for pattern, e := range map[string]endpoint{
		"GET /agents":  reading(n, listAgents),
		"GET /roles":   reading(n, listRoles),
		"GET /explain": reading(n, explain),
		"GET /quota":   reading(n, getQuota),
		"PUT /quota":   putQuota(n),
	} {
		mux.Handle(pattern, n.LeaderOnly(http.MaxBytesHandler(e, maxBody), node.Redirect))
	}
	mux.Handle("GET /metrics", metricsHandler(n))
}

// An endpoint returns a value to be sent as JSON.
type endpoint func(*http.Request) (any, error)

// reading runs a view while the state is locked. Its result is sent afterwards,
// so a slow client holds nobody up.
func reading[T any](n *node.Node, view func(*allocator.Allocator, *http.Request) (T, error)) endpoint {
	return func(r *http.Request) (result any, err error) {
		err = n.View(func(s *state.State) (err error) {
			result, err = view(s.Allocator(), r)
			return err
		})
		return result, err
	}
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	result, err := e(r)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err != nil {
		w.WriteHeader(statusOf(err))
		result = map[string]string{"error": err.Error()}
	}
	_ = json.NewEncoder(w).Encode(result) // It fails only if the client has gone.
}

// statusOf takes an error that it does not know for a fault in the request.
func statusOf(err error) int {
	var tooLarge *http.MaxBytesError
	switch {
	case errors.Is(err, allocator.ErrNotFound):
		return http.StatusNotFound
	case errors.As(err, &tooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, node.ErrNotLeader), errors.Is(err, node.ErrStorage):
		return http.StatusServiceUnavailable
	default:
		return http.StatusBadRequest
	}
}
