package allocator

import (
	"fmt"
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

	classes   list.List[class]
	inPass    int // classes
	cursor    capacity.Cursor[agent]
	mayFit    func(*agent) bool
	asleep    bool
	watch     capacity.Watch[shape]
	awakeLink list.Link[shape]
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
		a.demand.shapes[key] = s
	}
	s.users++
	return s
}

func (a *Allocator) dropShape(s *shape) {
	if s.users--; s.users == 0 {
		a.demand.sleepers.Remove(&s.watch)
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
	return a.index.First(&s.cursor, s.bundle.Scalars, s.mayFit)
}

func (d *demand) fileShape(s *shape) {
	d.awake.Keep(&s.awakeLink, s, !s.asleep && s.classes.Len() > 0)
}

// retire puts a shape to sleep if it fits nowhere, and reports whether it did.
func (a *Allocator) retire(s *shape) bool {
	if s.asleep || a.firstFor(s) != nil {
		return s.asleep
	}
	s.asleep = true
	a.demand.sleepers.Add(&s.watch, s, s.bundle.Scalars)
	a.demand.fileShape(s)
	for k := range s.classes.All() {
		a.pass.drop(k)
	}
	return true
}

// wakeShapes wakes the shapes that fit an agent that has grown.
func (a *Allocator) wakeShapes() {
	d := &a.demand
	var grew bool
	if d.peak, grew = a.index.Peak(d.peak); !grew {
		return
	}
	for _, s := range d.sleepers.Within(d.peak) {
		if a.firstFor(s) != nil {
			s.asleep = false
			d.sleepers.Remove(&s.watch)
			d.fileShape(s)
		}
	}
}
