package reclaim

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// shielded reports whether a victim is protected at or below a level of the tree.
func (pr *Planner) shielded(v *cluster.Victim, level *roletree.Node) bool {
	for t := range v.Live() {
		if !t.Protected {
			continue
		}
		if !pr.Planning.shielded {
			pr.raiseShields()
		}
		for n := t.Client.Later.Quota; n.Depth >= level.Depth; n = n.Parent {
			if t.ProtectedAt.At(n) {
				return true
			}
		}
	}
	return false
}

// raiseShields counts protected tasks against the guarantees above them, oldest
// first, and a group's all at once.
func (pr *Planner) raiseShields() {
	pr.Planning.shielded = true
	tasks := cluster.Collect(&pr.ProtectedTasks)
	slices.SortStableFunc(tasks, func(x, y *cluster.Task) int { return cmp.Compare(x.Started, y.Started) })
	consumed, done := map[*roletree.Node]vec.V{}, map[*cluster.Group]bool{}
	for _, t := range tasks {
		if done[t.Group] {
			continue
		}
		done[t.Group] = t.Group != nil
		mates := slices.DeleteFunc(t.WithGroup(), func(mate *cluster.Task) bool { return !mate.Protected })
		sum := cluster.NewVictim(t.Client, mates, nil).Sum
		var shield roletree.Coverage
		for n := t.Client.Later.Quota.Lowest(); !n.IsRoot(); n = n.Parent {
			after := slices.Clone(consumed[n])
			if after.Add(sum.Scalars, 1); n.Shields(sum.Scalars, after) {
				consumed[n], shield = after, shield.With(n)
			}
		}
		for _, mate := range mates {
			mate.ProtectedAt = shield
		}
	}
}
