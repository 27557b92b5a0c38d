package allocatortest

import (
	"slices"

	"github.com/tender/tender/allocator"
)

// carryOutEvents does a master's part for each queued event, and counts them.
func (c *Cluster) carryOutEvents() (n int) {
	for event := range c.allocator.Events() {
		n++
		c.logf("%v", event)
		c.carryOut(event)
		c.forward(event)
		if c.config.Master != nil && c.wanted(event) {
			c.must("Config.Master", c.config.Master(c.allocator, event))
		}
	}
	return n
}

// wanted reports whether the test's own settings would have made an event.
func (c *Cluster) wanted(event allocator.Event) bool {
	_, isEnded := event.(*allocator.Ended)
	return !isEnded || c.config.Allocator.EndedEvents
}

func (c *Cluster) carryOut(event allocator.Event) {
	switch e := event.(type) {
	case *allocator.Launch:
		c.tell(c.book(e), c.start)
	case *allocator.Notice:
		for _, victim := range e.Victims {
			if t := c.booked[victim.Task]; t != nil { // or it still waits for a hook
				c.tell(t, c.warn)
			}
		}
	case *allocator.Kill:
		c.tell(c.bookedTask(e.Task, e), c.kill)
	case *allocator.Ended:
		t := c.bookedTask(e.Task.ID, e)
		// A test that releases a task, or removes its agent, says that it is over.
		c.stop(t, e.Outcome)
		c.unbook(t)
	case *allocator.HookPanic:
		c.failf("hook %q panicked: %s", e.Hook, e.Message)
	}
}

func (c *Cluster) book(e *allocator.Launch) *task {
	if c.booked[e.Task] != nil {
		c.failf("the books are wrong: task %q is launched again, and has not ended", e.Task)
	}
	t := &task{agent: c.agent(e.Agent), launch: e}
	t.info = allocator.TaskInfo{ID: e.Task, Framework: e.Framework, Role: e.Role, Agent: e.Agent, Resources: e.Resources, Request: e.Request}
	c.refresh(t)
	c.booked[e.Task] = t
	t.agent.tasks = append(t.agent.tasks, t)
	c.unaudited[e.Agent] = true
	return t
}

// refresh notes what the allocator knows of a task, for its agent to report.
func (c *Cluster) refresh(t *task) {
	if info, err := c.allocator.Task(t.info.ID); err == nil {
		t.info = info
	}
}

func (c *Cluster) bookedTask(id allocator.TaskID, in allocator.Event) *task {
	t := c.booked[id]
	if t == nil {
		c.failf("the books are wrong: task %q was never launched, or has ended: %v", id, in)
	}
	return t
}

func (c *Cluster) isBooked(t *task) bool { return c.booked[t.info.ID] == t }

func (c *Cluster) unbook(t *task) {
	delete(c.booked, t.info.ID)
	t.agent.tasks = slices.DeleteFunc(t.agent.tasks, func(other *task) bool { return other == t })
	c.unaudited[t.agent.id] = true
}
