package allocator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/placement"
)

// A shape is what requests ask of an agent, whoever makes them. Requests of one
// shape share the search for an agent, and sleep together when there is none.
type shape struct {
	key   string
	users int

	bundle *bundle
	ports  int
	plain  bool // it is only loose scalars
	// constraints are the request's and its framework's.
	constraints [2]placement.Constraint
	tolerations []placement.Toleration
	gpu         bool

	anchors []label // of either constraint

	classes list.List[class]
	cursor  capacity.Cursor[agent]
	mayFit  func(*agent) bool
	standing
}

// enshape gives a request its shape, and starts counting its neighbours.
func (a *Allocator) enshape(r *request) {
	r.shape = a.shapeOf(r)
	a.watchNeighbors(r)
}

func (a *Allocator) unshape(r *request) {
	a.dropShape(r.shape)
	a.unwatchNeighbors(r)
	r.shape, r.cursors = nil, nil
}

// reshape follows a change in the settings of a request's framework.
func (a *Allocator) reshape(r *request) {
	old := r.shape
	r.shape, r.cursors = a.shapeOf(r), nil
	a.dropShape(old)
	a.touchJob(r.job)
}

func (a *Allocator) shapeOf(r *request) *shape {
	spec := &r.spec
	gpu := r.framework.spec.GPU
	for item := range spec.Resources.All() {
		gpu = gpu || item.Name() == "gpus"
	}
	key := strings.Join([]string{
		spec.Resources.String(), strconv.Itoa(spec.Ports), strconv.FormatBool(gpu),
		spec.Constraint.String(), r.client.constraint.String(), tolerationsKey(r.tolerations),
	}, "\n")
	s := a.demand.shapes[key]
	if s == nil {
		s = &shape{
			key: key, bundle: a.ledger.Bundle(spec.Resources), ports: spec.Ports, gpu: gpu,
			constraints: [2]placement.Constraint{spec.Constraint, r.client.constraint}, tolerations: r.tolerations,
		}
		s.plain = s.ports == 0 && s.bundle.Fixed.IsEmpty() && s.bundle.Shared.IsEmpty()
		s.mayFit = func(ag *agent) bool { return ag.FreeScalars.Covers(s.bundle.Scalars) && !a.shutsOut(ag, s).stands() }
		s.anchors = a.anchorsOf(spec.Constraint)
		if s.anchors == nil {
			s.anchors = a.anchorsOf(r.client.constraint)
		}
		a.demand.shapes[key] = s
	}
	s.users++
	return s
}

func (a *Allocator) dropShape(s *shape) {
	s.users--
	if s.users == 0 {
		delete(a.demand.shapes, s.key)
	}
}

func tolerationsKey(tolerations []placement.Toleration) string {
	var key strings.Builder
	for _, t := range tolerations {
		fmt.Fprintf(&key, "%q %q %t %d %d;", t.Key, t.Value, t.AnyValue, t.Effect, t.For)
	}
	return key.String()
}

// firstFor returns the first agent that a shape may fit, for someone, or nil.
func (a *Allocator) firstFor(s *shape) *agent {
	if !a.pinned(s) {
		return a.index.First(&s.cursor, s.bundle.Scalars, s.mayFit)
	}
	if agents := a.agentsFor(s); len(agents) > 0 {
		return agents[0]
	}
	return nil
}

// maxPinned is the most agents that are quicker to look at than to search for.
const maxPinned = 32

// pinned reports whether a shape's constraints confine it to a few agents.
func (a *Allocator) pinned(s *shape) bool {
	return s.anchors != nil && a.anchoredTo(s.anchors) <= maxPinned
}

// agentsFor returns, in packing order, the agents that a shape may fit.
func (a *Allocator) agentsFor(s *shape) (agents []*agent) {
	collect := func(ag *agent) bool {
		if s.mayFit(ag) {
			agents = append(agents, ag)
		}
		return true
	}
	if !a.pinned(s) {
		a.index.Ascend(s.bundle.Scalars, collect)
		return agents
	}
	for _, l := range s.anchors {
		for ag := range a.labelled(l) {
			collect(ag)
		}
	}
	slices.SortFunc(agents, func(x, y *agent) int { return a.index.Compare(&x.entry, &y.entry) })
	return slices.Compact(agents)
}
