package allocator_test

import (
	"fmt"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// warmCaches spares a cache's leader, and adds what it costs to fill each task again.
type warmCaches struct {
	leader allocator.TaskID
	refill map[allocator.TaskID]float64
}

func (w warmCaches) Price(e allocator.Eviction) (cost float64, ok bool) {
	return e.Cost + w.refill[e.Task.ID], e.Task.ID != w.leader
}

// The three tasks have run equally long, so the hook decides which gives way.
func ExampleReclaimHook() {
	caches := warmCaches{leader: "cache-3", refill: map[allocator.TaskID]float64{"cache-1": 5, "cache-2": 60}}
	a, err := allocator.New(allocator.Config{
		Reclaim: allocator.ReclaimConfig{Enabled: true},
		Hooks:   []allocator.Hook{{Name: "caches", Reclaim: caches}},
	})
	exitOn(err)
	exitOn(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:3")}))
	_, err = a.SetRoles(allocator.RoleUpdate{Roles: []roles.Config{{Path: "prod", Guarantee: resources.MustParseQuantities("cpus:1")}}})
	exitOn(err)
	askFor(a, "cache", 3, "cpus:1")
	acceptEverything(a, nineOClock)

	askFor(a, "prod", 1, "cpus:1")
	acceptEverything(a, nineOClock.Add(time.Minute))
	// Output:
	// 09:00:00 launch cache-1 on a1
	// 09:00:00 launch cache-2 on a1
	// 09:00:00 launch cache-3 on a1
	// 09:01:00 notice to cache-1
}

// spendingBudget is the money that some roles have left. The master keeps it up to date.
type spendingBudget map[roles.Path]int

func (b spendingBudget) Limit(role roles.Path) resources.Limits {
	if left, limited := b[role]; limited && left <= 0 {
		return resources.MustParseLimits("gpus:0")
	}
	return resources.Limits{}
}

// A role that has spent its budget gets no more GPUs until it is topped up.
func ExampleQuotaHook() {
	budget := spendingBudget{"research": 0}
	a, err := allocator.New(allocator.Config{Hooks: []allocator.Hook{{Name: "spending", Quota: budget}}})
	exitOn(err)
	exitOn(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("gpus:8")}))
	askFor(a, "research", 1, "gpus:4")
	acceptEverything(a, nineOClock)

	why, err := a.Explain(allocator.Subject{Role: "research"})
	exitOn(err)
	fmt.Println(why.Reasons[0].Kind, why.Reasons[0].Name)

	budget["research"] = 500
	exitOn(a.Reconsider()) // or the allocator would not ask again
	acceptEverything(a, nineOClock.Add(time.Hour))
	// Output:
	// hook spending
	// 10:00:00 launch research-1 on a1
}
