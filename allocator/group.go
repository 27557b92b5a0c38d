package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/list"
)

// A group is tasks of one client that stop together.
type group struct {
	name  string
	tasks list.List[task]
	// broken says that a member was evicted, killed or lost, so the rest must go.
	broken bool
	link   list.Link[group]
}

// group returns a client's group of that name, making it if there is none.
func (c *client) group(name string) *group {
	g := c.groups[name]
	if g == nil {
		if g = (&group{name: name}); c.groups == nil {
			c.groups = map[string]*group{}
		}
		c.groups[name] = g
	}
	return g
}

func (a *Allocator) newGroup(c *client) *group {
	for {
		if name := (serial{a.epoch, a.nextSeq()}).format("g"); c.groups[name] == nil {
			return c.group(name)
		}
	}
}

func (a *Allocator) joinGroup(t *task, g *group) {
	t.group = g
	g.tasks.Push(&t.inGroup, t)
	if g.broken {
		a.doom(t, 1)
		a.broken.Keep(&g.link, g, true)
	}
}

func (a *Allocator) leaveGroup(t *task, outcome Outcome) {
	g := t.group
	if g == nil {
		return
	}
	if outcome == Evicted || outcome == lost {
		a.breakGroup(g)
	}
	if g.broken {
		a.doom(t, -1)
	}
	if g.tasks.Remove(&t.inGroup); g.tasks.Len() == 0 {
		delete(t.client.groups, g.name)
		a.broken.Remove(&g.link)
	}
}

func (a *Allocator) breakGroup(g *group) {
	if g == nil || g.broken {
		return
	}
	g.broken = true
	a.broken.Push(&g.link, g)
	for t := range g.tasks.All() {
		a.doom(t, 1)
	}
}

// doom keeps a gang from being offered in part while its old tasks are stopping.
func (a *Allocator) doom(t *task, delta int) {
	if r := t.request; r != nil {
		r.doomed += delta
		if r.job != nil {
			r.job.doomed += delta
			a.touchJob(r.job)
		}
	}
}

func (t *task) doomed() bool { return t.group != nil && t.group.broken }

// withGroup returns the tasks that stop if this one does, itself included.
func (t *task) withGroup() []*task {
	if t.group == nil {
		return []*task{t}
	}
	return collect(&t.group.tasks)
}

// killStrays kills the members of broken groups that no notice has given time.
func (a *Allocator) killStrays() {
	if a.broken.Len() == 0 {
		return
	}
	groups := collect(&a.broken)
	slices.SortFunc(groups, func(x, y *group) int { return cmp.Compare(x.tasks.First().seq, y.tasks.First().seq) })
	for _, g := range groups {
		a.broken.Remove(&g.link)
		for t := range g.tasks.All() {
			if !t.leaving {
				a.kill(t, CauseGangBroken)
			}
		}
	}
}

// lose ends tasks that are no longer there, and kills the rest of their groups.
func (a *Allocator) lose(tasks []*task, cause Cause) {
	var groups []*group
	for _, t := range tasks {
		a.emit(&Lost{Task: t.id, Framework: t.frameworkID(), Agent: t.agent.ID})
		a.counters.TasksLost++
		if g := t.group; g != nil && (len(groups) == 0 || groups[len(groups)-1] != g) {
			groups = append(groups, g)
		}
		a.release(t, lost)
	}
	for _, g := range groups {
		for t := range g.tasks.All() {
			a.kill(t, cause)
		}
	}
}
