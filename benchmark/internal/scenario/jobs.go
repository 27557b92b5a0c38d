package scenario

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/benchmark/internal/input"
)

func (b *builder) addJob(spec jobSpec) error {
	f := &fields{}
	f.require("duration", spec.Duration != nil)
	job := Job{
		ID:   f.id("id", spec.ID),
		Role: spec.Role, Path: parse(f, "role", spec.Role, parseRole),
		Tasks: f.count("tasks", spec.Tasks, b.tasks, maxTasks),
		Gang:  spec.Gang, Priority: spec.Priority, Protected: spec.Protected,
		Submit:          f.seconds("submit", spec.Submit, 0),
		Duration:        f.span("duration", spec.Duration),
		Estimate:        f.span("estimate", spec.Estimate),
		Deadline:        f.seconds("deadline", spec.Deadline, Never),
		CheckpointEvery: f.span("checkpoint_every", spec.CheckpointEvery),
		Save:            f.seconds("save_seconds", spec.SaveSeconds, Never),
		Restore:         f.seconds("restore_seconds", spec.RestoreSeconds, 0),
		RecordedWait:    Never,
		Retry:           f.retry(spec.Retry),
	}
	job.Parts = []Part{{job.Tasks, b.share(Shape{
		Resources:   parse(f, "resources", spec.Resources, parseResources),
		Constraint:  f.constraint("require", spec.Require),
		Labels:      parse(f, "labels", spec.Labels, placement.ParseAttributes),
		Neighbors:   f.neighbors(spec.Neighbors),
		Prefer:      f.preferences(spec.Prefer),
		Tolerations: f.tolerations(spec.Tolerations),
	})}}
	if spec.Min != nil {
		job.Gang, job.Min = true, f.count("min", spec.Min, 0, maxGangTasks)
	}
	if job.Min > job.Tasks {
		f.check("min", fmt.Errorf("%d is more than its %d tasks", job.Min, job.Tasks))
	}
	for _, after := range spec.FailAfter {
		job.FailAfter = append(job.FailAfter, f.span("fail_after", &after))
	}
	if job.Gang && job.Tasks > maxGangTasks {
		f.check("tasks", fmt.Errorf("%w: a gang has at most %d", input.ErrLimit, maxGangTasks))
	}
	f.check("id", claim(b.jobIDs, job.ID))
	b.keep(job)
	return f.within(fmt.Sprintf("job %.64q", spec.ID))
}

func (b *builder) keep(job Job) {
	b.jobIDs[job.ID] = true
	b.Jobs = append(b.Jobs, job)
	b.tasks += job.Tasks
}

// share returns the one copy of a shape.
func (b *builder) share(shape Shape) *Shape {
	key := fmt.Sprintf("%q %q %#v %q %q %q", shape.Resources, shape.Constraint, shape.Tolerations, shape.Prefer, shape.Labels, shape.Neighbors)
	if b.shapes[key] == nil {
		shape.Scalars = scalars(shape.Resources)
		b.shapes[key] = &shape
	}
	return b.shapes[key]
}

func (f *fields) constraint(key string, attributes map[string]string) (constraint placement.Constraint) {
	if len(attributes) == 0 {
		return constraint
	}
	var conditions []placement.Condition
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		conditions = append(conditions, placement.Condition{Name: name, Op: placement.Equals, Value: attributes[name]})
	}
	constraint, err := placement.Require(conditions...)
	f.check(key, err)
	return constraint
}

func (f *fields) tolerations(specs []tolerationSpec) (tolerations []placement.Toleration) {
	for _, spec := range specs {
		t := placement.Toleration{Key: spec.Key, AnyValue: true}
		// A toleration longer than any run is one for ever, and a negative one is over at once.
		if spec.Seconds != nil && *spec.Seconds <= input.MaxTime.Seconds() {
			t.For = placement.For(f.seconds("tolerations", new(max(0, *spec.Seconds)), 0))
		}
		f.require("tolerations: key", spec.Key != "")
		f.check("tolerations", t.Validate())
		tolerations = append(tolerations, t)
	}
	return tolerations
}

func (f *fields) preferences(specs []map[string]string) (constraints []placement.Constraint) {
	for _, attributes := range specs {
		constraints = append(constraints, f.constraint("prefer", attributes))
	}
	return constraints
}

func (f *fields) neighbors(specs []neighborSpec) (neighbors []placement.Neighbor) {
	for _, spec := range specs {
		n := placement.Neighbor{Attribute: spec.Attribute, Tasks: f.constraint("neighbors: tasks", spec.Tasks), Prefer: spec.Prefer}
		n.Wait = f.period("neighbors: wait", spec.Wait)
		f.check("neighbors: rule", n.Rule.UnmarshalText([]byte(spec.Rule)))
		f.check("neighbors", n.Validate())
		neighbors = append(neighbors, n)
	}
	return neighbors
}

func (f *fields) retry(spec retrySpec) allocator.Retry {
	_, err := notNegative(spec.Max)
	f.check("retry: max", err)
	return allocator.Retry{Max: spec.Max, Backoff: f.period("retry: backoff", spec.Backoff), Elsewhere: spec.Elsewhere}
}
