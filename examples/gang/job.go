package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

const (
	workers = 6
	members = workers + 1
	runTime = 30 * time.Second
)

// A job is a framework that starts all of its tasks together. It gathers offers
// until it has enough, which with the gang hint is at once.
type job struct {
	allocator *allocator.Allocator
	id        allocator.FrameworkID
	// patience is how long it sits on too few offers. Two jobs can each hold what
	// the other lacks, so they must not give up together: pick it at random.
	patience time.Duration

	offers  []allocator.OfferID
	giveUp  time.Time
	running []allocator.TaskID
	ends    time.Time
	done    bool
}

func (j *job) submit() {
	gang := allocator.Hints{allocator.HintGang: "training"}
	check(j.allocator.AddFramework(allocator.Framework{ID: j.id, Roles: []roles.Path{roles.Path(j.id)}, Sized: true, GPU: true}))
	check(j.allocator.SetRequests(j.id,
		allocator.Request{ID: "coordinator", Resources: resources.MustParse("cpus:2"), Count: 1, Hints: gang},
		allocator.Request{ID: "worker", Resources: resources.MustParse("cpus:4;gpus:1"), Count: workers, Hints: gang},
	))
}

func (j *job) handle(now time.Time, event allocator.Event) {
	switch e := event.(type) {
	case *allocator.Offer:
		if len(j.offers) == 0 {
			j.giveUp = now.Add(j.patience)
		}
		if j.offers = append(j.offers, e.ID); len(j.offers) == members {
			j.accept()
		}
	case *allocator.Rescind:
		j.offers = slices.DeleteFunc(j.offers, func(id allocator.OfferID) bool { return id == e.Offer })
	case *allocator.Launch:
		if j.running = append(j.running, e.Task); len(j.running) == members {
			j.ends = now.Add(runTime)
			j.say(now, "starts all %d tasks", members)
		}
	}
}

// accept is atomic across agents, and Group makes the tasks stop together too.
func (j *job) accept() {
	call := allocator.Accept{Framework: j.id, Offers: j.offers, Group: true}
	for rank, offer := range j.offers {
		call.Tasks = append(call.Tasks, allocator.Task{ID: allocator.TaskID(fmt.Sprint(j.id, "-", rank)), Offer: offer})
	}
	check(j.allocator.Accept(call))
	j.offers = nil
}

func (j *job) tick(now time.Time) {
	switch {
	case len(j.offers) > 0 && !now.Before(j.giveUp):
		j.say(now, "has only %d of %d offers, and gives them back", len(j.offers), members)
		check(j.allocator.Decline(allocator.Decline{Framework: j.id, Offers: j.offers}))
		j.offers = nil
	case len(j.running) > 0 && !now.Before(j.ends):
		j.say(now, "is done")
		for _, task := range j.running {
			check(j.allocator.Release(task))
		}
		j.running, j.done = nil, true
	}
}

func (j *job) say(now time.Time, format string, args ...any) {
	fmt.Printf("%4.0f s  %s %s\n", now.Sub(start).Seconds(), j.id, fmt.Sprintf(format, args...))
}
