package allocator

import (
	"cmp"
	"fmt"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/resources"
)

// An answer is an answer to offers, being checked. Nothing changes until it has passed.
type answer struct {
	offers []*cluster.Offer
	gangs  []*cluster.Job
	parts  []part
	// exact says that each task takes just one offer, so that no pools are needed.
	exact       bool
	pools       []*pool
	firstPool   pool // most answers have just one
	conversions []cluster.Conversion

	tasks  []*cluster.Task
	groups map[*cluster.Job]*cluster.Group
}

// A part is a task of an answer.
type part struct {
	offer   *cluster.Offer
	request *cluster.Request
	bundle  *ledger.Bundle
	task    *cluster.Task
	sized   bool // its offer was for its request
}

// A pool is all that an answer's offers have on one agent for one role.
type pool struct {
	agent  *cluster.Agent
	client *cluster.Client
	// offered is what there was, and converted what the operations made of it.
	offered, converted resources.Resources
	stock              ledger.Stock // nil without operations
	// Once a task has drawn on the pool, left is the rest of converted, but for its shared volumes.
	drawn bool
	left  ledger.Space
	// only is the bundle of its offer, if it has just one.
	only *ledger.Bundle
}

// spare returns what no task takes of a pool, but for shared volumes.
func (p *pool) spare(a *Allocator) resources.Resources {
	if p.drawn {
		return a.state.Ledger.Resources(&p.left)
	}
	return p.converted.Filter(cluster.Unshared)
}

func (d *answer) reset() {
	for _, o := range d.offers {
		o.Chosen, o.Used = false, false
	}
	if len(d.pools) > 0 {
		d.firstPool = pool{left: d.firstPool.left}
	}
	d.offers, d.gangs, d.parts, d.pools, d.tasks = cluster.Wiped(d.offers), cluster.Wiped(d.gangs), cluster.Wiped(d.parts), cluster.Wiped(d.pools), cluster.Wiped(d.tasks)
	d.conversions, d.groups = nil, nil
}

func (d *answer) gather(a *Allocator, f *cluster.Framework, ids []OfferID) error {
	for _, id := range ids {
		o := a.state.Offers.Find(id.id)
		switch {
		case o == nil:
			return staleOffer(id)
		case o.Client.Framework != f:
			return fmt.Errorf("%w: offer %v was not made to framework %q", ErrInvalid, id, f.Spec.ID)
		case o.Chosen:
			return fmt.Errorf("%w: offer %v is listed twice", ErrInvalid, id)
		}
		o.Chosen, d.offers = true, append(d.offers, o)
		if j := o.Gang(); j != nil && (len(d.gangs) == 0 || d.gangs[len(d.gangs)-1] != j) {
			d.gangs = append(d.gangs, j)
		}
	}
	return nil
}

// pool merges the offers by agent and role.
func (d *answer) pool() {
	if len(d.offers) == 1 {
		d.addPool(d.offers[0])
		return
	}
	type key struct {
		agent  *cluster.Agent
		client *cluster.Client
	}
	indexes := map[key]int32{}
	for _, o := range d.offers {
		i, known := indexes[key{o.Agent, o.Client}]
		if !known {
			indexes[key{o.Agent, o.Client}] = int32(len(d.pools))
			d.addPool(o)
			continue
		}
		p := d.pools[i]
		p.offered = ledger.Union(p.offered, o.Bundle.Resources)
		p.converted, p.only, o.Pool = p.offered, nil, i
	}
}

func (d *answer) addPool(o *cluster.Offer) {
	p := &d.firstPool
	if len(d.pools) > 0 {
		p = new(pool)
	}
	p.agent, p.client, p.only = o.Agent, o.Client, o.Bundle
	p.offered, p.converted, o.Pool = o.Bundle.Resources, o.Bundle.Resources, int32(len(d.pools))
	d.pools = append(d.pools, p)
}

func (d *answer) check(a *Allocator, f *cluster.Framework, call *Accept) error {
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
		if err := d.parts[i].take(a, d.pools[d.parts[i].offer.Pool], call.Tasks[i].Resources); err != nil {
			return fmt.Errorf("task %q: %w", call.Tasks[i].ID, err)
		}
	}
	if err := d.checkDevices(a, call.Tasks); err != nil {
		return err
	}
	return d.checkConversions(a)
}

// checkGangs refuses part of a gang, and surplus that would start before its gang's minimum.
func (d *answer) checkGangs() error {
	var listed map[*cluster.Job]int
	if len(d.gangs) > 0 {
		listed = map[*cluster.Job]int{}
		for _, o := range d.offers {
			listed[o.Gang()]++
		}
	}
	for _, o := range d.offers {
		switch r := o.Request; {
		case r == nil || r.Job.Gang == "":
		case o.GangSize > 0 && listed[r.Job] != o.GangSize:
			return fmt.Errorf("%w: gang %q has %d offers, which must be accepted together, but %d are listed",
				ErrInvalid, cluster.GangName(r.Job.Gang), o.GangSize, listed[r.Job])
		case o.GangSize == 0 && listed[r.Job] == 0 && r.Job.MinimumOffered():
			return fmt.Errorf("%w: offer %v is surplus of gang %q, whose minimum must be accepted first, or with it",
				ErrInvalid, OfferID{o.ID}, cluster.GangName(r.Job.Gang))
		}
	}
	return nil
}

