package allocator

import (
	"fmt"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/resources"
)

func newConversion(ag *cluster.Agent, before, after resources.Resources) cluster.Conversion {
	return cluster.Conversion{Agent: ag, From: before.Without(after), To: after.Without(before)}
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
	if _, err := checkConversion(&c, ag.Total.Resources); err != nil {
		return fmt.Errorf("agent %q: %w", id, err)
	}
	a.force(c)
	a.settle()
	return nil
}

// unusedOn returns what no task uses on an agent, and all its shared volumes.
func (a *Allocator) unusedOn(ag *cluster.Agent) resources.Resources {
	if ag.Overcommitted() {
		return resources.Resources{}
	}
	return ledger.Union(ledger.Union(a.freeOn(ag), ag.Offered()), ag.Total.Shared)
}

// force makes a conversion of resources that no task uses.
func (a *Allocator) force(c cluster.Conversion) {
	ag, needed := c.Agent, &a.state.Ledger.Bundle(c.From).Space
	if c.From.IsEmpty() {
		return
	}
	a.state.EndClaimsOn(ag)
	for !ag.Free.Contains(needed) {
		lacking := c.From.Without(a.state.Ledger.Resources(&ag.Free))
		offers := cluster.Collect(&ag.Offers)
		i := slices.IndexFunc(offers, func(o *cluster.Offer) bool {
			return !o.Bundle.Resources.Intersect(lacking).Filter(cluster.Unshared).IsEmpty()
		})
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

// checkConversion returns what an agent's total would become, unless that would give two
// volumes one ID, or destroy a shared volume that a task uses.
func checkConversion(c *cluster.Conversion, total resources.Resources) (resources.Resources, error) {
	if destroyed := c.From.Filter(resources.Item.Shared); !destroyed.IsEmpty() {
		for t := range c.Agent.Tasks.All() {
			if used := t.Bundle.Shared.Intersect(destroyed); !used.IsEmpty() {
				return total, fmt.Errorf("%w: task %q uses %v", ErrInvalid, t.ID, used)
			}
		}
	}
	total = total.Without(c.From)
	for made := range c.To.All() {
		if volume, ok := made.Volume(); ok && hasVolume(total, made.Role(), volume.ID) {
			return total, fmt.Errorf("volume %q of role %q: %w", volume.ID, made.Role(), ErrExists)
		}
	}
	return total.Add(c.To)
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
func (a *Allocator) convert(c *cluster.Conversion) {
	ag := c.Agent
	a.state.SetTotal(ag, a.state.Ledger.Bundle(ledger.Union(ag.Total.Resources.Without(c.From), c.To)).WithDevices(ag.Total.Devices))
	a.state.Edited(ag)
	a.state.Note(cluster.GroundsChanged)
}

func (a *Allocator) rescindDestroyed(c cluster.Conversion) {
	if destroyed := c.From.Filter(resources.Item.Shared); !destroyed.IsEmpty() {
		a.rescindIf(c.Agent, CauseAgentChanged, func(o *cluster.Offer) bool { return !o.Bundle.Shared.Intersect(destroyed).IsEmpty() })
	}
}

func (a *Allocator) escrow(c *cluster.Conversion) {
	c.Kept = a.state.Ledger.Bundle(c.Spare)
	c.Agent.SetAside(c.Kept)
}

// revert undoes the conversion of a rejected accept, whose tasks have gone. It
// stands only if another task has come to use a shared volume that it made.
func (a *Allocator) revert(c cluster.Conversion) {
	back := cluster.Conversion{Agent: c.Agent, From: c.To, To: c.From}
	if _, err := checkConversion(&back, c.Agent.Total.Resources); err == nil && a.unusedOn(c.Agent).Contains(back.From) {
		a.force(back)
	}
}
