package sim

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/roles"
)

// sized frameworks declare a request for each job, and accept whatever comes.
// The allocator keeps their queues.
type sized struct{ *simulation }

func (sized) describe(jobs []*job) allocator.Framework {
	return allocator.Framework{ID: jobs[0].framework(), Roles: []roles.Path{jobs[0].Path}, Sized: true, GPU: true}
}

func (j *job) request() allocator.Request {
	hints := allocator.Hints{}
	if j.Gang {
		hints[allocator.HintGang] = strconv.Itoa(j.index)
	}
	if j.Estimate != never {
		hints[allocator.HintDuration] = j.Estimate.String()
	}
	if j.Deadline != never {
		hints[allocator.HintDeadline] = zero.Add(j.Deadline).Format(time.RFC3339Nano)
	}
	return allocator.Request{
		ID: allocator.RequestID(j.ID), Count: j.waiting(), Priority: j.Priority, Protected: j.Protected, Hints: hints,
		Resources: j.Shape.Resources, Constraint: j.Shape.Constraint, Tolerations: j.Shape.Tolerations,
	}
}

// declare files a job's request with a framework.
func (s *simulation) declare(id allocator.FrameworkID, j *job) error {
	err := s.alloc.SetRequests(id, j.request())
	if errors.Is(err, allocator.ErrInvalid) || errors.Is(err, allocator.ErrLimit) {
		return fmt.Errorf("job %.64q: %w: %w", j.ID, errJobRefused, err)
	}
	return err
}

func (s sized) submit(j *job) error { return s.declare(j.framework(), j) }

func (sized) requeue(*job) error { return nil }

func (s sized) withdraw(j *job) error {
	return s.alloc.RemoveRequests(j.framework(), allocator.RequestID(j.ID))
}

func (sized) retainted(scenario.Event) error { return nil }

func (s sized) answer(offers []*allocator.Offer) error {
	for len(offers) > 0 {
		j := s.byID[string(offers[0].Request)]
		together := j.together()
		if together > min(len(offers), j.waiting()) || together != max(1, offers[0].GangSize) {
			return fmt.Errorf("offer %s does not match the %d waiting tasks of job %q", offers[0].ID, j.waiting(), j.ID)
		}
		if err := s.accept(j, offers[:together]); err != nil {
			return err
		}
		offers = offers[together:]
	}
	return nil
}

func (s sized) accept(j *job, offers []*allocator.Offer) error {
	members := make([]member, len(offers))
	accept := allocator.Accept{
		Framework: j.framework(), Refuse: allocator.For(0),
		Offers: make([]allocator.OfferID, len(offers)), Tasks: make([]allocator.Task, len(offers)),
	}
	for i, offer := range offers {
		members[i] = s.place(j, offer.Agent)
		accept.Offers[i] = offer.ID
		accept.Tasks[i] = allocator.Task{ID: members[i].id, Offer: offer.ID}
	}
	if err := s.alloc.Accept(accept); err != nil {
		return err
	}
	return s.start(j, members...)
}

func (s sized) explain(j *job) (allocator.Explanation, error) {
	return s.alloc.Explain(allocator.Subject{Framework: j.framework(), Request: allocator.RequestID(j.ID)})
}
