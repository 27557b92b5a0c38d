package allocator

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/resources"
)

func newConversion(ag *cluster.Agent, before, after resources.Resources) cluster.Conversion {
	from, to := ledger.Difference(before, after)
	return cluster.Conversion{Agent: ag, From: from, To: to}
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
	stock := ledger.NewStock(before)
	for i, op := range operations {
		if err := op.applyTo(stock); err != nil {
			return fmt.Errorf("agent %q: operation %d (%.32s): %w", id, i, op.Kind, err)
		}
	}
	c := newConversion(ag, before, stock.Resources())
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

func (op Operation) applyTo(stock ledger.Stock) error {
	consumed, made, err := op.effect()
	if err != nil {
		return err
	}
	return stock.Convert(consumed, made)
}

// effect returns what an operation consumes, and what it makes of that.
func (op Operation) effect() (consumed, made resources.Resources, err error) {
	switch op.Kind {
	case Reserve, Unreserve:
		consumed, err = op.Resources.Unreserve()
	case CreateVolume, DestroyVolume:
		consumed, err = op.Resources.WithoutVolumes()
	default:
		err = fmt.Errorf("%w: there is no such kind of operation", ErrInvalid)
	}
	made = op.Resources
	if op.Kind == Unreserve || op.Kind == DestroyVolume {
		consumed, made = made, consumed
	}
	return consumed, made, cmp.Or(err, op.checkResources())
}

func (op Operation) checkResources() error {
	if op.Resources.IsEmpty() {
		return fmt.Errorf("%w: it names no resources", ErrInvalid)
	}
	for item := range op.Resources.All() {
		// A volume that no role owned would count against nobody's quota.
		if op.Kind == CreateVolume && item.Role() == "" {
			return fmt.Errorf("%w: a volume needs reserved disk, and %v is not reserved", ErrInvalid, item)
		}
	}
	return nil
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
	taken := map[volumeName]bool{}
	for name := range volumeNames(total) {
		taken[name] = true
	}
	for name := range volumeNames(c.To) {
		if taken[name] {
			return total, fmt.Errorf("volume %q of role %q: %w", name.id, name.role, ErrExists)
		}
	}
	return total.Add(c.To)
}

// A volumeName is unique on an agent.
type volumeName struct {
	role resources.Role
	id   string
}

func volumeNames(r resources.Resources) iter.Seq[volumeName] {
	return func(yield func(volumeName) bool) {
		for item := range r.All() {
			if volume, ok := item.Volume(); ok && !yield(volumeName{item.Role(), volume.ID}) {
				return
			}
		}
	}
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
