// Package agentapi is the master's end of the real agents' protocol. Agents listen
// on no port: each keeps a report open here, until there are orders for it.
package agentapi

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/tender/tender/examples/master/internal/jsonapi"
	"github.com/tender/tender/examples/master/internal/node"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/examples/master/internal/stream"
	"github.com/tender/tender/resources"
)

// outputTimeout is how long a reader waits for an agent to send a run's output.
const outputTimeout = 4 * time.Second

// API answers agents.
type API struct {
	Node *node.Node
	// Streams must be given the node's events.
	Streams *stream.Set
	// Poll is the longest that a report stays open, and so the time between two.
	Poll time.Duration

	mu      sync.Mutex
	readers map[*reader]bool
}

// A reader waits for the output of a run.
type reader struct {
	agent  resources.AgentID
	run    protocol.RunID
	output chan []byte
}

// AddRoutes adds the agents' routes to mux.
func (api *API) AddRoutes(mux *http.ServeMux) {
	api.readers = map[*reader]bool{}
	mux.Handle("POST /reports", jsonapi.Route(api.Node, api.report))
	mux.Handle("PUT /outputs/{run}", jsonapi.Route(api.Node, api.receive))
}

func (api *API) report(r *http.Request) (protocol.Orders, error) {
	report, err := jsonapi.Decode[protocol.Report](r.Body, "a report")
	if err != nil {
		return protocol.Orders{}, err
	}
	ctx, s := api.Streams.Open(r.Context(), state.StreamOf(report.Agent.ID))
	defer s.Close(nil)
	if err := api.Node.Do(state.Report(report)); err != nil {
		return protocol.Orders{}, err
	}
	orders, err := api.orders(report)
	if err != nil || api.withOutputs(report.Agent.ID, orders).AreNews(report) {
		return api.withOutputs(report.Agent.ID, orders), err
	}
	select {
	case <-s.Ready():
		orders, err = api.orders(report)
	case <-time.After(api.Poll):
	case <-ctx.Done():
		return orders, ctx.Err()
	}
	return api.withOutputs(report.Agent.ID, orders), err
}

func (api *API) orders(report protocol.Report) (protocol.Orders, error) {
	return jsonapi.Read(api.Node, func(s *state.State) (protocol.Orders, error) { return s.Orders(report) })
}

func (api *API) withOutputs(agent resources.AgentID, orders protocol.Orders) protocol.Orders {
	api.mu.Lock()
	defer api.mu.Unlock()
	for r := range api.readers {
		if r.agent == agent {
			orders.Outputs = append(orders.Outputs, r.run)
		}
	}
	return orders
}

// Output asks an agent for the end of what a run has written.
func (api *API) Output(ctx context.Context, agent resources.AgentID, run protocol.RunID) ([]byte, error) {
	r := &reader{agent: agent, run: run, output: make(chan []byte, 1)}
	api.mu.Lock()
	api.readers[r] = true
	api.mu.Unlock()
	defer func() {
		api.mu.Lock()
		defer api.mu.Unlock()
		delete(api.readers, r)
	}()
	api.Streams.Deliver(state.Outbox{state.StreamOf(agent): {state.Reordered{}}})

	select {
	case output := <-r.output:
		return output, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(outputTimeout):
		return nil, fmt.Errorf("the output is on agent %q, which does not answer", agent)
	}
}

func (api *API) receive(request *http.Request) (done struct{}, err error) {
	output, err := io.ReadAll(request.Body)
	if err != nil {
		return done, err
	}
	api.mu.Lock()
	defer api.mu.Unlock()
	for r := range api.readers {
		if string(r.run) == request.PathValue("run") {
			r.output <- output
			delete(api.readers, r)
		}
	}
	return done, nil
}
