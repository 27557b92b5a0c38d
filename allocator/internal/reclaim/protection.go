package reclaim

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// protected reports whether a candidate is protected at or below a level of the tree.
func (pr *Planner) protected(c *candidate, level *roletree.Node) bool {
	if pr.ProtectedTasks.Len() == 0 {
		return false
	}
	for _, t := range c.tasks() {
		if !t.Protected {
			continue
		}
		pr.findProtection()
		for n := t.Client.Later.Quota; n.Depth >= level.Depth; n = n.Parent {
			if pr.protection[t].At(n) {
				return true
			}
		}
	}
	return false
}

// findProtection counts protected tasks against the guarantees above them, oldest
// first, and a group's all at once.
func (pr *Planner) findProtection() {
	if pr.protection != nil {
		return
	}
	pr.protection = map[*cluster.Task]roletree.Coverage{}
	tasks := cluster.Collect(&pr.ProtectedTasks)
	slices.SortStableFunc(tasks, func(x, y *cluster.Task) int { return cmp.Compare(x.Started, y.Started) })
	consumed := map[*roletree.Node]vec.V{}
	for _, t := range tasks {
		if _, done := pr.protection[t]; done {
			continue
		}
		mates := []*cluster.Task{t}
		if !t.Elastic() {
			mates = slices.DeleteFunc(t.WithGroup(), func(mate *cluster.Task) bool { return !mate.Protected })
		}
		var sum vec.V
		for _, mate := range mates {
			sum.Add(mate.Bundle.Scalars, 1)
		}
		var levels roletree.Coverage
		for n := t.Client.Later.Quota.Lowest(); !n.IsRoot(); n = n.Parent {
			after := slices.Clone(consumed[n])
			after.Add(sum, 1)
			if n.Shields(sum, after) {
				consumed[n], levels = after, levels.With(n)
			}
		}
		for _, mate := range mates {
			pr.protection[mate] = levels
		}
	}
}