func (d *answer) checkTasks(a *Allocator, f *cluster.Framework, call *Accept) error {
	d.exact = true
	seen, added := map[TaskID]bool{}, map[*cluster.Request]int{}
	for i := range call.Tasks {
		spec := &call.Tasks[i]
		if err := checkID("task", spec.ID); err != nil {
			return err
		}
		if a.state.Tasks[cluster.TaskID(spec.ID)] != nil || i > 0 && seen[spec.ID] {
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
		if call.Group && p.offer.Client != d.parts[0].offer.Client {
			return fmt.Errorf("task %q: %w: the tasks of a group must have one role", spec.ID, ErrInvalid)
		}
		if p.request != nil && p.offer.Request == nil {
			added[p.request]++
		}
	}
	if len(added) > 0 {
		return d.checkCounts(added)
	}
	return nil
}

// checkCounts refuses tasks on whole offers that their requests have no use for.
func (d *answer) checkCounts(added map[*cluster.Request]int) error {
	for _, p := range d.parts {
		if r := p.offer.Request; added[r] > 0 {
			added[r]++
		}
	}
	for _, p := range d.parts {
		if r := p.request; added[r] > 0 && added[r] > r.Vacancies() {
			return fmt.Errorf("%w: request %q would have more than its count of %d tasks", ErrInvalid, r.Spec.ID, r.Spec.Count)
		}
	}
	return nil
}

func (d *answer) checkTask(a *Allocator, f *cluster.Framework, spec *Task) (part, error) {
	o, err := d.offer(a, spec.Offer)
	if err != nil {
		return part{}, err
	}
	if err := cmp.Or(spec.checkSize(), spec.validate()); err != nil {
		return part{}, err
	}
	p := part{offer: o, request: o.Request, bundle: o.Bundle, sized: o.Request != nil}
	switch {
	case o.Request != nil && o.Used:
		return p, fmt.Errorf("%w: sized offer %v takes one task", ErrInvalid, OfferID{o.ID})
	case o.Request != nil && spec.Request != "" && spec.Request != RequestID(o.Request.Spec.ID):
		return p, fmt.Errorf("%w: its offer is for request %q, not %.64q", ErrInvalid, o.Request.Spec.ID, spec.Request)
	case o.Request == nil && spec.Request != "":
		p.request, err = declaredRequest(f, spec.Request)
		if err != nil {
			return p, err
		}
		if p.request.Client != o.Client {
			return p, fmt.Errorf("%w: its offer is for role %q, and request %q for role %q", ErrInvalid, o.Client.Role, spec.Request, p.request.Client.Role)
		}
	}
	d.exact = d.exact && !o.Used && (spec.Resources.IsEmpty() || spec.Resources.Equal(o.Bundle.Resources)) && takesDevicesAsOffered(spec, o)
	o.Used = true
	return p, nil
}

func (spec *Task) validate() error {
	if spec.Duration < 0 {
		return fmt.Errorf("%w: Duration is negative", ErrInvalid)
	}
	return validateTolerations(spec.Tolerations)
}

// offer returns the accepted offer that a task or an operation names.
func (d *answer) offer(a *Allocator, id OfferID) (*cluster.Offer, error) {
	if id == (OfferID{}) {
		if len(d.offers) == 1 {
			return d.offers[0], nil
		}
		return nil, fmt.Errorf("%w: it names no offer, and the accept has %d", ErrInvalid, len(d.offers))
	}
	if o := a.state.Offers.Find(id.id); o != nil && o.Chosen {
		return o, nil
	}
	return nil, fmt.Errorf("%w: its offer %v is not among those accepted", ErrInvalid, id)
}

// take draws a task's resources from its pool. Shared volumes stay in the pool.
func (p *part) take(a *Allocator, pool *pool, wanted resources.Resources) error {
	if wanted.IsEmpty() {
		wanted = p.offer.Bundle.Resources
	}
	if !pool.drawn {
		all := pool.only
		if all == nil || pool.stock != nil {
			all = a.state.Ledger.Bundle(pool.converted)
		}
		pool.left.Set(&ledger.Space{Loose: all.Loose, Ports: all.Ports, Fixed: all.Fixed}) // devices are checked later
		pool.drawn = true
	}
	b := a.state.Ledger.BundleIfKnown(wanted)
	if b == nil || !pool.left.Contains(&b.Space) || !pool.converted.Contains(b.Shared) {
		left := ledger.Union(pool.spare(a), pool.converted.Filter(resources.Item.Shared))
		_, err := left.Sub(wanted)
		return fmt.Errorf("%w: what is left of its offers is %.200q", err, left)
	}
	pool.left.Sub(&b.Space)
	p.bundle = b
	return nil
}
