package sorter

import (
	"cmp"
	"fmt"

	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Config holds the settings of a sorter. The zero value is weighted DRF.
type Config struct {
	_ [0]func()

	// Policy orders siblings.
	Policy Policy
	// Seed fixes the orders that [Random] draws.
	Seed uint64
	// Exclude lists resource names that count in no share.
	Exclude []string
}

// Sorter orders clients. The zero value is an empty sorter with the zero
// [Config]. It must not be copied, and is not safe for concurrent use, even by
// walks alone.
type Sorter struct {
	tree    *sharetree.Tree[*member] // reached through engine
	members map[Client]*member
	weights map[resources.Role]float64

	names               vec.Names
	total, held         vec.V
	excluded, saturated map[string]resources.Amount

	walks uint64
	live  *walk // the walk that is reading the tree, if any
}

// New returns an empty sorter.
func New(c Config) (*Sorter, error) {
	excluded, err := nameSet(c.Exclude)
	if err != nil {
		return nil, fmt.Errorf("excluded resources: %w", err)
	}
	s := &Sorter{excluded: excluded}
	s.start(c)
	return s, nil
}

func (s *Sorter) start(c Config) {
	s.members, s.weights = map[Client]*member{}, map[resources.Role]float64{}
	s.tree = sharetree.New[*member](c.Policy.kind, c.Seed, func(role resources.Role) float64 {
		return cmp.Or(s.weights[role], 1)
	})
}

func (s *Sorter) engine() *sharetree.Tree[*member] {
	if s.tree == nil {
		s.start(Config{})
	}
	return s.tree
}

// SetWeight sets a role's weight among its siblings, which is kept even while
// the role has no clients. Zero restores the default of 1; any other weight is
// between 1e-6 and 1e9.
func (s *Sorter) SetWeight(role resources.Role, weight float64) error {
	if err := role.Validate(); err != nil {
		return err
	}
	if err := roletree.CheckWeight(weight); err != nil {
		return fmt.Errorf("role %q: %w", role, err)
	}
	tree := s.engine()
	if s.weights[role] = weight; weight == 0 {
		delete(s.weights, role)
	}
	tree.ReweighRole(role)
	return nil
}

// SetTotal sets the amounts that shares are fractions of. A resource that it
// lacks counts in no share. Clients may hold more than the total. The names of
// the old total are in use until the call returns.
func (s *Sorter) SetTotal(total resources.Quantities) error {
	amounts, err := s.admit(total, nil)
	if err != nil {
		return fmt.Errorf("total: %w", err)
	}
	s.total = amounts
	s.recount()
	return nil
}

// SetSaturated replaces the names of the resources for which no waiting demand
// fits. [HierarchicalDRF] leaves them out of shares; other policies ignore this.
// Use [Sorter.SetDemand] to block the clients that need them.
func (s *Sorter) SetSaturated(names ...string) error {
	saturated, err := nameSet(names)
	if err != nil {
		return fmt.Errorf("saturated resources: %w", err)
	}
	s.saturated = saturated
	s.recount()
	return nil
}

// recount tells the tree which parts of the total count.
func (s *Sorter) recount() {
	counted := make(vec.V, len(s.total))
	var saturated sharetree.Set
	for i, amount := range s.total {
		name := s.names.Name(i)
		if _, ok := s.excluded[name]; !ok {
			counted[i] = amount
		}
		if _, ok := s.saturated[name]; ok {
			saturated.Add(i)
		}
	}
	s.engine().SetTotal(counted)
	s.engine().SetSaturated(saturated)
}
