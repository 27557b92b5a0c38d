package sorter

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Client is a consumer under one role. The same name under another role is
// another client.
type Client struct {
	_    struct{}
	Role resources.Role
	// Name is 1 to 1,024 bytes of UTF-8.
	Name string
}

// String returns text such as "spark in eng/ml".
func (c Client) String() string { return c.Name + " in " + string(c.Role) }

const maxNameBytes = 1024

func (c Client) validate() error {
	switch {
	case len(c.Name) > maxNameBytes:
		return fmt.Errorf("%w: the name is longer than %d bytes", resources.ErrLimit, maxNameBytes)
	case c.Name == "" || !utf8.ValidString(c.Name):
		return fmt.Errorf("%w: the name is empty or not UTF-8", resources.ErrInvalid)
	}
	return c.Role.Validate()
}

func (c Client) blame(err error) error {
	return fmt.Errorf("client %.64q of role %.64q: %w", c.Name, c.Role, err)
}

// A member is a client that has been added.
type member struct {
	client            Client
	node              *sharetree.Node[*member]
	active, demanding bool
}

func (s *Sorter) find(c Client) (*member, error) {
	if m := s.members[c]; m != nil {
		return m, nil
	}
	return nil, c.blame(fmt.Errorf("%w: it is not in the sorter", resources.ErrInvalid))
}

// Add adds a client that is active, has demand and holds nothing.
func (s *Sorter) Add(c Client) error {
	if err := c.validate(); err != nil {
		return c.blame(err)
	}
	if s.members[c] != nil {
		return c.blame(fmt.Errorf("%w: it is already in the sorter", resources.ErrInvalid))
	}
	m := &member{client: c, active: true, demanding: true}
	m.node = s.engine().Add(c.Role, c.Name, m)
	s.members[c] = m
	s.enlist(m)
	return nil
}

// Remove releases all that a client holds, and forgets it. A role forgets its
// count of grants when the last client leaves its subtree.
func (s *Sorter) Remove(c Client) error {
	m, err := s.find(c)
	if err != nil {
		return err
	}
	s.detachWalk()
	s.hold(m, slices.Clone(m.node.Held), -1)
	s.tree.Remove(m.node)
	m.active = false
	delete(s.members, c)
	return nil
}

// SetActive says whether walks yield a client. What an inactive client holds
// still counts for its roles, and it is taken to have no demand.
func (s *Sorter) SetActive(c Client, active bool) error {
	m, err := s.find(c)
	if err != nil {
		return err
	}
	m.active = active
	s.enlist(m)
	return nil
}

// SetDemand says whether a client could use more. [HierarchicalDRF] counts one
// that could not as blocked, and does not scale what it holds; other policies
// ignore this. Walks yield the client either way.
func (s *Sorter) SetDemand(c Client, demanding bool) error {
	m, err := s.find(c)
	if err != nil {
		return err
	}
	m.demanding = demanding
	s.enlist(m)
	return nil
}

func (s *Sorter) enlist(m *member) {
	if m.active {
		s.tree.Enter(m.node, activeLane, 0)
	} else {
		s.tree.Leave(m.node, activeLane)
	}
	s.tree.SetDemand(m.node, m.active && m.demanding)
}

// Grant adds to what a client holds, and counts one grant for it and its roles.
func (s *Sorter) Grant(c Client, q resources.Quantities) error {
	m, err := s.find(c)
	if err != nil {
		return err
	}
	amounts, err := s.admit(q, s.held)
	if err != nil {
		return c.blame(err)
	}
	s.hold(m, amounts, 1)
	s.tree.Grant(m.node)
	return nil
}

// Release subtracts from what a client holds; its count of grants stays. If it
// holds too little, the error wraps a [*resources.Shortfall].
func (s *Sorter) Release(c Client, q resources.Quantities) error {
	m, err := s.find(c)
	if err != nil {
		return err
	}
	if err := s.shortfall(m.node.Held, q); err != nil {
		return c.blame(err)
	}
	s.hold(m, vec.From(&s.names, q.All()), -1)
	return nil
}

func (s *Sorter) hold(m *member, amounts vec.V, sign int64) {
	s.held.Add(amounts, sign)
	s.tree.Hold(m.node, amounts, sign)
}

// Held returns what a client holds, and whether it is in the sorter.
func (s *Sorter) Held(c Client) (resources.Quantities, bool) {
	m := s.members[c]
	if m == nil {
		return resources.Quantities{}, false
	}
	return quantities(vec.ToMap[resources.Amount](&s.names, m.node.Held)), true
}
