package allocator_test

import (
	"bytes"
	"fmt"
	"log"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// A framework is offered all that an agent has free, and takes what it needs.
func Example() {
	a, err := allocator.New(allocator.Config{})
	exitOn(err)
	exitOn(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:8;mem:16384")}))
	exitOn(a.AddFramework(allocator.Framework{ID: "spark", Roles: []roles.Path{"eng/ml"}}))

	exitOn(a.Allocate(time.Now()))
	for event := range a.Events() {
		switch e := event.(type) {
		case *allocator.Offer:
			fmt.Println("offer:", e.Resources)
			taken, _, err := e.Resources.Take(resources.MustParse("cpus:2;mem:4096"))
			exitOn(err)
			exitOn(a.Accept(allocator.Accept{
				Framework: e.Framework,
				Offers:    []allocator.OfferID{e.ID},
				Tasks:     []allocator.Task{{ID: "driver", Resources: taken}},
				Refuse:    allocator.For(time.Minute), // the rest of the offer
			}))
		case *allocator.Launch:
			fmt.Println("launch:", e.Task, "on", e.Agent, "with", e.Resources)
		}
	}
	exitOn(a.Release("driver")) // when it has ended
	// Output:
	// offer: cpus:8;mem:16384
	// launch: driver on a1 with cpus:2;mem:4096
}

// A request gets one offer for each task. Its count is the total wanted, so
// raising it from two to three gets one more.
func ExampleAllocator_SetRequests() {
	a, err := allocator.New(allocator.Config{})
	exitOn(err)
	exitOn(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:4")}))
	exitOn(a.AddAgent(allocator.Agent{ID: "a2", Resources: resources.MustParse("cpus:8")}))
	exitOn(a.AddFramework(allocator.Framework{ID: "web", Roles: []roles.Path{"prod"}, Sized: true}))

	for _, count := range []int{2, 3} {
		fmt.Println("want", count)
		exitOn(a.SetRequests("web", allocator.Request{ID: "server", Resources: resources.MustParse("cpus:2"), Count: count}))
		exitOn(a.Allocate(time.Now()))
		for event := range a.Events() {
			if offer, ok := event.(*allocator.Offer); ok {
				fmt.Println("offer:", offer.Resources, "on", offer.Agent, "for", offer.Request)
			}
		}
	}
	// Output:
	// want 2
	// offer: cpus:2 on a1 for server
	// offer: cpus:2 on a1 for server
	// want 3
	// offer: cpus:2 on a2 for server
}

// Four GPUs are free, but not together.
func ExampleAllocator_Explain() {
	a, err := allocator.New(allocator.Config{Packing: allocator.Spread})
	exitOn(err)
	exitOn(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("gpus:4")}))
	exitOn(a.AddAgent(allocator.Agent{ID: "a2", Resources: resources.MustParse("gpus:4")}))
	askFor(a, "small", 2, "gpus:2")
	acceptEverything(a, nineOClock)
	askFor(a, "large", 1, "gpus:4")

	why, err := a.Explain(allocator.Subject{Framework: "large"})
	exitOn(err)
	fmt.Println("fragmentation:", why.Has(allocator.ReasonFragmentation))
	fmt.Println("limit:", why.Has(allocator.ReasonLimit)) // print why itself for sentences
	// Output:
	// 09:00:00 launch small-1 on a1
	// 09:00:00 launch small-2 on a2
	// fragmentation: true
	// limit: false
}

// Batch borrows prod's idle guarantee, and gets notice when prod wants it back.
func Example_reclaim() {
	a, err := allocator.New(allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true}})
	exitOn(err)
	exitOn(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:4")}))
	_, err = a.SetRoles(allocator.RoleUpdate{Roles: []roles.Config{{Path: "prod", Guarantee: resources.MustParseQuantities("cpus:2")}}})
	exitOn(err)
	askFor(a, "batch", 2, "cpus:2")
	acceptEverything(a, nineOClock)

	// Of batch's two tasks, the one that has just saved has less to lose.
	later := nineOClock.Add(time.Hour)
	exitOn(a.Advance(later))
	exitOn(a.UpdateTask(allocator.TaskUpdate{ID: "batch-1", Checkpoint: later}))
	askFor(a, "prod", 1, "cpus:2")
	exitOn(a.Allocate(later))
	for event := range a.Events() {
		if notice, ok := event.(*allocator.Notice); ok {
			for _, victim := range notice.Victims {
				fmt.Printf("notice (%s): %s has until %s\n", notice.Cause, victim.Task, victim.Deadline.Format(time.TimeOnly))
				exitOn(a.Release(victim.Task)) // once it has saved and stopped
			}
		}
	}
	acceptEverything(a, later.Add(3*time.Second))
	// Output:
	// 09:00:00 launch batch-1 on a1
	// 09:00:00 launch batch-2 on a1
	// notice (guarantee): batch-1 has until 10:00:15
	// 10:00:03 launch prod-3 on a1
}

