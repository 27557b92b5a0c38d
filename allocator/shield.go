package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// shielded reports whether a victim is protected at or below a level of the tree.
func (a *Allocator) shielded(v *victim, level *roletree.Node) bool {
	for t := range v.live() {
		if !t.protected {
			continue
		}
		if !a.planning.shielded {
			a.raiseShields()
		}
		for n := t.client.Later.Quota; n.Depth >= level.Depth; n = n.Parent {
			if t.shield.At(n) {
				return true
			}
		}
	}
	return false
}

// raiseShields counts protected tasks against the guarantees above them, oldest
// first, and a group's all at once.
func (a *Allocator) raiseShields() {
	a.planning.shielded = true
	tasks := collect(&a.protected)
	slices.SortStableFunc(tasks, func(x, y *task) int { return cmp.Compare(x.started, y.started) })
	consumed, done := map[*roletree.Node]vec.V{}, map[*group]bool{}
	for _, t := range tasks {
		if done[t.group] {
			continue
		}
		done[t.group] = t.group != nil
		mates := slices.DeleteFunc(t.withGroup(), func(mate *task) bool { return !mate.protected })
		sum := newVictim(t.client, mates, nil).sum
		var shield roletree.Coverage
		for n := t.client.Later.Quota.Lowest(); !n.IsRoot(); n = n.Parent {
			after := slices.Clone(consumed[n])
			if after.Add(sum.Scalars, 1); n.Shields(sum.Scalars, after) {
				consumed[n], shield = after, shield.With(n)
			}
		}
		for _, mate := range mates {
			mate.shield = shield
		}
	}
}
