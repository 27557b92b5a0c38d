package allocator_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// Two GPUs hold two tasks of 0.6, though their sum would hold three.
func ExampleDevice() {
	a, err := allocator.New(allocator.Config{Packing: allocator.LeastFragmentation})
	if err != nil {
		log.Fatal(err)
	}
	agent := allocator.Agent{
		ID: "a1", Resources: resources.MustParse("cpus:16;gpus:2"),
		Devices: []allocator.Device{{Resource: "gpus", ID: "0"}, {Resource: "gpus", ID: "1"}},
	}
	for _, err := range []error{
		a.AddAgent(agent),
		a.AddFramework(allocator.Framework{ID: "serving", Roles: []roles.Path{"ml"}, Sized: true}),
		a.SetRequests("serving", allocator.Request{ID: "model", Count: 3, Resources: resources.MustParse("cpus:1;gpus:0.6")}),
		a.Allocate(time.Unix(0, 0)),
	} {
		if err != nil {
			log.Fatal(err)
		}
	}
	for event := range a.Events() {
		if offer, ok := event.(*allocator.Offer); ok {
			fmt.Println(offer.Devices[0].Amount, "of GPU", offer.Devices[0].ID)
		}
	}
	// Output:
	// 0.6 of GPU 0
	// 0.6 of GPU 1
}
