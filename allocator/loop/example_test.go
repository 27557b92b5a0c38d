package loop_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/loop"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// A master and a framework, each on a goroutine of its own.
func Example() {
	a, err := allocator.New(allocator.Config{})
	check(err)
	check(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:8;mem:16384")}))
	check(a.AddFramework(allocator.Framework{ID: "web", Roles: []roles.Path{"prod"}}))
	l, err := loop.New(a, loop.Config{})
	check(err)

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var framework sync.WaitGroup
	defer framework.Wait()
	framework.Go(func() {
		_ = l.Subscribe(ctx, "web", func(ctx context.Context, events []allocator.Event) error {
			// One Do for the whole batch is the cheapest way to answer.
			return l.Do(ctx, func(a *allocator.Allocator) error { return serve(a, events) })
		})
	})

	err = l.Run(ctx, func(events []allocator.Event) {
		for _, event := range events {
			if launch, ok := event.(*allocator.Launch); ok {
				fmt.Println("start", launch.Task, "on", launch.Agent)
				stop()
			}
		}
	})
	fmt.Println(err)
	// Output:
	// start web-a1 on a1
	// context canceled
}

// serve starts a task on each agent that is offered.
func serve(a *allocator.Allocator, events []allocator.Event) error {
	for _, event := range events {
		offer, ok := event.(*allocator.Offer)
		if !ok {
			continue
		}
		err := a.Accept(allocator.Accept{
			Framework: offer.Framework,
			Offers:    []allocator.OfferID{offer.ID},
			Tasks:     []allocator.Task{{ID: allocator.TaskID("web-" + offer.Agent)}},
		})
		// An offer may have been rescinded while it was on its way.
		if err != nil && !errors.Is(err, allocator.ErrStale) {
			return err
		}
	}
	return nil
}

// Results leave a call through the variables that it closes over.
func ExampleLoop_Do() {
	a, err := allocator.New(allocator.Config{})
	check(err)
	l, err := loop.New(a, loop.Config{})
	check(err)

	var agent allocator.AgentInfo
	check(l.Do(context.Background(), func(a *allocator.Allocator) (err error) {
		if err := a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:8")}); err != nil {
			return err
		}
		agent, err = a.Agent("a1")
		return err
	}))
	fmt.Println(agent.Free)
	// Output: cpus:8
}

// A framework that loses its connection subscribes again, and is offered again.
func ExampleLoop_Subscribe() {
	a, err := allocator.New(allocator.Config{})
	check(err)
	check(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:8")}))
	check(a.AddFramework(allocator.Framework{ID: "web", Roles: []roles.Path{"prod"}}))
	l, err := loop.New(a, loop.Config{})
	check(err)

	ctx, stop := context.WithCancel(context.Background())
	var master sync.WaitGroup
	master.Go(func() { _ = l.Run(ctx, func([]allocator.Event) {}) })

	for range 2 {
		fmt.Println(l.Subscribe(ctx, "web", func(_ context.Context, events []allocator.Event) error {
			for _, event := range events {
				if offer, ok := event.(*allocator.Offer); ok {
					fmt.Println("offered", offer.Resources)
					return errors.New("connection lost")
				}
			}
			return nil
		}))
	}
	stop()
	master.Wait()
	// Output:
	// offered cpus:8
	// connection lost
	// offered cpus:8
	// connection lost
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
