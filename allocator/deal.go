package allocator

import (
	"fmt"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/resources"
)

// A deal is an answer to offers, being checked. Nothing changes until it has passed.
type deal struct {
	offers []*offer
	gangs  []*job
	parts  []part
	// exact says that each task takes just one offer, so that no pools are needed.
	exact       bool
	pools       []*pool
	conversions []conversion

	tasks  []*task
	groups map[*job]*group
}

// A part is a task of a deal.
type part struct {
	offer   *offer
	request *request
	bundle  *bundle
	task    *task
	sized   bool // its offer was for its request
}

// A pool is all that a deal's offers have on one agent for one role.
type pool struct {
	agent  *agent
	client *client
	// offered is what there was, converted what the operations made of it, and
	// left what the tasks leave of that.
	offered, converted, left resources.Resources
}

func (d *deal) reset() {
	for _, o := range d.offers {
		o.chosen, o.used, o.pool = false, false, nil
	}
	d.offers, d.gangs, d.parts, d.pools, d.tasks = wiped(d.offers), wiped(d.gangs), wiped(d.parts), wiped(d.pools), wiped(d.tasks)
	d.conversions, d.groups = nil, nil
}

func (d *deal) gather(a *Allocator, f *framework, ids []OfferID) error {
	for _, id := range ids {
		o := a.offers.find(id.id)
		switch {
		case o == nil:
			return staleOffer(id)
		case o.client.framework != f:
			return fmt.Errorf("%w: offer %v was not made to framework %q", ErrInvalid, id, f.spec.ID)
		case o.chosen:
			return fmt.Errorf("%w: offer %v is listed twice", ErrInvalid, id)
		}
		o.chosen, d.offers = true, append(d.offers, o)
		if j := o.gang(); j != nil && (len(d.gangs) == 0 || d.gangs[len(d.gangs)-1] != j) {
			d.gangs = append(d.gangs, j)
		}
	}
	return nil
}

// pool merges the offers by agent and role.
func (d *deal) pool() {
	type key struct {
		agent  *agent
		client *client
	}
	pools := map[key]*pool{}
	for _, o := range d.offers {
		p := pools[key{o.agent, o.client}]
		if p == nil {
			p = &pool{agent: o.agent, client: o.client}
			pools[key{o.agent, o.client}], d.pools = p, append(d.pools, p)
		}
		p.offered = ledger.Union(p.offered, o.bundle.Resources)
		p.converted, p.left, o.pool = p.offered, p.offered, p
	}
}

func (d *deal) check(a *Allocator, f *framework, call *Accept) error {
	if err := d.checkGangs(); err != nil {
		return err
	}
	if err := d.checkTasks(a, f, call); err != nil {
		return err
	}
	d.exact = d.exact && len(call.Operations) == 0 && len(d.parts) == len(d.offers)
	if d.exact {
		return nil
	}
	d.pool()
	if err := d.checkOperations(a, call.Operations); err != nil {
		return err
	}
	for i := range d.parts {
		if err := d.parts[i].take(a, call.Tasks[i].Resources); err != nil {
			return fmt.Errorf("task %q: %w", call.Tasks[i].ID, err)
		}
	}
	return d.checkConversions(a)
}

func (d *deal) checkGangs() error {
	if len(d.gangs) == 0 {
		return nil
	}
	listed := map[*job]int{}
	for _, o := range d.offers {
		listed[o.gang()]++
	}
	for _, j := range d.gangs {
		if listed[j] != j.offered {
			return fmt.Errorf("%w: gang %q has %d offers, which must be accepted together, but %d are listed",
				ErrInvalid, j.gang, j.offered, listed[j])
		}
	}
	return nil
}

