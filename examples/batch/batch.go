// Package batch is a whole framework: it runs a number of equal tasks, and
// retries those that fail. Its test runs it against a pretend cluster.
package batch

import (
	"errors"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// Spec is what the framework registers as.
var Spec = allocator.Framework{ID: "batch", Roles: []roles.Path{"batch"}, Sized: true}

// Job is the framework.
type Job struct {
	Left int // tasks that have yet to finish
}

// Connected asks for the tasks that are left, unless the master remembers the job.
func (j *Job) Connected(a *allocator.Allocator) error {
	known, err := a.Framework(Spec.ID)
	if err != nil || len(known.Requests) > 0 {
		return err
	}
	return a.SetRequests(Spec.ID, allocator.Request{
		ID:        "job",
		Resources: resources.MustParse("cpus:2;mem:1024"),
		Count:     j.Left,
		Retry:     allocator.Retry{Max: 3, Backoff: allocator.For(10 * time.Second), Elsewhere: true},
	})
}

// Handle starts a task on each offer. One that fails, is evicted or is lost needs
// nothing here: the allocator makes another offer.
func (j *Job) Handle(a *allocator.Allocator, event allocator.Event) error {
	switch e := event.(type) {
	case *allocator.Offer:
		task := allocator.Task{ID: allocator.TaskID(e.ID.String())}
		err := a.Accept(allocator.Accept{Framework: Spec.ID, Offers: []allocator.OfferID{e.ID}, Tasks: []allocator.Task{task}})
		if !errors.Is(err, allocator.ErrStale) { // An offer may end while it is on its way.
			return err
		}
	case *allocator.Ended:
		if e.Outcome == allocator.Finished {
			j.Left--
		}
	}
	return nil
}
