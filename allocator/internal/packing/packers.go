package packing

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/vec"
)

// MaxResources is how many resources get a packer. Each keeps a record of every agent.
const MaxResources = 4

// Packers holds a packer for each resource that devices have backed.
// The methods of a nil Packers do nothing.
type Packers struct {
	// All are in the order in which their first devices came.
	All     []*Packer
	cluster *cluster.State
}

// New returns the packers of a cluster that has no agents yet.
func New(state *cluster.State) *Packers {
	ps := &Packers{cluster: state}
	state.Watch = ps.watch
	return ps
}

func (ps *Packers) watch(ag *cluster.Agent, reshaped bool) {
	if reshaped {
		for backed := range ag.Total.Devices.ByResource() {
			ps.Of(backed[0].Resource)
		}
	}
	for _, p := range ps.All {
		p.changed(ag, reshaped)
	}
}

// Of returns the packer of a resource. It makes one if need be, or returns nil if there are too many.
func (ps *Packers) Of(resource string) *Packer {
	if i := slices.IndexFunc(ps.All, func(p *Packer) bool { return p.Resource == resource }); i >= 0 {
		return ps.All[i]
	}
	if len(ps.All) == MaxResources {
		return nil
	}
	p := &Packer{
		Resource: resource, cluster: ps.cluster, tariff: newTariff(&Model{}),
		members: map[*cluster.Agent]*member{}, states: map[profile]*state{}, queues: map[string]*queue{},
	}
	p.reshapeAll()
	ps.All = append(ps.All, p)
	return p
}

// For returns the packer that places a shape, or nil. A constraint that its model does
// not list may rule out nearly all agents, which it would have to try one by one.
func (ps *Packers) For(shape *cluster.Shape) *Packer {
	if ps == nil || len(ps.All) == 0 {
		return nil
	}
	p := ps.byResource(shape)
	if p == nil || !p.model.lists(shape.Constraints[0]) || !p.model.lists(shape.Constraints[1]) {
		return nil
	}
	return p
}

// byResource returns the packer of a shape's devices. Work that needs none can strand
// one by taking the cpus beside it, so the first packer places that too.
func (ps *Packers) byResource(shape *cluster.Shape) *Packer {
	for _, p := range ps.All {
		if amount := p.amount(shape.Bundle.Scalars, p.Resource); amount > 0 {
			if !device.Placeable(amount) {
				return nil
			}
			return p
		}
	}
	if first := ps.All[0]; shape.GPU || ps.cluster.Settings.ShareGPUAgents || first.Resource != "gpus" {
		return first
	}
	return nil
}

// countedAhead is how many of a request's tasks are counted when it asks for them,
// so that work which cannot start is known too. The others count as they start:
// a count may be far more than will ever run.
const countedAhead = 64

// Declared counts the tasks that a request has asked for since its count was before.
func (ps *Packers) Declared(r *cluster.Request, before int) {
	if more := min(r.Spec.Count, countedAhead) - before; ps != nil && more > 0 {
		ps.count(more, r.Shape.Bundle.Scalars, constraintOf(r, r.Client))
	}
}

// Started counts a task that has been launched, unless its request has counted it.
func (ps *Packers) Started(t *cluster.Task) {
	if ps == nil {
		return
	}
	if r := t.Request; r == nil || r.Finished+r.Tasks.Len() > countedAhead {
		ps.count(1, t.Bundle.Scalars, constraintOf(r, t.Client))
	}
}

func (ps *Packers) count(tasks int, scalars vec.V, constraint placement.Constraint) {
	for _, p := range ps.All {
		amount := p.amount(scalars, p.Resource)
		if amount == 0 || amount > device.Most*device.Whole || !device.Placeable(amount) {
			continue
		}
		kind := Kind{Amount: amount, Constraint: constraint, CPUs: float64(p.amount(scalars, "cpus")), Mem: float64(p.amount(scalars, "mem"))}
		if p.History.arrive(kind, tasks) {
			p.refresh()
			ps.cluster.Note(cluster.ObstacleLifted) // a gang may fit, now that its first tasks go elsewhere
		}
	}
}

// constraintOf returns the constraint of a request, which may be nil, or else that of its client.
func constraintOf(r *cluster.Request, c *cluster.Client) placement.Constraint {
	if r != nil && !r.Spec.Constraint.IsZero() {
		return r.Spec.Constraint
	}
	return c.Constraint
}

// Ended counts a task that has ended.
func (ps *Packers) Ended(t *cluster.Task) {
	if ps == nil {
		return
	}
	for _, p := range ps.All {
		if len(t.Bundle.Devices.Of(p.Resource)) > 0 {
			p.History.Ends = min(p.History.Ends+oneTask, p.History.Arrivals)
		}
	}
}
