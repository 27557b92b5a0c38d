package main

import (
	"context"
	"errors"
	"log"
	"path/filepath"
	"sync"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/loop"
)

// The master also plays both frameworks, and runs each worker as a goroutine.
type master struct {
	loop       *loop.Loop
	dir        string // storage that all agents share
	out        *log.Logger
	stop       map[allocator.TaskID]context.CancelFunc
	unfinished sync.WaitGroup
}

func (m *master) handle(events []allocator.Event) {
	for _, event := range events {
		switch e := event.(type) {
		case *allocator.Offer:
			m.accept(e)
		case *allocator.Launch:
			m.launch(e)
		case *allocator.Notice: // a worker that ignored it would get a Kill at e.Deadline
			for _, victim := range e.Victims {
				m.out.Printf("%s must leave %s (%s)", victim.Task, victim.Agent, e.Cause)
				m.stop[victim.Task]()
			}
		}
	}
}

func (m *master) accept(offer *allocator.Offer) {
	m.do(func(a *allocator.Allocator) error {
		task := allocator.Task{ID: allocator.TaskID(offer.Request)}
		return a.Accept(allocator.Accept{Framework: offer.Framework, Offers: []allocator.OfferID{offer.ID}, Tasks: []allocator.Task{task}})
	})
}

func (m *master) launch(e *allocator.Launch) {
	if e.Framework == "prod" {
		m.out.Printf("prod starts on %s", e.Agent)
		return
	}
	// Reclaim prefers tasks that lose little by stopping, so say that this one can save.
	m.do(func(a *allocator.Allocator) error {
		return a.UpdateTask(allocator.TaskUpdate{ID: e.Task, Save: allocator.For(20 * time.Millisecond)})
	})
	ctx, stop := context.WithCancel(context.Background())
	m.stop[e.Task] = stop
	go m.runWorker(ctx, e)
}

func (m *master) runWorker(ctx context.Context, e *allocator.Launch) {
	c, file := newChain(string(e.Task)), filepath.Join(m.dir, string(e.Task))
	check(c.load(file))
	m.out.Printf("%s starts on %s at step %d", e.Task, e.Agent, c.Step)
	c.work(ctx)
	check(c.save(file))
	m.out.Printf("%s saves on %s at step %d", e.Task, e.Agent, c.Step)

	// An evicted task's request waits again, so it needs no new call to resume.
	outcome := allocator.Evicted
	if c.done() {
		outcome = allocator.Finished
		defer m.unfinished.Done()
	}
	m.do(func(a *allocator.Allocator) error { return a.ReleaseAs(e.Task, outcome) })
}

// do lets an answer be late: the request of an offer that is gone gets another.
func (m *master) do(call func(*allocator.Allocator) error) {
	if err := m.loop.Do(context.Background(), call); !errors.Is(err, allocator.ErrStale) {
		check(err)
	}
}
