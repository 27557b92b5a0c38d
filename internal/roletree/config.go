package roletree

import (
	"fmt"
	"iter"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Config is the weight and quota of one role, as roles.Config describes them.
type Config struct {
	Path              resources.Role
	Weight            float64
	Guarantee, Keep   resources.Quantities
	Limit, ChildLimit resources.Limits
	LendAlways        bool
}

// The range of weights, within which weighted shares neither vanish nor overflow.
const (
	MinWeight = 1e-6
	MaxWeight = 1e9
)

// CheckWeight refuses a weight that is out of range. Zero stands for 1.
func CheckWeight(w float64) error {
	if w != 0 && !(w >= MinWeight && w <= MaxWeight) {
		return fmt.Errorf("%w: weight %v is not between %v and %v", resources.ErrInvalid, w, MinWeight, MaxWeight)
	}
	return nil
}

// Weight returns the weight of a role, which is 1 unless it is configured.
func (t *Tree) Weight(path resources.Role) float64 {
	if n := t.nodes[path]; n != nil && n.Config != nil && n.Config.Weight != 0 {
		return n.Config.Weight
	}
	return 1
}

// Check validates a whole configuration. It returns the resource names in it,
// and the sum of the top-level guarantees.
func Check(configs []Config) (names []string, guaranteed resources.Quantities, err error) {
	guarantees := make(map[resources.Role]resources.Quantities, len(configs))
	childLimits := map[resources.Role]resources.Limits{}
	promised := map[resources.Role]resources.Quantities{}
	for _, c := range configs {
		if err := c.check(); err != nil {
			return nil, guaranteed, fmt.Errorf("role %.64q: %w", c.Path, err)
		}
		if _, twice := guarantees[c.Path]; twice {
			return nil, guaranteed, fmt.Errorf("%w: role %q is configured twice", resources.ErrInvalid, c.Path)
		}
		guarantees[c.Path], childLimits[c.Path] = c.Guarantee, c.ChildLimit
		parent := c.Path.Parent()
		if promised[parent], err = promised[parent].Add(c.Guarantee); err != nil {
			return nil, guaranteed, fmt.Errorf("role %q: adding up guarantees: %w", c.Path, err)
		}
		names = appendNames(appendNames(names, c.Guarantee.All()), c.Limit.All())
		names = appendNames(names, c.ChildLimit.All())
	}
	for _, c := range configs {
		if parent := c.Path.Parent(); parent != "" && !guarantees[parent].Contains(promised[parent]) {
			return nil, guaranteed, fmt.Errorf("%w: the children of role %q are guaranteed %q, more than its own guarantee of %q",
				resources.ErrInvalid, parent, promised[parent], guarantees[parent])
		}
		if name, over := above(c.Guarantee, childLimits[c.Path.Parent()]); over && c.Limit.IsEmpty() {
			return nil, guaranteed, fmt.Errorf("%w: role %q is guaranteed more %s than the ChildLimit of role %q allows; give it a limit of its own",
				resources.ErrInvalid, c.Path, name, c.Path.Parent())
		}
	}
	for name, amount := range promised[""].All() {
		if amount > vec.MaxTotal {
			return nil, guaranteed, fmt.Errorf("%w: the guarantees of %s add up to too much", resources.ErrLimit, name)
		}
	}
	return names, promised[""], nil
}

func appendNames(names []string, amounts iter.Seq2[string, resources.Amount]) []string {
	for name := range amounts {
		names = append(names, name)
	}
	return names
}

func (c Config) check() error {
	if err := c.Path.Validate(); err != nil {
		return err
	}
	if c.Path == "*" && (!c.Guarantee.IsEmpty() || !c.Limit.IsEmpty() || !c.ChildLimit.IsEmpty()) {
		return fmt.Errorf("%w: the default role can have no quota", resources.ErrInvalid)
	}
	if !c.Guarantee.Contains(c.Keep) {
		return fmt.Errorf("%w: it keeps %q, more than its guarantee of %q", resources.ErrInvalid, c.Keep, c.Guarantee)
	}
	if name, over := above(c.Guarantee, c.Limit); over {
		limit, _ := c.Limit.Get(name)
		return fmt.Errorf("%w: its guarantee of %s:%v is above its limit of %v", resources.ErrInvalid, name, c.Guarantee.Get(name), limit)
	}
	return CheckWeight(c.Weight)
}

// above returns a resource of which more is guaranteed than some limits allow.
func above(guarantee resources.Quantities, limits resources.Limits) (name string, over bool) {
	for name, amount := range guarantee.All() {
		if limit, ok := limits.Get(name); ok && amount > limit {
			return name, true
		}
	}
	return "", false
}

// Limits returns the limits on a role: its own, or else its parent's for children.
func (n *Node) Limits() resources.Limits {
	if n.Config != nil && !n.Config.Limit.IsEmpty() {
		return n.Config.Limit
	}
	if c := n.Parent.Config; c != nil {
		return c.ChildLimit
	}
	return resources.Limits{}
}

// Configure replaces the configuration by one that has passed [Check], whose
// names have been admitted. The tree keeps the slice.
func (t *Tree) Configure(names *vec.Names, configs []Config) {
	var old []*Node
	t.limited, t.partial, t.root.unused = false, false, nil
	t.root.promised, t.root.inner, t.root.innerAtRest = nil, nil, nil
	for _, n := range t.nodes {
		if n.Config != nil {
			old = append(old, n)
		}
		n.Config, n.guarantee, n.keep, n.limit, n.promised = nil, nil, nil, nil, nil
		n.childLimit = nil
		n.idle, n.inner, n.Own.idle, n.Own.guarantee = nil, nil, nil, nil
		n.short, n.unused = nil, nil
		n.idleAtRest, n.innerAtRest, n.Own.idleAtRest = nil, nil, nil
	}
	for i := range configs {
		c := &configs[i]
		n := t.Acquire(c.Path)
		n.Config, n.childLimit = c, NewLimit(names, c.ChildLimit)
		n.guarantee, n.keep = vec.From(names, c.Guarantee.All()), vec.From(names, c.Keep.All())
		n.Parent.promised.Add(n.guarantee, 1)
		t.limited = t.limited || !c.Limit.IsEmpty() || !c.ChildLimit.IsEmpty()
	}
	for _, n := range old {
		t.Release(n)
	}
	for _, n := range t.nodes {
		n.limit = NewLimit(names, n.Limits())
	}
	for _, c := range configs {
		role := t.nodes[c.Path]
		role.Own.guarantee.Set(role.guarantee)
		role.Own.guarantee.Add(role.promised, -1)
		t.partial = t.partial || leavesOut(role.guarantee, role.Parent.promised) || leavesOut(role.guarantee, role.Parent.guarantee) || leavesOut(role.Own.guarantee, role.promised)
	}
	for _, c := range configs {
		for n := t.nodes[c.Path].Own; n != t.root; n = n.Parent {
			t.resettle(n)
		}
	}
}

// leavesOut reports whether a guarantee names some resources, but not all that another does.
func leavesOut(guarantee, other vec.V) bool {
	for i, amount := range other {
		if amount > 0 && guarantee.At(i) == 0 {
			return !guarantee.IsZero()
		}
	}
	return false
}
