// Package jobapi serves the routes by which people submit and follow jobs.
package jobapi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/jsonapi"
	"github.com/tender/tender/examples/master/internal/node"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
)

// API answers those who run jobs.
type API struct {
	Node *node.Node
	// Output fetches what a run has written from its agent.
	Output func(context.Context, resources.AgentID, protocol.RunID) ([]byte, error)
}

// AddRoutes adds the routes to mux.
func (api *API) AddRoutes(mux *http.ServeMux) {
	mux.Handle("POST /jobs", jsonapi.Route(api.Node, api.submit))
	mux.Handle("GET /jobs", jsonapi.View(api.Node, list))
	mux.Handle("GET /jobs/{job}", jsonapi.Route(api.Node, api.get))
	mux.Handle("DELETE /jobs/{job}", jsonapi.Route(api.Node, api.cancel))
	mux.Handle("GET /jobs/{job}/logs", jsonapi.Raw(api.Node, api.logs))
}

func idOf(r *http.Request) protocol.JobID { return protocol.JobID(r.PathValue("job")) }

func (api *API) status(id protocol.JobID) (protocol.JobStatus, error) {
	return jsonapi.Read(api.Node, func(s *state.State) (protocol.JobStatus, error) { return s.Job(id) })
}

func (api *API) get(r *http.Request) (protocol.JobStatus, error) { return api.status(idOf(r)) }

func (api *API) submit(r *http.Request) (none protocol.JobStatus, err error) {
	job, err := jsonapi.Decode[protocol.Job](r.Body, "a job")
	if err != nil {
		return none, err
	}
	job.ID = cmp.Or(job.ID, protocol.NewJobID())
	if err := api.Node.Do(state.Submit(job)); err != nil {
		return none, err
	}
	return api.status(job.ID)
}

func (api *API) cancel(r *http.Request) (none protocol.JobStatus, err error) {
	if err := api.Node.Do(state.Cancel{Job: idOf(r)}); err != nil {
		return none, err
	}
	return api.get(r)
}

func list(s *state.State, r *http.Request) (protocol.JobList, error) {
	jobs := s.Jobs()
	if r.URL.Query().Has("all") {
		jobs = append(jobs, s.EndedJobs()...)
	}
	return protocol.JobList{Jobs: jobs}, nil
}

func (api *API) logs(w http.ResponseWriter, r *http.Request) error {
	status, err := api.get(r)
	if err != nil {
		return err
	}
	number, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("rank"), "0"))
	if err != nil || number < 0 || number >= len(status.Ranks) {
		return fmt.Errorf("%w: the ranks of job %s are 0 to %d", allocator.ErrInvalid, status.Job.ID, len(status.Ranks)-1)
	}
	rank := status.Ranks[number]
	if rank.Run == "" {
		return fmt.Errorf("output %w: rank %d of job %s has not started", allocator.ErrNotFound, number, status.Job.ID)
	}
	output, err := api.Output(r.Context(), rank.Agent, rank.Run)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = w.Write(output) // It fails only if the client has gone.
	return nil
}
