package main

import (
	"errors"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

var workers = []allocator.RequestID{"w1", "w2", "w3", "w4"}

const saveTime = 20 * time.Millisecond

// batch is the workers' framework. An evicted task's request waits again, so it
// needs no call to resume one.
type batch struct{}

// Connected asks for one task for each worker.
func (batch) Connected(a *allocator.Allocator) error {
	var requests []allocator.Request
	for _, name := range workers {
		requests = append(requests, allocator.Request{ID: name, Resources: resources.MustParse("cpus:1"), Count: 1})
	}
	return a.SetRequests("batch", requests...)
}

// Handle accepts every offer. Reclaim prefers tasks that lose little by stopping,
// so it says that each can save.
func (batch) Handle(a *allocator.Allocator, event allocator.Event) error {
	switch e := event.(type) {
	case *allocator.Offer:
		return accept(a, e)
	case *allocator.Launch:
		err := a.UpdateTask(allocator.TaskUpdate{ID: e.Task, Save: allocator.For(saveTime)})
		if !errors.Is(err, allocator.ErrNotFound) { // It may have ended already.
			return err
		}
	}
	return nil
}

// accept lets an answer be late: the request of an offer that is gone gets another.
func accept(a *allocator.Allocator, offer *allocator.Offer) error {
	task := allocator.Task{ID: allocator.TaskID(offer.Request)}
	err := a.Accept(allocator.Accept{Framework: offer.Framework, Offers: []allocator.OfferID{offer.ID}, Tasks: []allocator.Task{task}})
	if errors.Is(err, allocator.ErrStale) {
		return nil
	}
	return err
}
