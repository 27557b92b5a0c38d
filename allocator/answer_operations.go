package allocator

import (
	"fmt"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

func (d *answer) checkOperations(a *Allocator, operations []Operation) error {
	for i, op := range operations {
		if err := d.operate(a, op); err != nil {
			return fmt.Errorf("operation %d (%.32s): %w", i, op.Kind, err)
		}
	}
	for _, p := range d.pools {
		if p.stock != nil {
			p.converted = p.stock.Resources()
		}
	}
	return nil
}

func (d *answer) operate(a *Allocator, op Operation) error {
	o, err := d.offer(a, op.Offer)
	if err != nil {
		return err
	}
	for item := range op.Resources.All() {
		if op.Kind == Reserve && item.Role() != o.Client.Role {
			return fmt.Errorf("%w: an offer to role %q cannot reserve %v", ErrInvalid, o.Client.Role, item)
		}
	}
	p := d.pools[o.Pool]
	if p.stock == nil {
		p.stock = ledger.NewStock(p.offered)
	}
	return op.applyTo(p.stock)
}

// checkConversions works out the answer's conversions, and holds them to the limits.
func (d *answer) checkConversions(a *Allocator) error {
	totals := map[*cluster.Agent]resources.Resources{}
	growth := map[*roletree.Node]vec.V{}
	for _, p := range d.pools {
		if p.stock == nil {
			continue
		}
		c := newConversion(p.agent, p.offered, p.converted)
		if c.From.IsEmpty() {
			continue
		}
		total, changed := totals[p.agent]
		if !changed {
			total = p.agent.Total.Resources
		}
		total, err := checkConversion(&c, total)
		if err != nil {
			return fmt.Errorf("agent %q: %w", p.agent.ID, err)
		}
		if err := p.checkLimits(a, growth); err != nil {
			return err
		}
		c.Spare = c.To.Intersect(p.spare(a))
		totals[p.agent], d.conversions = total, append(d.conversions, c)
	}
	return d.checkShared(totals)
}

// checkShared refuses a task that uses a shared volume that another pool destroys.
func (d *answer) checkShared(totals map[*cluster.Agent]resources.Resources) error {
	for _, p := range d.parts {
		if total, changed := totals[p.offer.Agent]; changed && !total.Contains(p.bundle.Shared) {
			return fmt.Errorf("%w: the accept both uses and destroys %v", ErrInvalid, p.bundle.Shared)
		}
	}
	return nil
}

// checkLimits refuses operations that move an ancestor's reservation into a role,
// or into its tasks, past that role's limit. It adds to what earlier pools moved.
func (p *pool) checkLimits(a *Allocator, growth map[*roletree.Node]vec.V) error {
	for n := p.client.Now.Quota.Parent; !n.IsRoot(); n = n.Parent {
		more := growth[n]
		count := func(r resources.Resources, sign int64, reserved bool) {
			for item := range r.All() {
				counts := item.Role() == "" || reserved && n.Path.Contains(item.Role())
				if counts && item.Kind() == resources.KindScalar && !item.Revocable() {
					a.state.Ledger.Names.Put(&more, item.Name(), sign*int64(item.Amount()))
				}
			}
		}
		count(p.converted, 1, true)
		count(p.offered, -1, true)
		count(p.spare(a), -1, false)
		growth[n] = more
		if b, over := a.fit.FirstShort(more, func(i int) cluster.Bound { return cluster.Bound{Resource: i, Room: n.Left(i)} }); over {
			return fmt.Errorf("%w: the operations would take role %q past its limit of %s", ErrLimit, n.Path, a.state.Ledger.Names.Name(b.Resource))
		}
	}
	return nil
}
