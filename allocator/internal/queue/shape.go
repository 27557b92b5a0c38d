package queue

import (
	"strconv"
	"strings"

	"github.com/tender/tender/allocator/internal/capacity"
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
	gpu := r.Framework.Spec.GPU
	for item := range r.Spec.Resources.All() {
		gpu = gpu || item.Name() == "gpus"
	}
	// Requests tend to come in runs of one shape, and comparing costs less than spelling a key.
	if q.lastShape == nil || !isShapeOf(q.lastShape, r, gpu) {
		q.lastShape = q.findShape(r, gpu)
	}
	q.lastShape.Users++
	return q.lastShape
}

// isShapeOf may miss a shape that has tolerations.
func isShapeOf(s *cluster.Shape, r *cluster.Request, gpu bool) bool {
	return s.Ports == r.Spec.Ports && s.GPU == gpu && len(s.Tolerations)+len(r.Tolerations) == 0 &&
		s.Bundle.Resources.Equal(r.Spec.Resources) &&
		s.Constraints[0].String() == r.Spec.Constraint.String() && s.Constraints[1].String() == r.Client.Constraint.String()
}

// findShape returns a request's shape, making it if there is none.
func (q *Queue) findShape(r *cluster.Request, gpu bool) *cluster.Shape {
	spec := &r.Spec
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
		s.Sketch = capacity.RequiredBy(spec.Constraint) | capacity.RequiredBy(r.Client.Constraint)
		s.Queue.SetNeeds(s.Bundle.Scalars)
		s.Plain = s.Ports == 0 && !s.Bundle.HasItems() && s.Bundle.Shared.IsEmpty()
		s.MayFit = func(ag *cluster.Agent) bool {
			return ag.FreeScalars.Covers(s.Queue.Needs) && fit.FitsDevices(&ag.Free, ag, s) && !q.fit.ShutsOut(ag, s).Blocks()
		}
		q.Demand.Shapes[key] = s
	}
	return s
}

func (q *Queue) dropShape(s *cluster.Shape) {
	s.Users--
	if s.Users == 0 {
		delete(q.Demand.Shapes, s.Key)
		q.lastShape = nil
	}
}
