package roles

import (
	"fmt"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// A holding is what one role itself has on one agent.
type holding struct{ offered, used resources.Resources }

func (h holding) isEmpty() bool { return h.offered.IsEmpty() && h.used.IsEmpty() }

// sums are the running totals of a subtree that holds something.
type sums struct {
	offered, used vec.V
	pending       vec.V // the part of offered that would count against quota if used
}

// A state is where resources of an agent are, as one role sees them.
type state string

const (
	free    state = "free"
	offered state = "offered"
	used    state = "in use"
)

// Offer moves free resources of an agent to those offered to a role. They must be
// unreserved, or reserved to the role or an ancestor. It does not ask [Tree.Room],
// so that a caller can record what is already so.
//
// Here and in the other moves, shared volumes are ignored, and if the resources
// are not there the error wraps a [*resources.Shortfall].
func (t *Tree) Offer(role Path, id resources.AgentID, r resources.Resources) error {
	return t.move(role, id, r, free, offered)
}

// Rescind frees resources that are offered to a role: those declined or taken back.
func (t *Tree) Rescind(role Path, id resources.AgentID, r resources.Resources) error {
	return t.move(role, id, r, offered, free)
}

// Use moves resources that are offered to a role to those that it uses.
func (t *Tree) Use(role Path, id resources.AgentID, r resources.Resources) error {
	return t.move(role, id, r, offered, used)
}

// Release frees resources that a role uses.
func (t *Tree) Release(role Path, id resources.AgentID, r resources.Resources) error {
	return t.move(role, id, r, used, free)
}

func (t *Tree) move(role Path, id resources.AgentID, r resources.Resources, from, to state) error {
	r = r.Filter(isHoldable)
	if err := checkUsable(role, r); err != nil {
		return err
	}
	a, err := t.agent(id)
	if err != nil {
		return err
	}
	var before holding
	if h := a.holders[role]; h != nil {
		before = *h
	}
	after := before
	in := map[state]*resources.Resources{free: &a.free, offered: &after.offered, used: &after.used}
	rest, err := in[from].Sub(r)
	if err != nil {
		return fmt.Errorf("role %q: too little is %s on agent %q: %w", role, from, id, err)
	}
	if !r.IsEmpty() {
		*in[from], *in[to] = rest, join(*in[to], r)
		t.store(role, a, before, after)
	}
	return nil
}

func checkUsable(role Path, r resources.Resources) error {
	if err := role.Validate(); err != nil {
		return err
	}
	for item := range r.All() {
		if !item.Role().Contains(role) {
			return fmt.Errorf("%w: role %q cannot hold %s that is reserved to %q",
				resources.ErrInvalid, role, item.Name(), item.Role())
		}
	}
	return nil
}

// store replaces a role's holding on an agent. Each holding keeps its role in the tree.
func (t *Tree) store(role Path, a *agent, before, after holding) {
	if before.isEmpty() {
		t.quota.Acquire(role)
	}
	t.charge(role, after, 1)
	t.charge(role, before, -1)
	if !after.isEmpty() {
		if t.holdings[role] == nil {
			t.holdings[role] = map[resources.AgentID]*holding{}
		}
		a.holders[role], t.holdings[role][a.id] = &after, &after
		return
	}
	delete(a.holders, role)
	if delete(t.holdings[role], a.id); len(t.holdings[role]) == 0 {
		delete(t.holdings, role)
	}
	t.quota.Release(t.quota.Find(role))
}

// charge adds a holding, sign times, to the totals of a role and its ancestors.
func (t *Tree) charge(role Path, h holding, sign int64) {
	change := sums{t.vector(h.offered), t.vector(h.used), t.vector(h.offered.Filter(isCommon))}
	n := t.quota.Find(role)
	t.quota.Hold(n.Own, change.pending, sign)
	t.quota.Hold(n.Own, t.vector(h.used.Filter(isCommon)), sign)
	for ; n != nil; n = n.Parent {
		s := t.sums[n]
		if s == nil {
			s = new(sums)
			t.sums[n] = s
		}
		s.offered.Add(change.offered, sign)
		s.used.Add(change.used, sign)
		s.pending.Add(change.pending, sign)
		if s.offered.IsZero() && s.used.IsZero() {
			delete(t.sums, n)
		}
	}
}
