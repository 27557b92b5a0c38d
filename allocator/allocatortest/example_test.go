package allocatortest_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/allocatortest"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

var spec = allocator.Framework{ID: "app", Roles: []roles.Path{"app"}, Sized: true}

// app is a framework that declares one request, and starts a task on each offer.
type app struct{ request allocator.Request }

func (f app) Connected(a *allocator.Allocator) error { return a.SetRequests(spec.ID, f.request) }

func (app) Handle(a *allocator.Allocator, event allocator.Event) error {
	offer, ok := event.(*allocator.Offer)
	if !ok {
		return nil
	}
	task := allocator.Task{ID: allocator.TaskID(offer.ID.String())}
	err := a.Accept(allocator.Accept{Framework: spec.ID, Offers: []allocator.OfferID{offer.ID}, Tasks: []allocator.Task{task}})
	if errors.Is(err, allocator.ErrStale) {
		return nil
	}
	return err
}

func printHistory(c *allocatortest.Cluster) {
	for _, r := range c.History(spec.ID) {
		end := "runs on"
		if r.Outcome != allocatortest.Running {
			end = fmt.Sprint(r.Outcome, " at ", r.End.Format(time.TimeOnly))
		}
		fmt.Printf("on %s from %s, %s\n", r.Task.Agent, r.Start.Format(time.TimeOnly), end)
	}
}

// An hour's work gives way to a rival for ten minutes, and loses only the time of its save.
func Example() {
	c := allocatortest.New(nil, allocatortest.Config{ // A test passes its t.
		Allocator: allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true}},
		Agents:    allocatortest.Agents(1, "cpus:4"),
		Work:      allocatortest.InTurn(allocatortest.Work{Runs: time.Hour, Save: allocator.For(5 * time.Second)}),
	})
	c.AddFramework(spec, app{allocator.Request{ID: "train", Resources: resources.MustParse("cpus:4"), Count: 1}})
	c.Run(20 * time.Minute)
	c.AddRival(1, "cpus:2", 10*time.Minute)
	c.Run(2 * time.Hour)
	printHistory(c)
	// Output:
	// on a1 from 00:00:00, evicted at 00:20:05
	// on a1 from 00:30:00, finished at 01:10:00
}

// A drain moves three replicas one at a time, since two must stay available.
func Example_minAvailable() {
	c := allocatortest.New(nil, allocatortest.Config{Agents: allocatortest.Agents(2, "cpus:4")})
	c.AddFramework(spec, app{allocator.Request{ID: "server", Resources: resources.MustParse("cpus:1"), Count: 3, MinAvailable: 2}})
	c.Run(time.Minute)
	if _, err := c.Allocator().Drain([]resources.AgentID{"a1"}, c.Now().Add(time.Hour)); err != nil {
		log.Fatal(err)
	}
	c.Run(time.Hour)
	printHistory(c)
	// Output:
	// on a1 from 00:00:00, evicted at 00:01:15
	// on a1 from 00:00:00, evicted at 00:01:30
	// on a1 from 00:00:00, evicted at 00:01:45
	// on a2 from 00:01:15, runs on
	// on a2 from 00:01:30, runs on
	// on a2 from 00:01:45, runs on
}
