package roles

import (
	"slices"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Totals are the amounts of a role and its descendants, over all agents.
type Totals struct {
	_ [0]func()

	// Offered and Used are what they hold, reserved and revocable included.
	Offered, Used resources.Quantities
	// Reserved is reserved to them, held or not, and is not revocable.
	Reserved resources.Quantities
	// Consumed is Reserved, plus what they use that is neither reserved nor revocable.
	Consumed resources.Quantities
	// OfferedOrConsumed is what Consumed would be if every offer were accepted.
	// It is what [Tree.Room] counts against quota.
	OfferedOrConsumed resources.Quantities
}

// Totals returns the totals of a role's subtree, or for "" those of all roles.
// They are running sums, so the cost does not grow with the roles or agents.
// A role that is not in the tree has none.
func (t *Tree) Totals(role Path) Totals {
	n := t.engine().Find(role)
	if role == "" {
		n = t.engine().Root()
	}
	if n == nil {
		return Totals{}
	}
	var s sums
	if held := t.sums[n]; held != nil {
		s = *held
	}
	counted := slices.Clone(n.Reserved)
	counted.Add(n.Held, 1)
	consumed := slices.Clone(counted)
	consumed.Add(s.pending, -1)
	return Totals{
		Offered:           t.quantities(s.offered),
		Used:              t.quantities(s.used),
		Reserved:          t.quantities(n.Reserved),
		Consumed:          t.quantities(consumed),
		OfferedOrConsumed: t.quantities(counted),
	}
}

// HeldOn returns what is offered to or used by a role's subtree, or for "" all
// roles, on one agent. It visits only the roles that hold something there.
func (t *Tree) HeldOn(role Path, id resources.AgentID) resources.Quantities {
	var sum vec.V
	if a := t.agents[id]; a != nil {
		for owner, h := range a.holders {
			if role.Contains(owner) {
				sum = t.plus(sum, h)
			}
		}
	}
	return t.quantities(sum)
}

// HeldByAgent returns [Tree.HeldOn] for each agent where that is not empty, in a
// new map. It looks at each role that holds something, and adds up the subtree's.
func (t *Tree) HeldByAgent(role Path) map[resources.AgentID]resources.Quantities {
	vectors := map[resources.AgentID]vec.V{}
	for owner, holdings := range t.holdings {
		if role.Contains(owner) {
			for id, h := range holdings {
				vectors[id] = t.plus(vectors[id], h)
			}
		}
	}
	held := make(map[resources.AgentID]resources.Quantities, len(vectors))
	for id, v := range vectors {
		held[id] = t.quantities(v)
	}
	return held
}

func (t *Tree) plus(sum vec.V, h *holding) vec.V {
	sum.Add(t.vector(h.offered), 1)
	sum.Add(t.vector(h.used), 1)
	return sum
}

// Room returns how much more may be offered to a role, of what is neither
// reserved nor revocable: what is free, within the limits of the role and its
// ancestors, and leaving what is held back for others' guarantees. If the
// guarantees exceed what is free, each role may still take its own. The role
// need not be in the tree.
func (t *Tree) Room(role Path) (resources.Quantities, error) {
	if err := role.Validate(); err != nil {
		return resources.Quantities{}, err
	}
	quota := t.engine()
	n := quota.Acquire(role)
	defer quota.Release(n)
	room := make(vec.V, len(t.total))
	for i := range room {
		allowed, _ := quota.Room(n.Own, i, 0)
		room[i] = min(allowed, quota.Spare(i))
	}
	return t.quantities(room), nil
}
