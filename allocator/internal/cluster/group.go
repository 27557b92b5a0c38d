package cluster

import "github.com/tender/tender/allocator/internal/list"

// A Group is tasks of one client that stop together.
type Group struct {
	Name  string
	Tasks GroupTasks
	// Broken says that a member failed, or was evicted, killed or lost, so the rest must go.
	// Abandoned says that they are not to be replaced.
	Broken, Abandoned bool
	Link              list.Link[Group]
}

// GroupNamed returns a client's group of that name, making it if there is none.
func (c *Client) GroupNamed(name string) *Group {
	g := c.groups[name]
	if g == nil {
		if g = (&Group{Name: name}); c.groups == nil {
			c.groups = map[string]*Group{}
		}
		c.groups[name] = g
	}
	return g
}

// NewGroup makes a group with a name that the client has not used.
func (st *State) NewGroup(c *Client) *Group {
	for {
		if name := (Serial{st.Epoch, st.NextSeq()}).Format("g"); c.groups[name] == nil {
			return c.GroupNamed(name)
		}
	}
}

// JoinGroup adds a task to a group, and so to its fate.
func (st *State) JoinGroup(t *Task, g *Group) {
	t.Group = g
	g.Tasks.Push(&t.inGroup, t)
	if g.Broken {
		st.doom(t, 1)
		st.BrokenGroups.Keep(&g.Link, g, true)
	}
}

// LeaveGroup takes a task that has ended out of its group, which breaks unless the task finished.
func (st *State) LeaveGroup(t *Task, outcome Outcome) {
	g := t.Group
	if g == nil {
		return
	}
	if outcome != Finished && (outcome != Rejected || t.Elastic()) {
		st.Lose(t)
	}
	if g.Broken {
		st.doom(t, -1)
	}
	if g.Tasks.Remove(&t.inGroup); g.Tasks.Len() == 0 {
		delete(t.Client.groups, g.Name)
		st.BrokenGroups.Remove(&g.Link)
	}
}

// BreakGroup marks a group, which may be nil, as having to stop.
func (st *State) BreakGroup(g *Group) {
	if g == nil || g.Broken {
		return
	}
	g.Broken = true
	st.BrokenGroups.Push(&g.Link, g)
	for t := range g.Tasks.All() {
		st.doom(t, 1)
	}
}

// doom keeps a gang from being offered in part while its old tasks are stopping.
func (st *State) doom(t *Task, delta int) {
	t.countAvailable()
	if r := t.Request; r != nil {
		r.Doomed += delta
		if r.Job != nil {
			r.Job.Doomed += delta
			st.TouchJob(r.Job)
		}
	}
}

// Doomed reports whether the task must stop because its group is broken.
func (t *Task) Doomed() bool { return t.Group != nil && t.Group.Broken }

// WithGroup returns the tasks that stop if this one does, itself included.
func (t *Task) WithGroup() []*Task {
	if t.Group == nil {
		return []*Task{t}
	}
	return Collect(&t.Group.Tasks)
}
