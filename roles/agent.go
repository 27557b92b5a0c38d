package roles

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

const maxIDBytes = 1024

// An agent has only scalars.
type agent struct {
	id          resources.AgentID
	total, free resources.Resources
	holders     map[Path]*holding
}

// SetAgent adds an agent or replaces its total, and with it the reservations
// there. The total must contain all that roles hold on the agent; if not, the
// error wraps a [*resources.Shortfall].
func (t *Tree) SetAgent(id resources.AgentID, total resources.Resources) error {
	if err := t.setAgent(id, total.Filter(isScalar)); err != nil {
		return fmt.Errorf("agent %.64q: %w", id, err)
	}
	return nil
}

func (t *Tree) setAgent(id resources.AgentID, total resources.Resources) error {
	if err := checkID(id); err != nil {
		return err
	}
	a := t.agents[id]
	if a == nil {
		a = &agent{id: id, holders: map[Path]*holding{}}
	}
	free, err := total.Sub(a.total.Without(a.free))
	if err != nil {
		return fmt.Errorf("the total lacks what is held: %w", err)
	}
	if err := t.admitTotal(total, a.total); err != nil {
		return err
	}
	t.count(total, 1)
	t.count(a.total, -1)
	a.total, a.free, t.agents[id] = total, free, a
	return nil
}

func checkID(id resources.AgentID) error {
	switch {
	case len(id) > maxIDBytes:
		return fmt.Errorf("%w: the ID is longer than %d bytes", resources.ErrLimit, maxIDBytes)
	case id == "" || !utf8.ValidString(string(id)):
		return fmt.Errorf("%w: the ID is empty or not UTF-8", resources.ErrInvalid)
	}
	return nil
}

// admitTotal checks that the cluster can have one agent's total in place of old.
func (t *Tree) admitTotal(total, old resources.Resources) error {
	var names []string
	for item := range total.All() {
		names = append(names, item.Name())
	}
	if err := t.admit(names); err != nil {
		return err
	}
	others := slices.Clone(t.total)
	others.Add(t.vector(old), -1)
	if i := others.Overflows(t.vector(total), 1); i >= 0 {
		return fmt.Errorf("%w: the cluster's %s would add up to more than %v",
			resources.ErrLimit, t.names.Name(i), resources.Amount(vec.MaxTotal))
	}
	return nil
}

// count adds an agent's total, sign times, to the cluster's and to the reservations.
func (t *Tree) count(total resources.Resources, sign int64) {
	t.total.Add(t.vector(total), sign)
	t.quota.Supply(t.vector(total.Filter(isCommon)), sign)
	for item := range total.All() {
		if role := item.Role(); role != "" {
			var amount vec.V
			if !item.Revocable() {
				t.names.Put(&amount, item.Name(), int64(item.Amount()))
			}
			t.quota.Reserve(role, amount, sign)
		}
	}
}

// RemoveAgent removes an agent, with its reservations and all that is held on it.
func (t *Tree) RemoveAgent(id resources.AgentID) error {
	a, err := t.agent(id)
	if err != nil {
		return err
	}
	for role, h := range a.holders {
		t.store(role, a, *h, holding{})
	}
	t.count(a.total, -1)
	delete(t.agents, id)
	return nil
}

func (t *Tree) agent(id resources.AgentID) (*agent, error) {
	if a := t.agents[id]; a != nil {
		return a, nil
	}
	return nil, fmt.Errorf("%w: agent %.64q is not in the tree", resources.ErrInvalid, id)
}
