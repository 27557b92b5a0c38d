package allocator

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/resources"
)

// onlyAddsDevices reports whether all that is placed or planned on an agent keeps
// its devices under a new total, and needs no others.
func onlyAddsDevices(ag *cluster.Agent, total *ledger.Bundle) bool {
	old := ag.Total.Devices
	for backed := range total.Devices.ByResource() {
		if had := len(old.Of(backed[0].Resource)); had == 0 || had < len(backed) && ag.Overcommitted() {
			return false
		}
	}
	return total.Devices.Contains(old)
}

// runsAsReported reports whether a task has the resources of a report that has
// been checked, and any devices that it names.
func (a *Allocator) runsAsReported(t *cluster.Task, reported *Task) bool {
	named, _ := a.taskDevices(reported.Devices, reported.Resources)
	return t.Bundle.Resources.Equal(reported.Resources) && t.Bundle.Devices.Contains(named)
}

// reportedBundle returns the bundle of a task in a report that has been checked.
// Where it names no devices, it keeps those that it had, if they are enough.
func (a *Allocator) reportedBundle(t *cluster.Task, reported *Task) *ledger.Bundle {
	b := a.state.Ledger.Bundle(reported.Resources)
	parts, _ := a.taskDevices(reported.Devices, reported.Resources)
	if t.Bundle != nil {
		for kept := range keptDevices(t, reported.Resources).ByResource() {
			if len(parts.Of(kept[0].Resource)) == 0 {
				parts.Add(kept)
			}
		}
	}
	return b.WithDevices(parts)
}

// keptDevices returns the parts that a task keeps when its resources change: none
// of a scalar that grows. It gives up devices that have failed before the others.
func keptDevices(t *cluster.Task, next resources.Resources) (kept device.Parts) {
	for had := range t.Bundle.Devices.ByResource() {
		if amount := int64(scalarOf(next, had[0].Resource)); amount <= had.Sum() {
			kept = had.AppendFewest(kept, amount, t.Agent.Total.Devices)
		}
	}
	return kept
}

// checkShrunk refuses to leave a task an amount that cannot go on its agent's devices.
func checkShrunk(t *cluster.Task, rest resources.Resources) error {
	for backed := range t.Agent.Total.Devices.ByResource() {
		name := backed[0].Name
		amount := int64(scalarOf(rest, name.Resource))
		if err := checkPlaceable(name.Resource, amount); err != nil && amount != t.Bundle.Scalars.At(name.Index) {
			return err
		}
	}
	return nil
}

// seatTasks gives devices to the tasks of an agent that use a backed scalar and have
// none: they were reported without, or are older than the devices. If there are
// any, the agent has no offers and claims count on none of them. One that needs
// more devices than exist goes without, and overcommits the agent by its scalar.
func (a *Allocator) seatTasks(ag *cluster.Agent) {
	for backed := range ag.Total.Devices.ByResource() {
		var unseated []*cluster.Task
		var amounts []int64
		var used device.Parts
		for t := range ag.Tasks.All() {
			parts, amount := t.Bundle.Devices.Of(backed[0].Resource), t.Bundle.Scalars.At(backed[0].Index)
			used.Add(parts)
			if len(parts) == 0 && amount > 0 && amount <= backed.Sum() {
				unseated, amounts = append(unseated, t), append(amounts, amount)
			}
		}
		for i, given := range device.Impose(backed, used, amounts) {
			t := unseated[i]
			given.Add(t.Bundle.Devices)
			a.state.Ledger.Discharge(&ag.Agent, &t.Client.Account, t.Bundle)
			t.Bundle = t.Bundle.WithDevices(given)
			a.state.Ledger.Impose(&ag.Agent, &t.Client.Account, t.Bundle)
		}
	}
}
