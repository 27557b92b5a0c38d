package roles

import (
	"fmt"

	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Options are the settings of a tree. The zero value works.
type Options struct {
	_ [0]func()

	// Lend lets others use a guarantee that its role does not, apart from
	// [Config.Keep]. A role with a subscriber in its subtree lends only if it
	// sets [Config.LendAlways].
	Lend bool
}

// Tree holds roles, and the agents whose resources they share. The zero value is
// an empty tree with the zero [Options]. It must not be copied, and is not safe
// for concurrent use, even by readers alone.
type Tree struct {
	quota *roletree.Tree // reached through engine
	names vec.Names
	total vec.V

	agents      map[resources.AgentID]*agent
	subscribers map[Path]int
	// holdings are kept only at the role that owns them; sums cover subtrees.
	holdings map[Path]map[resources.AgentID]*holding
	sums     map[*roletree.Node]*sums
}

// NewTree returns an empty tree.
func NewTree(o Options) *Tree {
	return &Tree{
		quota:       roletree.New(o.Lend),
		agents:      map[resources.AgentID]*agent{},
		subscribers: map[Path]int{},
		holdings:    map[Path]map[resources.AgentID]*holding{},
		sums:        map[*roletree.Node]*sums{},
	}
}

func (t *Tree) engine() *roletree.Tree {
	if t.quota == nil {
		*t = *NewTree(Options{})
	}
	return t.quota
}

// Configure replaces the weights and quota of all roles at once, and checks only
// the result. Guarantees may add up to more than the agents have, and a limit may
// be below what its role consumes.
func (t *Tree) Configure(configs ...Config) error {
	converted := make([]roletree.Config, len(configs))
	for i, c := range configs {
		converted[i] = roletree.Config{
			Path: c.Path, Weight: c.Weight, Guarantee: c.Guarantee, Keep: c.Keep, Limit: c.Limit, ChildLimit: c.ChildLimit, LendAlways: c.LendAlways,
		}
	}
	names, _, err := roletree.Check(converted)
	if err != nil {
		return err
	}
	if err := t.admit(names); err != nil {
		return err
	}
	t.engine().Configure(&t.names, converted)
	return nil
}

// Config returns a role's configuration, with a weight of 1 if it has none.
func (t *Tree) Config(role Path) Config {
	config := Config{Path: role, Weight: t.engine().Weight(role)}
	if n := t.engine().Find(role); n != nil && n.Config != nil {
		c := n.Config
		config.Guarantee, config.Keep, config.Limit, config.LendAlways = c.Guarantee, c.Keep, c.Limit, c.LendAlways
		config.ChildLimit = c.ChildLimit
	}
	return config
}

// Paths returns the roles in the tree, sorted.
func (t *Tree) Paths() []Path { return t.engine().Paths() }

// Subscribe counts one more framework that wants offers under a role. While there
// is one, the role's children cannot use the part of its guarantee that they were
// not given.
func (t *Tree) Subscribe(role Path) error {
	if err := role.Validate(); err != nil {
		return err
	}
	quota := t.engine()
	quota.Subscribe(quota.Acquire(role).Own, 1, true)
	t.subscribers[role]++
	return nil
}

// Unsubscribe undoes one [Tree.Subscribe]. What the role holds stays.
func (t *Tree) Unsubscribe(role Path) error {
	if t.subscribers[role] == 0 {
		return fmt.Errorf("%w: role %.64q has no subscriber", resources.ErrInvalid, role)
	}
	if t.subscribers[role]--; t.subscribers[role] == 0 {
		delete(t.subscribers, role)
	}
	n := t.quota.Find(role)
	t.quota.Subscribe(n.Own, -1, true)
	t.quota.Release(n)
	return nil
}
