package queue

import (
	"strconv"
	"strings"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/placement"
)

// AddShape gives a request its shape, and starts counting its neighbours.
func (q *Queue) AddShape(r *cluster.Request) {
	r.Shape = q.shapeOf(r)
	q.WatchNeighbors(r)
}

// RemoveShape undoes [Queue.AddShape].
func (q *Queue) RemoveShape(r *cluster.Request) {
	q.dropShape(r.Shape)
	q.UnwatchNeighbors(r)
	r.Shape, r.Fit.Cursors = nil, nil
}

// UpdateShape follows a change in the settings of a request's framework.
func (q *Queue) UpdateShape(r *cluster.Request) {
	old := r.Shape
	r.Shape, r.Fit.Cursors = q.shapeOf(r), nil
	q.dropShape(old)
	q.TouchJob(r.Job)
}

func (q *Queue) shapeOf(r *cluster.Request) *cluster.Shape {
	spec := &r.Spec
	gpu := r.Framework.Spec.GPU
	for item := range spec.Resources.All() {
		gpu = gpu || item.Name() == "gpus"
	}
	key := strings.Join([]string{
		spec.Resources.String(), strconv.Itoa(spec.Ports), strconv.FormatBool(gpu),
		spec.Constraint.String(), r.Client.Constraint.String(), cluster.TolerationsKey(r.Tolerations),
	}, "\n")
	s := q.Demand.Shapes[key]
	if s == nil {
		s = &cluster.Shape{
			Key: key, Bundle: q.Ledger.Bundle(spec.Resources), Ports: spec.Ports, GPU: gpu,
			Constraints: [2]placement.Constraint{spec.Constraint, r.Client.Constraint}, Tolerations: r.Tolerations,
		}
		s.Queue.SetNeeds(s.Bundle.Scalars)
		s.Plain = s.Ports == 0 && !s.Bundle.HasItems() && s.Bundle.Shared.IsEmpty()
		s.MayFit = func(ag *cluster.Agent) bool {
			return ag.FreeScalars.Covers(s.Queue.Needs) && fit.FitsDevices(&ag.Free, ag, s) && !q.fit.ShutsOut(ag, s).Blocks()
		}
		s.Anchors = q.AnchorsOf(spec.Constraint)
		if s.Anchors == nil {
			s.Anchors = q.AnchorsOf(r.Client.Constraint)
		}
		q.Demand.Shapes[key] = s
	}
	s.Users++
	return s
}

func (q *Queue) dropShape(s *cluster.Shape) {
	s.Users--
	if s.Users == 0 {
		delete(q.Demand.Shapes, s.Key)
	}
}
