package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/placement"
)

// A Request lasts while it is declared or has tasks, so that declaring it again
// counts the tasks that it already has.
type Request struct {
	Spec      RequestSpec
	Framework *Framework
	// Tolerations are its own, and those that its framework had when it was set.
	Tolerations []placement.Toleration
	Finished    int
	Offers      RequestOffers
	Tasks       RequestTasks
	Doomed      int             // tasks whose group has lost a member
	killed      int             // tasks
	Available   int             // tasks that run, and are not marked to stop
	Moving      list.List[Task] // that drains will stop
	// Reported says that an agent has told of one of its tasks since it was last declared.
	Reported bool

	// These are set while it is declared.
	Client    *Client
	Job       *Job
	Shape     *Shape
	Hints     Hints
	Neighbors []Neighbor
	Waiting   int
	Offered   int
	short     int // of Waiting, those that its gang must have
	Fit       Searches
	rolling   list.Link[Request]
	InQueue   list.Link[Request]
	Failures  *Failures // nil until a task fails

	membership membership
}

// Hints are the known hints of a request, parsed.
type Hints struct {
	Gang     string
	Deadline time.Time
	Duration time.Duration
}

// Request returns a framework's request, making an undeclared one if there is none.
func (f *Framework) Request(id RequestID) *Request {
	r := f.Requests[id]
	if r == nil {
		r = &Request{Spec: RequestSpec{ID: id}, Framework: f}
		f.Requests[id] = r
	}
	return r
}

// Declared returns the framework's declared requests, in the order of their IDs.
func (f *Framework) Declared() []*Request {
	return slices.DeleteFunc(SortedValues(f.Requests), func(r *Request) bool { return r.Job == nil })
}

// Recount follows any change in the numbers of a request's offers and tasks.
func (st *State) Recount(r *Request) {
	j := r.Job
	if j == nil {
		if r.Tasks.Len() == 0 {
			delete(r.Framework.Requests, r.Spec.ID)
		}
		return
	}
	st.keepPauses(r, max(0, r.Vacancies()))
	offered := r.Offers.Len()
	waiting := max(0, r.Vacancies()-offered-r.Pausing())
	j.Waiting += waiting - r.Waiting
	j.Offered += offered - r.Offered
	crossed := (waiting > 0) != (r.Waiting > 0)
	r.Waiting, r.Offered = waiting, offered
	st.Rolling.Keep(&r.rolling, r, r.Rolls())
	r.countShort()
	j.Client.Waiting.Keep(&r.InQueue, r, waiting+r.Pausing() > 0)
	// To a single request without claims, all that matters is whether any task waits.
	if crossed || j.Gang != "" || j.Claims.Len() > 0 {
		st.TouchRequest(r)
	}
	if j.Gang != "" && r.Shape != nil {
		j.resize(r, r.Shape.Bundle, r.Spec.Count)
	}
}

// Undeclare leaves a request that has left its job with only what its tasks need.
func (st *State) Undeclare(r *Request) {
	st.keepPauses(r, 0)
	st.Rolling.Remove(&r.rolling)
	*r = Request{Spec: RequestSpec{ID: r.Spec.ID}, Framework: r.Framework, Tasks: r.Tasks, Doomed: r.Doomed, Available: r.Available, Moving: r.Moving, killed: r.killed}
	st.Recount(r)
}

// ID returns the ID of a request that may be nil.
func (r *Request) ID() RequestID {
	if r == nil {
		return ""
	}
	return r.Spec.ID
}

// ByRequestID orders the requests of one framework.
func ByRequestID(x, y *Request) int { return cmp.Compare(x.Spec.ID, y.Spec.ID) }
