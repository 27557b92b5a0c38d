package sim

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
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

// requestID names the request for a part of a job.
func (j *job) requestID(part int) allocator.RequestID {
	if part == 0 {
		return allocator.RequestID(j.ID)
	}
	return allocator.RequestID(j.ID + partMark + strconv.Itoa(part))
}

// partMark begins with a zero byte, which no job's ID may hold.
const partMark = "\x00part "

// partOf returns the job and the part that a request is for.
func (s *simulation) partOf(id allocator.RequestID) (*job, int) {
	if j := s.byID[string(id)]; j != nil {
		return j, 0
	}
	jobID, number, _ := strings.Cut(string(id), partMark)
	part, _ := strconv.Atoi(number) // requestID wrote it
	return s.byID[jobID], part
}

func (j *job) requests() []allocator.Request {
	hints := allocator.Hints{}
	if j.Gang && !j.elastic() {
		hints[allocator.HintGang] = strconv.Itoa(j.index)
	}
	if j.Estimate != never {
		hints[allocator.HintDuration] = j.Estimate.String()
	}
	if j.Deadline != never {
		hints[allocator.HintDeadline] = zero.Add(j.Deadline).Format(time.RFC3339Nano)
	}
	requests := make([]allocator.Request, len(j.Parts))
	for i, part := range j.Parts {
		requests[i] = allocator.Request{
			ID: j.requestID(i), Count: min(part.Tasks, j.waiting()), Priority: j.Priority, Protected: j.Protected, Hints: hints,
			Resources: part.Shape.Resources, Constraint: part.Shape.Constraint, Tolerations: part.Shape.Tolerations,
			Labels: part.Shape.Labels, Neighbors: part.Shape.Neighbors, Prefer: part.Shape.Prefer, Min: j.Min, Retry: j.Retry,
		}
	}
	return requests
}

// declare files a job's requests with a framework.
func (s *simulation) declare(id allocator.FrameworkID, j *job) error {
	err := s.alloc.SetRequests(id, j.requests()...)
	if errors.Is(err, allocator.ErrInvalid) || errors.Is(err, allocator.ErrLimit) {
		return fmt.Errorf("job %.64q: %w: %w", j.ID, errJobRefused, err)
	}
	return err
}

func (s sized) submit(j *job) error { return s.declare(j.framework(), j) }

func (sized) requeue(*job) error { return nil }

func (s sized) withdraw(j *job) error {
	ids := make([]allocator.RequestID, len(j.Parts))
	for i := range ids {
		ids[i] = j.requestID(i)
	}
	return s.alloc.RemoveRequests(j.framework(), ids...)
}

func (sized) retainted(scenario.Event) error { return nil }

func (s sized) answer(offers []*allocator.Offer) error {
	for len(offers) > 0 {
		j, _ := s.partOf(offers[0].Request)
		together := max(1, offers[0].GangSize)
		expected := together == j.together() || j.elastic() && j.running+together >= j.Min
		if !expected || together > min(len(offers), j.waiting()) {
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
	if len(j.Parts) > 1 { // tasks are taken in the order of their parts
		slices.SortStableFunc(offers, func(a, b *allocator.Offer) int {
			_, first := s.partOf(a.Request)
			_, second := s.partOf(b.Request)
			return first - second
		})
	}
	members := make([]member, len(offers))
	accept := allocator.Accept{
		Framework: j.framework(), Refuse: allocator.For(0),
		Offers: make([]allocator.OfferID, len(offers)), Tasks: make([]allocator.Task, len(offers)),
	}
	for i, offer := range offers {
		members[i] = s.place(j, offer.Agent, offer.Devices)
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
