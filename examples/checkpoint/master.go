package main

import (
	"context"
	"log"
	"path/filepath"
	"sync"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/loop"
)

// The master also plays prod, and runs each worker as a goroutine.
type master struct {
	loop       *loop.Loop
	dir        string // storage that all agents share
	out        *log.Logger
	stop       map[allocator.TaskID]context.CancelFunc
	unfinished sync.WaitGroup
}

func (m *master) handle(events []allocator.Event) {
	for _, event := range events {
		if event.Recipient() == "prod" {
			m.playProd(event)
			continue
		}
		m.do(func(a *allocator.Allocator) error { return batch{}.Handle(a, event) })
		switch e := event.(type) {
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

func (m *master) playProd(event allocator.Event) {
	switch e := event.(type) {
	case *allocator.Offer:
		m.do(func(a *allocator.Allocator) error { return accept(a, e) })
	case *allocator.Launch:
		m.out.Printf("prod starts on %s", e.Agent)
	}
}

func (m *master) launch(e *allocator.Launch) {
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

	// The outcome is stated, since the notice may have been withdrawn during the save.
	outcome := allocator.Evicted
	if c.done() {
		outcome = allocator.Finished
		defer m.unfinished.Done()
	}
	m.do(func(a *allocator.Allocator) error { return a.ReleaseAs(e.Task, outcome) })
}

func (m *master) do(call func(*allocator.Allocator) error) {
	check(m.loop.Do(context.Background(), call))
}
