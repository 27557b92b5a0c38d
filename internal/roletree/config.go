package roletree

import (
	"fmt"
	"iter"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Config is the weight and quota of one role, as roles.Config describes them.
type Config struct {
	Path            resources.Role
	Weight          float64
	Guarantee, Keep resources.Quantities
	Limit           resources.Limits
	LendAlways      bool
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
	promised := map[resources.Role]resources.Quantities{}
	for _, c := range configs {
		if err := c.check(); err != nil {
			return nil, guaranteed, fmt.Errorf("role %.64q: %w", c.Path, err)
		}
		if _, twice := guarantees[c.Path]; twice {
			return nil, guaranteed, fmt.Errorf("%w: role %q is configured twice", resources.ErrInvalid, c.Path)
		}
		guarantees[c.Path] = c.Guarantee
		parent := c.Path.Parent()
		if promised[parent], err = promised[parent].Add(c.Guarantee); err != nil {
			return nil, guaranteed, fmt.Errorf("role %q: adding up guarantees: %w", c.Path, err)
		}
		names = appendNames(appendNames(names, c.Guarantee.All()), c.Limit.All())
	}
	for _, c := range configs {
		if parent := c.Path.Parent(); parent != "" && !guarantees[parent].Contains(promised[parent]) {
			return nil, guaranteed, fmt.Errorf("%w: the children of role %q are guaranteed %q, more than its own guarantee of %q",
				resources.ErrInvalid, parent, promised[parent], guarantees[parent])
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
	if c.Path == "*" && (!c.Guarantee.IsEmpty() || !c.Limit.IsEmpty()) {
		return fmt.Errorf("%w: the default role can have no quota", resources.ErrInvalid)
	}
	if !c.Guarantee.Contains(c.Keep) {
		return fmt.Errorf("%w: it keeps %q, more than its guarantee of %q", resources.ErrInvalid, c.Keep, c.Guarantee)
	}
	for name, amount := range c.Guarantee.All() {
		if limit, ok := c.Limit.Get(name); ok && amount > limit {
			return fmt.Errorf("%w: its guarantee of %s:%v is above its limit of %v", resources.ErrInvalid, name, amount, limit)
		}
	}
	return CheckWeight(c.Weight)
}

// Configure replaces the configuration by one that has passed [Check], whose
// names have been admitted. The tree keeps the slice.
func (t *Tree) Configure(names *vec.Names, configs []Config) {
	var old []*Node
	t.limited = false
	t.root.promised, t.root.inner, t.root.innerAtRest = nil, nil, nil
	for _, n := range t.nodes {
		if n.Config != nil {
			old = append(old, n)
		}
		n.Config, n.guarantee, n.keep, n.limit, n.promised = nil, nil, nil, nil, nil
		n.idle, n.inner, n.Own.idle, n.Own.guarantee = nil, nil, nil, nil
		n.idleAtRest, n.innerAtRest, n.Own.idleAtRest = nil, nil, nil
	}
	for i := range configs {
		c := &configs[i]
		n := t.Acquire(c.Path)
		n.Config, n.limit = c, NewLimit(names, c.Limit)
		n.guarantee, n.keep = vec.From(names, c.Guarantee.All()), vec.From(names, c.Keep.All())
		n.Parent.promised.Add(n.guarantee, 1)
		t.limited = t.limited || len(n.limit) > 0
	}
	for _, n := range old {
		t.Release(n)
	}
	for _, c := range configs {
		role := t.nodes[c.Path]
		role.Own.guarantee.Set(role.guarantee)
		role.Own.guarantee.Add(role.promised, -1)
		for n := role.Own; n != t.root; n = n.Parent {
			t.resettle(n)
		}
	}
}
