package main

import (
	"context"
	"errors"
	"log"
	"sync"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/loop"
)

// The master also plays the framework.
type master struct {
	loop       *loop.Loop
	out        *log.Logger
	approvals  extender
	background sync.WaitGroup
	undecided  int
	stop       func()
}

func (m *master) handle(ctx context.Context, events []allocator.Event) {
	for _, event := range events {
		switch e := event.(type) {
		case *allocator.Offer:
			m.do(ctx, func(a *allocator.Allocator) error { return accept(a, e) })
		case *allocator.Wait:
			m.wait(ctx, e)
		case *allocator.Launch:
			m.out.Printf("%s is launched", e.Task)
			m.undecided--
		case *allocator.Rejected:
			m.out.Printf("%s is rejected by %s (%s): %s", e.Task, e.Hook, e.Cause, e.Message)
			m.do(ctx, func(a *allocator.Allocator) error { return a.RemoveRequests(e.Framework, e.Request) }) // or it is tried again
			m.undecided--
		}
	}
	if m.undecided == 0 {
		m.stop()
	}
}

func accept(a *allocator.Allocator, offer *allocator.Offer) error {
	task := allocator.Task{ID: allocator.TaskID(offer.Request)}
	return a.Accept(allocator.Accept{Framework: offer.Framework, Offers: []allocator.OfferID{offer.ID}, Tasks: []allocator.Task{task}})
}

func (m *master) wait(ctx context.Context, w *allocator.Wait) {
	switch w.Hook {
	case "approval":
		m.background.Go(func() { m.resolve(ctx, w, m.approvals.ask) })
	case "volumes":
		m.background.Go(func() { m.resolve(ctx, w, attach) })
		m.out.Printf("%s waits for its volume; meanwhile three more tasks arrive", w.Tasks[0])
		m.do(ctx, func(a *allocator.Allocator) error {
			return errors.Join(submit(a, "web", ""), submit(a, "miner", ""), submit(a, "report", ""))
		})
	}
}

// resolve does a hook's slow work, outside the allocator, and gives the verdict.
func (m *master) resolve(ctx context.Context, w *allocator.Wait, work func(context.Context, []allocator.TaskID) error) {
	ctx, cancel := context.WithDeadline(ctx, w.Deadline)
	defer cancel()
	answer := allocator.Resolution{Wait: w.ID, Allow: true}
	if err := work(ctx, w.Tasks); err != nil {
		answer.Allow, answer.Message = false, err.Error()
	}
	m.do(ctx, func(a *allocator.Allocator) error { return a.Resolve(answer) })
}

// do lets a call be late. The allocator rejects the tasks of a wait that times out.
func (m *master) do(ctx context.Context, call func(*allocator.Allocator) error) {
	if err := m.loop.Do(ctx, call); ctx.Err() == nil && !errors.Is(err, allocator.ErrStale) {
		check(err)
	}
}
