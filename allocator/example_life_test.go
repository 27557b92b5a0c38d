package allocator_test

import (
	"bytes"
	"fmt"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// The queue is in fair order, which is not the order of arrival.
func ExampleAllocator_Queue() {
	a, err := allocator.New(allocator.Config{})
	exitOn(err)
	exitOn(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("gpus:8")}))
	for _, team := range []roles.Path{"speech", "vision"} {
		id := allocator.FrameworkID(team)
		exitOn(a.AddFramework(allocator.Framework{ID: id, Roles: []roles.Path{team}, Sized: true}))
		exitOn(a.SetRequests(id,
			allocator.Request{ID: "train", Count: 4, Resources: resources.MustParse("gpus:1")},
			allocator.Request{ID: "evaluate", Count: 1, Resources: resources.MustParse("gpus:1")},
		))
	}

	queue, err := a.Queue("")
	exitOn(err)
	for _, entry := range queue {
		fmt.Println(entry.Subject.Role, entry.Subject.Request, entry.Waiting)
	}
	// Output:
	// speech train 4
	// vision train 4
	// speech evaluate 1
	// vision evaluate 1
}

// A master that restarts from a snapshot offers an agent only once it knows what runs there.
func ExampleAllocator_AwaitReports() {
	agent := allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:8")}
	a, err := allocator.New(allocator.Config{})
	exitOn(err)
	exitOn(a.AddAgent(agent))
	exitOn(a.AddFramework(allocator.Framework{ID: "spark", Roles: []roles.Path{"eng"}}))
	var snapshot bytes.Buffer
	exitOn(a.Snapshot(&snapshot))

	now := time.Now()
	a, err = allocator.Restore(&snapshot, allocator.Config{Epoch: 1})
	exitOn(err)
	exitOn(a.Advance(now))
	exitOn(a.AwaitReports())
	exitOn(a.Allocate(now))
	fmt.Println("offers:", a.Stats().Offers)

	started := allocator.TaskInfo{ID: "driver", Framework: "spark", Role: "eng", Resources: resources.MustParse("cpus:3")}
	_, err = a.SyncAgent(allocator.AgentReport{Agent: agent, AsOf: now, Tasks: []allocator.ReportedTask{started.Report()}})
	exitOn(err)
	exitOn(a.Allocate(now))
	for event := range a.Events() {
		fmt.Println("offer:", event.(*allocator.Offer).Resources)
	}
	// Output:
	// offers: 0
	// offer: cpus:5
}
