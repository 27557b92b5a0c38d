package allocatortest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

// auditChanges audits the agents on which a task has come or gone.
func (c *Cluster) auditChanges() {
	c.audit(slices.Sorted(maps.Keys(c.unaudited)))
	clear(c.unaudited)
}

func (c *Cluster) audit(ids []resources.AgentID) {
	c.t.Helper()
	for _, id := range ids {
		if err := c.checkAgent(c.agent(id)); err != nil {
			c.failf("the books are wrong: agent %q: %v", id, err)
		}
	}
}

// checkAgent compares the allocator's view of an agent with what its events said.
func (c *Cluster) checkAgent(ag *agent) error {
	if ag.forgotten != nil {
		return nil
	}
	view, _ := c.allocator.Agent(ag.id) // One that has been removed has nothing.
	for _, t := range ag.tasks {
		if _, found := slices.BinarySearch(view.Tasks, t.info.ID); !found {
			return fmt.Errorf("task %q is gone, and had no Ended", t.info.ID)
		}
	}
	var tasks []allocator.TaskInfo
	for _, id := range view.Tasks {
		info, err := c.allocator.Task(id)
		if err != nil {
			return err
		}
		tasks = append(tasks, info)
		switch t := c.booked[id]; {
		case info.State == allocator.TaskStarting:
		case t == nil || t.agent != ag:
			return fmt.Errorf("task %q is there, and had no Launch", id)
		case !t.launch.Resources.Contains(info.Resources):
			return fmt.Errorf("task %q has %v, and was launched with %v", id, info.Resources, t.launch.Resources)
		}
	}
	if view.Overcommitted {
		return nil
	}
	if err := checkResources(view, tasks); err != nil {
		return err
	}
	return checkDevices(view.Agent, tasks)
}

// checkResources takes the tasks and the offers out of what an agent has, which
// must leave what the allocator calls free.
func checkResources(view allocator.AgentInfo, tasks []allocator.TaskInfo) error {
	left := view.Agent.Resources.Filter(unshared)
	for _, t := range tasks {
		rest, err := left.Sub(t.Resources.Filter(unshared))
		if err != nil {
			return fmt.Errorf("task %q has %v, and only %v was left", t.ID, t.Resources, left)
		}
		left = rest
	}
	free, err := left.Sub(view.Offered.Filter(unshared))
	if err != nil {
		return fmt.Errorf("%v is on offer, and the tasks leave only %v", view.Offered, left)
	}
	// An accept that waits for a hook also holds the reservations that it makes.
	waiting := slices.ContainsFunc(tasks, func(t allocator.TaskInfo) bool { return t.State == allocator.TaskStarting })
	if said := view.Free.Filter(unshared); !free.Contains(said) || !waiting && !free.Equal(said) {
		return fmt.Errorf("%v is said to be free, and the tasks and offers leave %v", said, free)
	}
	return nil
}

func unshared(item resources.Item) bool { return !item.Shared() }

// checkDevices makes sure that each task's devices add up to its scalars, and
// that no device is given out more than once.
func checkDevices(ag allocator.Agent, tasks []allocator.TaskInfo) error {
	type key struct{ resource, id string }
	free := map[key]resources.Amount{}
	for _, d := range ag.Devices {
		free[key{d.Resource, d.ID}] = resources.Unit
	}
	for _, t := range tasks {
		onDevices := map[string]resources.Amount{}
		for _, d := range t.Devices {
			left := free[key{d.Resource, d.ID}]
			if d.Amount > left {
				return fmt.Errorf("task %q has %v of device %q of %s, and only %v was left", t.ID, d.Amount, d.ID, d.Resource, left)
			}
			free[key{d.Resource, d.ID}] = left - d.Amount
			onDevices[d.Resource] += d.Amount
		}
		scalars := t.Resources.Quantities()
		for _, d := range ag.Devices {
			if got, want := onDevices[d.Resource], scalars.Get(d.Resource); got != want {
				return fmt.Errorf("task %q has %s:%v, and %v of it on devices", t.ID, d.Resource, want, got)
			}
		}
	}
	return nil
}
