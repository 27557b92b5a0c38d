package state

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/protocol"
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
		status.ExpectedStart = s.expectedStarts(j.framework())[j.requestID()]
	}
	return status, nil
}

// Jobs returns the jobs that are not over, oldest first.
func (s *State) Jobs() []protocol.JobStatus {
	list, explained := []protocol.JobStatus{}, 0
	starts := map[allocator.FrameworkID]map[allocator.RequestID]time.Time{}
	for _, j := range inOrder(s.jobs) {
		if !j.Ended.IsZero() {
			continue
		}
		if starts[j.framework()] == nil {
			starts[j.framework()] = s.expectedStarts(j.framework())
		}
		status := j.status()
		status.ExpectedStart = starts[j.framework()][j.requestID()]
		if status.Waiting > 0 && explained < maxExplained {
			status.Reasons = Reasons(s.alloc, j.framework(), j.requestID())
			explained++
		}
		list = append(list, status)
	}
	return list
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

func (s *State) expectedStarts(id allocator.FrameworkID) map[allocator.RequestID]time.Time {
	info, err := s.alloc.Framework(id)
	must(err)
	starts := map[allocator.RequestID]time.Time{}
	for _, r := range info.Requests {
		starts[r.Request.ID] = r.ExpectedStart
	}
	return starts
}

// Reasons says in sentences why a request waits.
func Reasons(a *allocator.Allocator, framework allocator.FrameworkID, request allocator.RequestID) (sentences []string) {
	why, err := a.Explain(allocator.Subject{Framework: framework, Request: request})
	if err != nil { // Only a job that a new leader found stopping has no request.
		return []string{"The rest of its gang is still stopping."}
	}
	for _, reason := range why.Reasons {
		sentences = append(sentences, reason.Message)
	}
	return sentences
}
