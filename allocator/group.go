package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
)

// killBrokenGroups kills the members of broken groups that no notice has given time.
func (a *Allocator) killBrokenGroups() {
	if a.state.BrokenGroups.Len() == 0 {
		return
	}
	groups := cluster.Collect(&a.state.BrokenGroups)
	slices.SortFunc(groups, func(x, y *cluster.Group) int { return cmp.Compare(x.Tasks.First().Seq, y.Tasks.First().Seq) })
	for _, g := range groups {
		a.state.BrokenGroups.Remove(&g.Link)
		for _, t := range cluster.Collect(&g.Tasks) {
			if !t.Leaving {
				a.kill(t, CauseGangBroken)
			}
		}
	}
}

// lose ends tasks that are no longer there, and kills the rest of their groups.
func (a *Allocator) lose(tasks []*cluster.Task, cause Cause) {
	var groups []*cluster.Group
	for _, t := range tasks {
		a.emit(&Lost{Task: TaskID(t.ID), Framework: FrameworkID(t.FrameworkID()), Agent: t.Agent.ID})
		a.counters.TasksLost++
		if g := t.Group; g != nil && (len(groups) == 0 || groups[len(groups)-1] != g) {
			groups = append(groups, g)
		}
		a.releaseFor(t, OutcomeLost, cause)
	}
	for _, g := range groups {
		for _, t := range cluster.Collect(&g.Tasks) {
			if g.Broken {
				a.kill(t, cause)
			}
		}
	}
}

// stopShortGangs stops the gangs whose other members no agent has reported in time.
func (a *Allocator) stopShortGangs() {
	for j := range a.state.Timers.Regrouping.Due(a.state.Now) {
		a.state.TouchJob(j)
		if !j.LacksMembers() {
			continue
		}
		for _, r := range j.Members {
			for t := range r.Tasks.All() {
				a.stopWithGroup(t)
			}
		}
	}
}

func (a *Allocator) stopWithGroup(t *cluster.Task) {
	if t.Binding != nil {
		return
	}
	if t.Group == nil {
		// Its report named no group, but its gang must not be offered until it has gone.
		a.state.JoinGroup(t, a.state.NewGroup(t.Client))
		t.FileMove()
	}
	a.state.BreakGroup(t.Group)
}
