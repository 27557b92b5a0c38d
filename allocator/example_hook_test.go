package allocator_test

import (
	"fmt"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// disruptionBudget is how many tasks of a framework may be on their way out at once.
type disruptionBudget map[allocator.FrameworkID]int

func (b disruptionBudget) Price(e allocator.Eviction) (cost float64, ok bool) {
	most, limited := b[e.Task.Framework]
	return e.Cost, !limited || e.UnderNotice < most
}

// Prod may take back both of the cache's tasks, but only one at a time.
func ExampleReclaimHook() {
	a, err := allocator.New(allocator.Config{
		Reclaim: allocator.ReclaimConfig{Enabled: true},
		Hooks:   []allocator.Hook{{Name: "disruption", Reclaim: disruptionBudget{"cache": 1}}},
	})
	exitOn(err)
	exitOn(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:2")}))
	_, err = a.SetRoles(allocator.RoleUpdate{Roles: []roles.Config{{Path: "prod", Guarantee: resources.MustParseQuantities("cpus:2")}}})
	exitOn(err)
	askFor(a, "cache", 2, "cpus:1")
	acceptEverything(a, nineOClock)

	askFor(a, "prod", 2, "cpus:1")
	acceptEverything(a, nineOClock.Add(time.Minute))
	exitOn(a.Release("cache-2"))
	acceptEverything(a, nineOClock.Add(time.Minute+5*time.Second))
	// Output:
	// 09:00:00 launch cache-1 on a1
	// 09:00:00 launch cache-2 on a1
	// 09:01:00 notice to cache-2
	// 09:01:05 notice to cache-1
	// 09:01:05 launch prod-3 on a1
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
