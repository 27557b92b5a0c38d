package allocator

import (
	"fmt"
	"slices"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/resources"
)

// A conversion is the net effect of some operations on one agent.
type conversion struct {
	agent    *agent
	from, to resources.Resources
	// spare is the part of to that no task takes. While hooks decide, it is set
	// aside as kept, so that the conversion can be undone.
	spare resources.Resources
	kept  *bundle
}

func newConversion(ag *agent, before, after resources.Resources) conversion {
	return conversion{agent: ag, from: before.Without(after), to: after.Without(before)}
}

// Apply makes or undoes reservations and volumes on an agent, as an operator
// does. It works on resources that no task uses, and rescinds offers only as far
// as it needs what they hold. Quota does not restrain it.
func (a *Allocator) Apply(id resources.AgentID, operations ...Operation) error {
	ag, err := a.agent(id)
	if err != nil {
		return err
	}
	before := a.unusedOn(ag)
	after := before
	for i, op := range operations {
		if after, err = op.apply(after); err != nil {
			return fmt.Errorf("agent %q: operation %d (%.32s): %w", id, i, op.Kind, err)
		}
	}
	c := newConversion(ag, before, after)
	if _, err := c.check(ag.Total.Resources); err != nil {
		return fmt.Errorf("agent %q: %w", id, err)
	}
	a.force(c)
	a.settle()
	return nil
}

// unusedOn returns what no task uses on an agent, and all its shared volumes.
func (a *Allocator) unusedOn(ag *agent) resources.Resources {
	if ag.Overcommitted() {
		return resources.Resources{}
	}
	return ledger.Union(ledger.Union(a.freeOn(ag), ag.offered()), ag.Total.Shared)
}

// force makes a conversion of resources that no task uses.
func (a *Allocator) force(c conversion) {
	ag, needed := c.agent, &a.ledger.Bundle(c.from).Space
	if c.from.IsEmpty() {
		return
	}
	a.endClaimsOn(ag)
	for !ag.Free.Contains(needed) {
		lacking := c.from.Without(a.ledger.Resources(&ag.Free))
		offers := collect(&ag.offers)
		i := slices.IndexFunc(offers, func(o *offer) bool { return !o.bundle.Resources.Intersect(lacking).Filter(unshared).IsEmpty() })
		a.rescind(offers[i], CauseAgentChanged)
	}
	a.rescindDestroyed(c)
	a.convert(&c)
}

// apply returns what an operation makes of some resources.
func (op Operation) apply(to resources.Resources) (resources.Resources, error) {
	var plain resources.Resources
	var err error
	switch op.Kind {
	case Reserve, Unreserve:
		plain, err = op.Resources.Unreserve()
	case CreateVolume, DestroyVolume:
		plain, err = op.Resources.WithoutVolumes()
	default:
		err = fmt.Errorf("%w: there is no such kind of operation", ErrInvalid)
	}
	if err != nil {
		return to, err
	}
	if op.Resources.IsEmpty() {
		return to, fmt.Errorf("%w: it names no resources", ErrInvalid)
	}
	for item := range op.Resources.All() {
		// A volume that no role owned would count against nobody's quota.
		if op.Kind == CreateVolume && item.Role() == "" {
			return to, fmt.Errorf("%w: a volume needs reserved disk, and %v is not reserved", ErrInvalid, item)
		}
	}
	consumed, made := plain, op.Resources
	if op.Kind == Unreserve || op.Kind == DestroyVolume {
		consumed, made = made, consumed
	}
	if to, err = to.Sub(consumed); err != nil {
		return to, err
	}
	return to.Add(made)
}

// check returns what an agent's total would become, unless that would give two
// volumes one ID, or destroy a shared volume that a task uses.
func (c *conversion) check(total resources.Resources) (resources.Resources, error) {
	if destroyed := c.from.Filter(resources.Item.Shared); !destroyed.IsEmpty() {
		for t := range c.agent.tasks.All() {
			if used := t.bundle.Shared.Intersect(destroyed); !used.IsEmpty() {
				return total, fmt.Errorf("%w: task %q uses %v", ErrInvalid, t.id, used)
			}
		}
	}
	total = total.Without(c.from)
	for made := range c.to.All() {
		if volume, ok := made.Volume(); ok && hasVolume(total, made.Role(), volume.ID) {
			return total, fmt.Errorf("volume %q of role %q: %w", volume.ID, made.Role(), ErrExists)
		}
	}
	return total.Add(c.to)
}

func hasVolume(r resources.Resources, role resources.Role, id string) bool {
	for item := range r.All() {
		if volume, ok := item.Volume(); ok && volume.ID == id && item.Role() == role {
			return true
		}
	}
	return false
}

// convert changes the form of free resources.
func (a *Allocator) convert(c *conversion) {
	ag := c.agent
	a.setTotal(ag, a.ledger.Bundle(ledger.Union(ag.Total.Resources.Without(c.from), c.to)))
	a.news.rejudge = true
}

func (a *Allocator) rescindDestroyed(c conversion) {
	if destroyed := c.from.Filter(resources.Item.Shared); !destroyed.IsEmpty() {
		a.rescindIf(c.agent, CauseAgentChanged, func(o *offer) bool { return !o.bundle.Shared.Intersect(destroyed).IsEmpty() })
	}
}

func (a *Allocator) escrow(c *conversion) {
	c.kept = a.ledger.Bundle(c.spare)
	c.agent.SetAside(c.kept)
}

// revert undoes the conversion of a rejected accept, whose tasks have gone. It
// stands only if another task has come to use a shared volume that it made.
func (a *Allocator) revert(c conversion) {
	back := conversion{agent: c.agent, from: c.to, to: c.from}
	if _, err := back.check(c.agent.Total.Resources); err == nil && a.unusedOn(c.agent).Contains(back.from) {
		a.force(back)
	}
}
