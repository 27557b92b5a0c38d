package mesosapi

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/tender/tender/examples/master/internal/node"
	"github.com/tender/tender/examples/master/internal/state"
)

var (
	errNotSubscribed = errors.New("not subscribed")
	errContentType   = errors.New("the Content-Type must be application/json or application/x-protobuf")
	errAccept        = errors.New("the Accept header must allow application/json or application/x-protobuf")
)

func missing(what string) error { return fmt.Errorf("%s is missing", what) }

// statusOf takes an error that it does not know for a fault in the call.
func statusOf(err error) int {
	var tooLarge *http.MaxBytesError
	switch {
	case errors.Is(err, errNotSubscribed), errors.Is(err, state.ErrRemoved):
		return http.StatusForbidden
	case errors.Is(err, errAccept):
		return http.StatusNotAcceptable
	case errors.As(err, &tooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, errContentType):
		return http.StatusUnsupportedMediaType
	case errors.Is(err, node.ErrNotLeader), errors.Is(err, node.ErrStorage):
		return http.StatusServiceUnavailable
	default:
		return http.StatusBadRequest
	}
}

// clip shortens a message, which may quote as much as a caller sent.
func clip(message string) string { return fmt.Sprintf("%.1000s", message) }
