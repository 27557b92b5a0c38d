package operator

import (
	"errors"
	"net/http"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/examples/master/internal/jsonapi"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
)

func agentOf(r *http.Request) resources.AgentID { return resources.AgentID(r.PathValue("agent")) }

func drain(r *http.Request) (state.Call, error) {
	body, err := jsonapi.Decode[struct {
		By time.Time `json:"by"`
	}](r.Body, "a drain")
	if err == nil && body.By.IsZero() {
		err = errors.New("by is missing: the time at which the agent must be empty")
	}
	return state.Drain{Agent: agentOf(r), By: body.By}, err
}

func cancelDrain(r *http.Request) (state.Call, error) { return state.Drain{Agent: agentOf(r)}, nil }

func taint(r *http.Request) (state.Call, error) {
	mark, err := jsonapi.Decode[placement.Taint](r.Body, "a taint")
	return state.Taint{Agent: agentOf(r), Taint: mark}, err
}

func untaint(r *http.Request) (state.Call, error) {
	return state.Untaint{Agent: agentOf(r), Key: r.PathValue("key")}, nil
}

func setMaintenance(r *http.Request) (state.Call, error) {
	window, err := jsonapi.Decode[allocator.Window](r.Body, "a window")
	return state.SetMaintenance{Agent: agentOf(r), Window: &window}, err
}

func cancelMaintenance(r *http.Request) (state.Call, error) {
	return state.SetMaintenance{Agent: agentOf(r)}, nil
}
