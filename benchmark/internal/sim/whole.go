package sim

import (
	"cmp"
	"container/heap"
	"maps"
	"slices"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// offersAtOnce keeps one small job from drawing, and then declining, the whole cluster.
const offersAtOnce = 8

// whole frameworks keep their own queues, and fill each offer from them.
//
// They refuse what is left for ever, since no waiting shape fits it. That stays
// true until another shape starts to wait or a taint changes, and then they revive.
type whole struct {
	*simulation
	lines       map[allocator.FrameworkID][]*line // those that are not empty
	queued      []bool                            // by job
	withDevices map[resources.AgentID]*allocator.Agent
	taints      map[resources.AgentID][]placement.Taint
}

// A line is a framework's waiting jobs of one shape.
type line struct {
	shape *scenario.Shape
	jobs  queue[*job]
}

// Before orders a framework's jobs as the allocator orders requests.
func (j *job) Before(k *job) bool {
	return cmp.Or(cmp.Compare(k.Priority, j.Priority), cmp.Compare(j.Deadline, k.Deadline), cmp.Compare(j.index, k.index)) < 0
}

func newWhole(s *simulation) *whole {
	w := &whole{
		simulation:  s,
		lines:       map[allocator.FrameworkID][]*line{},
		queued:      make([]bool, len(s.jobs)),
		taints:      map[resources.AgentID][]placement.Taint{},
		withDevices: map[resources.AgentID]*allocator.Agent{},
	}
	for i, agent := range s.scenario.Agents {
		if len(agent.Devices) > 0 {
			w.withDevices[agent.ID] = &s.scenario.Agents[i]
		}
	}
	return w
}

// describe asks for tainted agents too, if any of the jobs might tolerate them.
func (*whole) describe(jobs []*job) allocator.Framework {
	path := []roles.Path{jobs[0].Path}
	f := allocator.Framework{ID: jobs[0].framework(), Roles: path, Suppressed: path, GPU: true, MaxOffers: offersAtOnce}
	if slices.ContainsFunc(jobs, func(j *job) bool { return len(j.Shape(0).Tolerations) > 0 }) {
		f.Tolerations = []placement.Toleration{{AnyValue: true}}
	}
	return f
}

func (w *whole) submit(j *job) error {
	if w.queued[j.index] {
		return nil
	}
	w.queued[j.index] = true
	lines := w.lines[j.framework()]
	if i := slices.IndexFunc(lines, func(l *line) bool { return l.shape == j.Shape(0) }); i >= 0 {
		heap.Push(&lines[i].jobs, j)
		return nil
	}
	w.lines[j.framework()] = append(lines, &line{j.Shape(0), queue[*job]{j}})
	return w.alloc.Revive(j.framework())
}

func (w *whole) requeue(j *job) error { return w.submit(j) }

func (w *whole) withdraw(j *job) error {
	if !w.queued[j.index] {
		return nil
	}
	for _, l := range w.lines[j.framework()] {
		w.trim(l)
	}
	return w.tidy(j.framework())
}

// trim makes sure that the first job of a line, if any, has a task waiting.
func (w *whole) trim(l *line) {
	for len(l.jobs) > 0 && l.jobs[0].waiting() == 0 {
		w.queued[heap.Pop(&l.jobs).(*job).index] = false
	}
}

// tidy drops empty lines, and suppresses offers when none is left.
func (w *whole) tidy(id allocator.FrameworkID) error {
	w.lines[id] = slices.DeleteFunc(w.lines[id], func(l *line) bool { return len(l.jobs) == 0 })
	if len(w.lines[id]) > 0 {
		return nil
	}
	delete(w.lines, id)
	return w.alloc.Suppress(id)
}

func (w *whole) retainted(e scenario.Event) error {
	agent, err := w.alloc.Agent(e.Agent)
	if err != nil {
		return err
	}
	w.taints[e.Agent] = agent.Taints
	for _, id := range slices.Sorted(maps.Keys(w.lines)) {
		if err := w.alloc.Revive(id); err != nil {
			return err
		}
	}
	return nil
}

func (w *whole) answer(offers []*allocator.Offer) error {
	for _, offer := range offers {
		if err := w.fill(offer); err != nil {
			return err
		}
	}
	return nil
}

// fill starts tasks on an offer, in the order of their jobs, until no more fit.
func (w *whole) fill(offer *allocator.Offer) error {
	accept := allocator.Accept{Framework: offer.Framework, Offers: []allocator.OfferID{offer.ID}, Refuse: allocator.Forever}
	var jobs []*job
	var members []member
	lines := slices.DeleteFunc(slices.Clone(w.lines[offer.Framework]), func(l *line) bool { return !w.suits(l.shape, offer) })
	for rest, free := offer.Resources, offer.Devices; len(lines) > 0; {
		first := 0
		for i, l := range lines {
			if l.jobs[0].Before(lines[first].jobs[0]) {
				first = i
			}
		}
		l := lines[first]
		taken, left, short := rest.Take(l.shape.Resources)
		fits := short == nil
		var devices []allocator.Device
		if agent := w.withDevices[offer.Agent]; fits && agent != nil {
			devices, free, fits = takeDevices(agent, free, l.shape)
		}
		if fits {
			j := l.jobs[0]
			m := w.place(j, offer.Agent, devices)
			rest, jobs, members = left, append(jobs, j), append(members, m)
			accept.Tasks = append(accept.Tasks, allocator.Task{ID: m.id, Resources: taken, Devices: devices})
			w.trim(l)
		}
		if !fits || len(l.jobs) == 0 {
			lines = slices.Delete(lines, first, first+1)
		}
	}
	if len(jobs) == 0 {
		return w.alloc.Decline(allocator.Decline{Framework: accept.Framework, Offers: accept.Offers, Refuse: accept.Refuse})
	}
	return w.launch(accept, jobs, members)
}

func (w *whole) launch(accept allocator.Accept, jobs []*job, members []member) error {
	if err := w.alloc.Accept(accept); err != nil {
		return err
	}
	for i, j := range jobs {
		// A task inherits what the framework tolerates, which is too much.
		own := allocator.TaskUpdate{ID: members[i].id, Tolerations: append([]placement.Toleration{}, j.Shape(0).Tolerations...)}
		if err := w.alloc.UpdateTask(own); err != nil {
			return err
		}
		if err := w.start(j, members[i]); err != nil {
			return err
		}
	}
	return w.tidy(accept.Framework)
}

// suits reports whether a shape may run on an offer's agent, and is not plainly too large.
func (w *whole) suits(shape *scenario.Shape, offer *allocator.Offer) bool {
	for _, taint := range w.taints[offer.Agent] {
		period, tolerated := placement.Tolerance(taint, shape.Tolerations)
		if taint.Effect == placement.NoSchedule && !tolerated || taint.Effect == placement.NoExecute && period != never {
			return false
		}
	}
	return offer.Resources.Covers(shape.Scalars) && shape.Constraint.Match(offer.Attributes)
}

// explain asks about a request made for the purpose: all that the allocator
// knows of the framework itself is that it refuses everything.
func (w *whole) explain(j *job) (allocator.Explanation, error) {
	probe := sized{}.describe([]*job{j})
	probe.ID = allocator.FrameworkID("job " + j.ID) // no role has a space
	if err := w.alloc.AddFramework(probe); err != nil {
		return allocator.Explanation{}, err
	}
	if err := w.declare(probe.ID, j); err != nil {
		return allocator.Explanation{}, err
	}
	explanation, err := w.alloc.Explain(allocator.Subject{Framework: probe.ID, Request: allocator.RequestID(j.ID)})
	if err != nil {
		return explanation, err
	}
	return explanation, w.alloc.RemoveFramework(probe.ID)
}
