package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/roles"
)

// maxExplained is how many jobs of a list get reasons, each of which costs a look at every agent.
const maxExplained = 100

// Job returns the status of a job, with its ranks.
func (s *State) Job(id protocol.JobID) (protocol.JobStatus, error) {
	j, err := s.job(id)
	if err != nil {
		return protocol.JobStatus{}, err
	}
	status := j.status()
	status.Ranks = slices.Clone(j.Ranks)
	if status.Waiting > 0 {
		status.Reasons = Reasons(s.alloc, j.framework(), j.requestID())
		queue := s.queue(j.Spec.Role)
		if i := slices.IndexFunc(queue, func(q allocator.QueuedRequest) bool { return s.jobOf(q) == j }); i >= 0 {
			status.ExpectedStart = queue[i].ExpectedStart
		}
	}
	return status, nil
}

// Jobs returns the jobs that are not over: those that have tasks waiting, in order of
// service, and then the rest, oldest first.
func (s *State) Jobs() []protocol.JobStatus {
	list, listed := []protocol.JobStatus{}, set[*job]{}
	for _, queued := range s.queue("") {
		j := s.jobOf(queued)
		if j == nil {
			continue
		}
		status := j.status()
		status.ExpectedStart = queued.ExpectedStart
		if len(list) < maxExplained {
			status.Reasons = Reasons(s.alloc, j.framework(), j.requestID())
		}
		list = append(list, status)
		listed.add(j)
	}
	for _, j := range inOrder(s.jobs) {
		if j.Ended.IsZero() && !listed[j] {
			list = append(list, j.status())
		}
	}
	return list
}

func (s *State) queue(role roles.Path) []allocator.QueuedRequest {
	queue, err := s.alloc.Queue(role)
	must(err)
	return queue
}

// jobOf returns nil for the request of another framework.
func (s *State) jobOf(queued allocator.QueuedRequest) *job {
	if queued.Subject.Framework != JobFramework(queued.Subject.Role) {
		return nil
	}
	return s.jobs[protocol.JobID(queued.Subject.Request)]
}

// EndedJobs returns the latest jobs that are over, in the order of their ends.
func (s *State) EndedJobs() (list []protocol.JobStatus) {
	for _, id := range s.endedJobs {
		list = append(list, s.jobs[id].status())
	}
	return list
}

func inOrder(jobs map[protocol.JobID]*job) []*job {
	return slices.SortedFunc(maps.Values(jobs), func(a, b *job) int {
		return cmp.Or(a.Ended.Compare(b.Ended), a.Submitted.Compare(b.Submitted), cmp.Compare(a.Spec.ID, b.Spec.ID))
	})
}

func (j *job) status() protocol.JobStatus {
	status := protocol.JobStatus{Job: j.Spec, Submitted: j.Submitted, Ended: j.Ended, Message: j.Message, Failures: j.Failures}
	status.Running, status.Finished = j.count()
	if j.Result == "" {
		status.Waiting = len(j.Ranks) - status.Running - status.Finished
	}
	switch {
	case !j.Ended.IsZero():
		status.State = j.Result
	case j.Result == protocol.Failed, j.Result == protocol.Cancelled:
		status.State = protocol.Stopping
	case status.Running > 0:
		status.State = protocol.Running
	default:
		status.State = protocol.Waiting
	}
	return status
}

// Reasons says in sentences why a request waits, where it is plain which one is meant.
func Reasons(a *allocator.Allocator, framework allocator.FrameworkID, request allocator.RequestID) (sentences []string) {
	why, err := a.Explain(allocator.Subject{Framework: framework, Request: request})
	subject := fmt.Sprintf("Request %q of framework %q", request, framework)
	if err != nil { // Only a job that a new leader found stopping has no request.
		return []string{"The rest of its gang is still stopping."}
	}
	for _, reason := range why.Reasons {
		sentences = append(sentences, strings.Replace(reason.Message, subject, "It", 1))
	}
	return slices.Compact(sentences) // Each task's claim has a sentence, and many are alike.
}
