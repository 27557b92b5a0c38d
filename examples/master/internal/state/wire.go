package state

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/protocol"
)

// A framework of the kind [Wire] makes the allocator's own calls, and hears its own events.

// DefaultRunTime is how long a simulated task runs unless it says otherwise.
const DefaultRunTime = time.Second

// A request is stored with its tally, so that its count stays the total wanted
// whoever leads.
type request struct {
	Spec     allocator.Request `json:"spec"`
	Finished int               `json:"finished,omitempty"`

	before int // how many of those finished under earlier leaders
}

// A requestKey is a framework's ID, a slash, and its request's.
type requestKey string

func keyOf(f allocator.FrameworkID, r allocator.RequestID) requestKey {
	return requestKey(string(f) + "/" + string(r))
}

func (k requestKey) split() (allocator.FrameworkID, allocator.RequestID) {
	f, r, _ := strings.Cut(string(k), "/")
	return allocator.FrameworkID(f), allocator.RequestID(r)
}

// remaining is the request as this leader's allocator must see it.
func (r *request) remaining() allocator.Request {
	spec := r.Spec
	spec.Count = max(spec.Count-r.before, min(spec.Count, 0))
	if r.before > 0 {
		spec.Min, spec.MinAvailable = min(spec.Min, spec.Count), min(spec.MinAvailable, spec.Count)
	}
	return spec
}

func (s *State) tally(f *framework, t *task, outcome allocator.Outcome) {
	if r, declared := f.requests[t.Request]; declared && outcome == allocator.Finished {
		r.Finished++
		s.changed.requests.add(keyOf(f.ID, t.Request))
	}
}

func (s *State) wireFramework(id allocator.FrameworkID) (*framework, error) {
	f, ok := s.frameworks[id]
	if !ok || f.Kind != Wire {
		return nil, fmt.Errorf("framework %.64q %w among those that speak this form", id, allocator.ErrNotFound)
	}
	return f, nil
}

// OverWire makes a call if its framework is of the kind [Wire].
type OverWire struct {
	Framework allocator.FrameworkID
	Call      Call
}

func (call OverWire) apply(s *State) error {
	if _, err := s.wireFramework(call.Framework); err != nil {
		return err
	}
	return call.Call.apply(s)
}

// Framework returns the state of a [Wire] framework.
func (s *State) Framework(id allocator.FrameworkID) (allocator.FrameworkInfo, error) {
	f, err := s.wireFramework(id)
	if err != nil {
		return allocator.FrameworkInfo{}, err
	}
	info, err := s.alloc.Framework(id)
	for i := range info.Requests {
		if r, declared := f.requests[info.Requests[i].Request.ID]; declared {
			info.Requests[i].Request.Count = r.Spec.Count
			info.Requests[i].Finished += r.before
		}
	}
	return info, err
}

// SetRequests declares requests, or replaces those with the same IDs.
type SetRequests struct {
	Framework allocator.FrameworkID
	Requests  []allocator.Request
}

func (call SetRequests) apply(s *State) error {
	f, err := s.wireFramework(call.Framework)
	if err != nil {
		return err
	}
	requests, specs := make([]request, len(call.Requests)), make([]allocator.Request, len(call.Requests))
	for i, spec := range call.Requests {
		if earlier, declared := f.requests[spec.ID]; declared {
			requests[i] = *earlier
		}
		if spec.Role == "" && len(f.description.Roles) == 1 { // It may have more by the next leader's time.
			spec.Role = f.description.Roles[0]
		}
		requests[i].Spec = spec
		specs[i] = requests[i].remaining()
	}
	if err := s.alloc.SetRequests(f.ID, specs...); err != nil {
		return err
	}
	for _, r := range requests {
		f.requests[r.Spec.ID] = &r
		s.changed.requests.add(keyOf(f.ID, r.Spec.ID))
	}
	return nil
}

// RemoveRequest forgets a request and its tally.
type RemoveRequest struct {
	Framework allocator.FrameworkID
	Request   allocator.RequestID
}

func (call RemoveRequest) apply(s *State) error {
	f, err := s.wireFramework(call.Framework)
	if err == nil {
		err = s.alloc.RemoveRequests(f.ID, call.Request)
	}
	if err == nil {
		s.forgetRequest(f, call.Request)
	}
	return err
}

func (s *State) forgetRequest(f *framework, id allocator.RequestID) {
	delete(f.requests, id)
	s.changed.requests.add(keyOf(f.ID, id))
}

// Use is the allocator's own accept. Each task's ID is the framework's, a slash and a name.
type Use struct {
	allocator.Accept
	// Programs has one for each task, unless the agents are simulated.
	Programs map[allocator.TaskID]protocol.Program
}

func (call Use) apply(s *State) error {
	f, err := s.wireFramework(call.Framework)
	if err != nil {
		return err
	}
	tasks := make([]*task, len(call.Tasks))
	for i, spec := range call.Tasks {
		name, own := strings.CutPrefix(string(spec.ID), string(f.ID)+"/")
		if !own || name == "" || strings.Contains(name, "/") {
			return fmt.Errorf("%w: task %.64q is not named %s/ and a word without a slash", allocator.ErrInvalid, spec.ID, f.ID)
		}
		tasks[i] = &task{ID: TaskID(name), RunTime: cmp.Or(spec.Duration, DefaultRunTime), Program: call.Programs[spec.ID]}
		if err := s.checkTask(f, tasks[i]); err != nil {
			return err
		}
	}
	for _, id := range call.Offers {
		if offer, held := s.heldOffer(f.ID, id); held && len(call.Operations) > 0 {
			s.changed.agents.add(offer.Agent)
		}
	}
	if err := s.alloc.Accept(call.Accept); err != nil {
		return err
	}
	for _, t := range tasks {
		f.Tasks[t.ID] = t
	}
	return nil
}

// Substitute answers a negotiable notice with other tasks.
type Substitute allocator.Substitution

func (call Substitute) apply(s *State) error { return s.alloc.Substitute(allocator.Substitution(call)) }

// UpdateTask records what a framework says of a task's checkpoints and tolerations.
type UpdateTask allocator.TaskUpdate

func (call UpdateTask) apply(s *State) error {
	if err := s.alloc.UpdateTask(allocator.TaskUpdate(call)); err != nil {
		return err
	}
	s.changed.tasks.add(call.ID)
	return nil
}