// A database reserves disk and makes a volume of it, which outlives its task. A
// request that names the volume goes to whichever agent has it.
func Example_volume() {
	a, err := allocator.New(allocator.Config{})
	exitOn(err)
	exitOn(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:4;disk:1000")}))
	db := allocator.Framework{ID: "db", Roles: []roles.Path{"db"}}
	exitOn(a.AddFramework(db))

	withVolume := resources.MustParse("cpus:1;disk(db dynamic)<volume=data>:100")
	exitOn(a.Allocate(nineOClock))
	for event := range a.Events() {
		if offer, ok := event.(*allocator.Offer); ok {
			exitOn(a.Accept(allocator.Accept{
				Framework: "db",
				Offers:    []allocator.OfferID{offer.ID},
				Operations: []allocator.Operation{
					{Kind: allocator.Reserve, Resources: resources.MustParse("disk(db dynamic):100")},
					{Kind: allocator.CreateVolume, Resources: resources.MustParse("disk(db dynamic)<volume=data>:100")},
				},
				Tasks: []allocator.Task{{ID: "first", Resources: withVolume}},
			}))
		}
	}
	exitOn(a.Release("first"))
	agent, err := a.Agent("a1")
	exitOn(err)
	fmt.Println("free:", agent.Free)

	// The machine comes back under a new ID, and reports the volume.
	exitOn(a.RemoveAgent("a1"))
	exitOn(a.AddAgent(allocator.Agent{ID: "a2", Resources: resources.MustParse("cpus:2;disk:500")}))
	exitOn(a.AddAgent(allocator.Agent{ID: "a3", Resources: agent.Agent.Resources}))
	db.Sized = true
	exitOn(a.UpdateFramework(db))
	exitOn(a.SetRequests("db", allocator.Request{ID: "server", Resources: withVolume, Count: 1}))
	acceptEverything(a, nineOClock.Add(time.Minute))
	// Output:
	// free: cpus:4;disk:900;disk(db dynamic)<volume=data>:100
	// 09:01:00 launch db-2 on a3
}

// An operator reserves resources without an offer. Other roles do not see them.
func ExampleAllocator_Apply() {
	a, err := allocator.New(allocator.Config{})
	exitOn(err)
	exitOn(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:8")}))
	exitOn(a.Apply("a1", allocator.Operation{Kind: allocator.Reserve, Resources: resources.MustParse("cpus(prod dynamic):6")}))

	exitOn(a.AddFramework(allocator.Framework{ID: "spark", Roles: []roles.Path{"batch"}}))
	exitOn(a.Allocate(time.Now()))
	for event := range a.Events() {
		if offer, ok := event.(*allocator.Offer); ok {
			fmt.Println(offer.Role, "is offered", offer.Resources)
		}
	}
	// Output: batch is offered cpus:2
}

// A snapshot holds everything, even events that were not yet delivered.
func ExampleRestore() {
	a, err := allocator.New(allocator.Config{})
	exitOn(err)
	exitOn(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:4")}))
	askFor(a, "web", 1, "cpus:1")
	exitOn(a.Allocate(nineOClock))

	var saved bytes.Buffer
	exitOn(a.Snapshot(&saved))

	// The old master may have gone on after the snapshot. A higher epoch
	// rescinds its offers, and keeps new IDs apart from all that it made.
	a, err = allocator.Restore(&saved, allocator.Config{Epoch: 1})
	exitOn(err)
	exitOn(a.Allocate(nineOClock.Add(time.Second)))
	for event := range a.Events() {
		switch e := event.(type) {
		case *allocator.Offer:
			fmt.Println("offer", e.ID)
		case *allocator.Rescind:
			fmt.Printf("rescind %v: %s\n", e.Offer, e.Cause)
		}
	}
	// Output:
	// offer o0-1
	// rescind o0-1: new epoch
	// offer o1-2
}

// A master that has lost its state learns it from the agents, and offers nothing
// until enough of them are back.
func ExampleAllocator_SyncAgent() {
	a, err := allocator.New(allocator.Config{Epoch: 2, Recovery: allocator.RecoveryConfig{Agents: 2}})
	exitOn(err)
	askFor(a, "web", 1, "cpus:2")

	_, err = a.SyncAgent(allocator.AgentReport{
		Agent: allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:4")},
		Tasks: []allocator.ReportedTask{
			{Framework: "spark", Role: "batch", Task: allocator.Task{ID: "driver", Resources: resources.MustParse("cpus:1")}},
		},
	})
	exitOn(err)
	acceptEverything(a, nineOClock)
	fmt.Println("recovering:", a.Stats().Recovering)

	_, err = a.SyncAgent(allocator.AgentReport{Agent: allocator.Agent{ID: "a2", Resources: resources.MustParse("cpus:4")}})
	exitOn(err)
	acceptEverything(a, nineOClock.Add(5*time.Second))
	// Output:
	// recovering: true
	// 09:00:05 launch web-1 on a1
}

var nineOClock = time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)

// askFor adds a framework that requests some tasks, in a role of the same name.
func askFor(a *allocator.Allocator, id allocator.FrameworkID, count int, each string) {
	exitOn(a.AddFramework(allocator.Framework{ID: id, Roles: []roles.Path{roles.Path(id)}, Sized: true}))
	exitOn(a.SetRequests(id, allocator.Request{ID: "tasks", Resources: resources.MustParse(each), Count: count}))
}

// acceptEverything runs a round, starts a task on each offer, and prints the
// launches and notices.
func acceptEverything(a *allocator.Allocator, now time.Time) {
	exitOn(a.Allocate(now))
	for event := range a.Events() {
		switch e := event.(type) {
		case *allocator.Offer:
			task := allocator.Task{ID: allocator.TaskID(fmt.Sprint(e.Framework, "-", a.Stats().OffersAccepted+1))}
			exitOn(a.Accept(allocator.Accept{Framework: e.Framework, Offers: []allocator.OfferID{e.ID}, Tasks: []allocator.Task{task}}))
		case *allocator.Launch:
			fmt.Println(now.Format(time.TimeOnly), "launch", e.Task, "on", e.Agent)
		case *allocator.Notice:
			for _, victim := range e.Victims {
				fmt.Println(now.Format(time.TimeOnly), "notice to", victim.Task)
			}
		}
	}
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
