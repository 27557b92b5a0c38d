// Quickstart is a master and two frameworks, which share two agents fairly.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func main() {
	a, err := allocator.New(allocator.Config{})
	check(err)
	check(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:8;mem:16384")}))
	check(a.AddAgent(allocator.Agent{ID: "a2", Resources: resources.MustParse("cpus:8;mem:16384")}))

	// Spark takes whatever it is offered. Web says what it wants, and is offered just that.
	check(a.AddFramework(allocator.Framework{ID: "spark", Roles: []roles.Path{"analytics"}}))
	check(a.AddFramework(allocator.Framework{ID: "web", Roles: []roles.Path{"prod"}, Sized: true}))
	check(a.SetRequests("web", allocator.Request{ID: "server", Resources: resources.MustParse("cpus:4;mem:8192"), Count: 2}))

	check(a.Allocate(time.Now()))
	for event := range a.Events() {
		switch e := event.(type) {
		case *allocator.Offer: // a real master sends this to the framework, which answers
			task := allocator.Task{ID: allocator.TaskID(e.ID.String()), Resources: e.Resources}
			check(a.Accept(allocator.Accept{Framework: e.Framework, Offers: []allocator.OfferID{e.ID}, Tasks: []allocator.Task{task}}))
		case *allocator.Launch: // and this to the agent
			fmt.Printf("%s runs %v on %s\n", e.Framework, e.Resources, e.Agent)
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
