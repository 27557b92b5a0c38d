package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

const (
	workers = 6
	members = workers + 1
)

// A job is a framework that starts all of its tasks together. It gathers offers
// until it has enough, which with the gang hint is at once.
type job struct {
	id allocator.FrameworkID
	// patience is how long it sits on too few offers. Two jobs can each hold what
	// the other lacks, so they must not give up together: pick it at random.
	patience time.Duration
	after    func(time.Duration, func(*allocator.Allocator) error)
	say      func(format string, args ...any)

	offers  []allocator.OfferID
	attempt int // to gather them
}

// Connected forgets the offers of an earlier connection, and asks for the gang.
func (j *job) Connected(a *allocator.Allocator) error {
	j.offers = nil
	gang := allocator.Hints{allocator.HintGang: "training"}
	return a.SetRequests(j.id,
		allocator.Request{ID: "coordinator", Resources: resources.MustParse("cpus:2"), Count: 1, Hints: gang},
		allocator.Request{ID: "worker", Resources: resources.MustParse("cpus:4;gpus:1"), Count: workers, Hints: gang},
	)
}

// Handle gathers offers.
func (j *job) Handle(a *allocator.Allocator, event allocator.Event) error {
	switch e := event.(type) {
	case *allocator.Offer:
		if len(j.offers) == 0 {
			j.beginAttempt()
		}
		j.offers = append(j.offers, e.ID)
		if len(j.offers) == members {
			return j.accept(a)
		}
	case *allocator.Rescind:
		j.offers = slices.DeleteFunc(j.offers, func(id allocator.OfferID) bool { return id == e.Offer })
	}
	return nil
}

func (j *job) beginAttempt() {
	j.attempt++
	attempt := j.attempt
	j.after(j.patience, func(a *allocator.Allocator) error {
		if j.attempt != attempt || len(j.offers) == 0 {
			return nil
		}
		j.say("%s has only %d of %d offers, and gives them back", j.id, len(j.offers), members)
		return j.forgetOffers(a.Decline(allocator.Decline{Framework: j.id, Offers: j.offers}))
	})
}

// accept is atomic across agents, and Group makes the tasks stop together too.
func (j *job) accept(a *allocator.Allocator) error {
	call := allocator.Accept{Framework: j.id, Offers: j.offers, Group: true}
	for rank, offer := range j.offers {
		id := fmt.Sprintf("%s-%d-%d", j.id, j.attempt, rank)
		call.Tasks = append(call.Tasks, allocator.Task{ID: allocator.TaskID(id), Offer: offer})
	}
	j.say("%s accepts all %d offers", j.id, members)
	return j.forgetOffers(a.Accept(call))
}

// forgetOffers takes the result of an answer. If one offer was stale, the leases
// of the others run out, and the job is offered them again.
func (j *job) forgetOffers(err error) error {
	j.offers = nil
	if errors.Is(err, allocator.ErrStale) {
		return nil
	}
	return err
}