func (d *deal) checkTasks(a *Allocator, f *framework, call *Accept) error {
	d.exact = true
	seen, added := map[TaskID]bool{}, map[*request]int{}
	for i := range call.Tasks {
		spec := &call.Tasks[i]
		if err := checkID("task", spec.ID); err != nil {
			return err
		}
		if a.tasks[spec.ID] != nil || i > 0 && seen[spec.ID] {
			return fmt.Errorf("task %q: %w", spec.ID, ErrExists)
		}
		if i < len(call.Tasks)-1 {
			seen[spec.ID] = true
		}
		p, err := d.checkTask(a, f, spec)
		if err != nil {
			return fmt.Errorf("task %q: %w", spec.ID, err)
		}
		d.parts = append(d.parts, p)
		if call.Group && p.offer.client != d.parts[0].offer.client {
			return fmt.Errorf("task %q: %w: the tasks of a group must have one role", spec.ID, ErrInvalid)
		}
		if p.request != nil && p.offer.request == nil {
			added[p.request]++
		}
	}
	if len(added) > 0 {
		return d.checkCounts(added)
	}
	return nil
}

// checkCounts refuses tasks on whole offers that their requests have no use for.
func (d *deal) checkCounts(added map[*request]int) error {
	for _, p := range d.parts {
		if r := p.offer.request; added[r] > 0 {
			added[r]++
		}
	}
	for _, p := range d.parts {
		if r := p.request; added[r] > 0 && r.finished+r.tasks.Len()+added[r] > r.spec.Count {
			return fmt.Errorf("%w: request %q would have more than its count of %d tasks", ErrInvalid, r.spec.ID, r.spec.Count)
		}
	}
	return nil
}

func (d *deal) checkTask(a *Allocator, f *framework, spec *Task) (part, error) {
	o, err := d.offer(a, spec.Offer)
	if err != nil {
		return part{}, err
	}
	if err := spec.validate(); err != nil {
		return part{}, err
	}
	p := part{offer: o, request: o.request, bundle: o.bundle, sized: o.request != nil}
	switch {
	case o.request != nil && o.used:
		return p, fmt.Errorf("%w: sized offer %v takes one task", ErrInvalid, OfferID{o.id})
	case o.request != nil && spec.Request != "" && spec.Request != o.request.spec.ID:
		return p, fmt.Errorf("%w: its offer is for request %q, not %.64q", ErrInvalid, o.request.spec.ID, spec.Request)
	case o.request == nil && spec.Request != "":
		p.request, err = f.declaredRequest(spec.Request)
		if err != nil {
			return p, err
		}
		if p.request.client != o.client {
			return p, fmt.Errorf("%w: its offer is for role %q, and request %q for role %q", ErrInvalid, o.client.role, spec.Request, p.request.client.role)
		}
	}
	d.exact = d.exact && !o.used && (spec.Resources.IsEmpty() || spec.Resources.Equal(o.bundle.Resources))
	o.used = true
	return p, nil
}

func (spec *Task) validate() error {
	if spec.Duration < 0 {
		return fmt.Errorf("%w: Duration is negative", ErrInvalid)
	}
	return validateTolerations(spec.Tolerations)
}

// offer returns the accepted offer that a task or an operation names.
func (d *deal) offer(a *Allocator, id OfferID) (*offer, error) {
	if id == (OfferID{}) {
		if len(d.offers) == 1 {
			return d.offers[0], nil
		}
		return nil, fmt.Errorf("%w: it names no offer, and the accept has %d", ErrInvalid, len(d.offers))
	}
	if o := a.offers.find(id.id); o != nil && o.chosen {
		return o, nil
	}
	return nil, fmt.Errorf("%w: its offer %v is not among those accepted", ErrInvalid, id)
}

// take draws a task's resources from its pool. Shared volumes stay in the pool.
func (p *part) take(a *Allocator, wanted resources.Resources) error {
	if wanted.IsEmpty() {
		wanted = p.offer.bundle.Resources
	}
	pool := p.offer.pool
	if !pool.left.Contains(wanted) {
		_, err := pool.left.Sub(wanted)
		return fmt.Errorf("%w: what is left of its offers is %.200q", err, pool.left)
	}
	pool.left, p.bundle = pool.left.Without(wanted.Filter(unshared)), a.ledger.Bundle(wanted)
	return nil
}
