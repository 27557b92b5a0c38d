package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
	"github.com/tender/tender/resources"
)

// probeShapes is how many of the commonest shapes stand for the workload.
const probeShapes = 64

// strandedShares returns, for each resource that devices back, the share of the
// cluster's time that was free but of no use. Free space is of no use to a task that
// does not fit its agent, or its device. That is averaged over the workload's tasks
// that ask for the resource and would fit the agent if it were empty.
func strandedShares(r *sim.Result) map[string]float64 {
	sc, stranded := r.Scenario, map[string]float64{}
	if !slices.ContainsFunc(sc.Agents, func(a allocator.Agent) bool { return len(a.Devices) > 0 }) {
		return nil
	}
	steps := map[resources.AgentID][]step{}
	for i := range r.Attempts {
		a := &r.Attempts[i]
		steps[a.Agent] = append(steps[a.Agent], step{a.Start, -1, a}, step{a.End, 1, a})
	}
	probes := map[string][]scenario.Part{}
	for i := range sc.Agents {
		agent := &sc.Agents[i]
		slices.SortStableFunc(steps[agent.ID], func(a, b step) int { return cmp.Compare(a.at, b.at) })
		for _, name := range slices.Compact(each(agent.Devices, func(d allocator.Device) string { return d.Resource })) {
			if _, known := probes[name]; !known {
				probes[name] = commonest(sc, name)
			}
			stranded[name] += newSpace(agent, name).stranded(sc, steps[agent.ID], probes[name])
		}
	}
	for name, amount := range stranded {
		stranded[name] = ratio(amount, sc.Capacity.Get(name).Float64()*seconds(r.End))
	}
	return stranded
}

// A step is an attempt's start, which takes from what is free, or its end.
type step struct {
	at      time.Duration
	sign    resources.Amount
	attempt *sim.Attempt
}

// commonest counts the tasks of each shape that asks for a resource.
func commonest(sc *scenario.Scenario, resource string) (shapes []scenario.Part) {
	place := map[*scenario.Shape]int{}
	for i := range sc.Jobs {
		for _, part := range sc.Jobs[i].Parts {
			if at, known := place[part.Shape]; known {
				shapes[at].Tasks += part.Tasks
			} else if part.Shape.Scalars.Get(resource) > 0 {
				place[part.Shape], shapes = len(shapes), append(shapes, part)
			}
		}
	}
	slices.SortStableFunc(shapes, func(a, b scenario.Part) int { return b.Tasks - a.Tasks })
	return shapes[:min(probeShapes, len(shapes))]
}

// A space is what an agent has free, and each of its devices of one resource.
type space struct {
	agent    *allocator.Agent
	resource string
	scalars  map[string]resources.Amount
	devices  []resources.Amount
	place    map[string]int // of a device, by ID
}

func newSpace(agent *allocator.Agent, resource string) *space {
	s := &space{agent: agent, resource: resource, scalars: maps.Collect(agent.Resources.Quantities().All()), place: map[string]int{}}
	for _, d := range agent.Devices {
		if d.Resource == resource {
			s.place[d.ID], s.devices = len(s.devices), append(s.devices, resources.Unit)
		}
	}
	return s
}

// stranded plays an agent's steps, and returns the resource-seconds that were of no use.
func (s *space) stranded(sc *scenario.Scenario, steps []step, probes []scenario.Part) (total float64) {
	probes = slices.DeleteFunc(slices.Clone(probes), func(p scenario.Part) bool {
		return s.usable(p.Shape) == 0 || !p.Shape.Constraint.Match(s.agent.Attributes)
	})
	for i, step := range steps {
		if i > 0 && step.at > steps[i-1].at {
			total += float64(s.useless(probes) * seconds(step.at-steps[i-1].at))
		}
		for name, amount := range sc.Jobs[step.attempt.Job].Shape(step.attempt.Task).Scalars.All() {
			s.scalars[name] += step.sign * amount
		}
		for _, d := range step.attempt.Devices {
			if d.Resource == s.resource {
				s.devices[s.place[d.ID]] += step.sign * d.Amount
			}
		}
	}
	return total
}

// useless returns the mean of what is free, but not for a task.
func (s *space) useless(probes []scenario.Part) float64 {
	free := s.scalars[s.resource]
	if free == 0 {
		return 0
	}
	var sum, tasks float64
	for _, p := range probes {
		sum += float64(float64(p.Tasks) * (free - s.usable(p.Shape)).Float64())
		tasks += float64(p.Tasks)
	}
	return ratio(sum, tasks)
}

// usable returns what is free on the devices that a task could have, if it fits at all.
func (s *space) usable(shape *scenario.Shape) (room resources.Amount) {
	for name, amount := range shape.Scalars.All() {
		if amount > s.scalars[name] {
			return 0
		}
	}
	need := shape.Scalars.Get(s.resource)
	for _, free := range s.devices {
		if free >= min(need, resources.Unit) {
			room += free
		}
	}
	if room < need || need > resources.Unit && need%resources.Unit != 0 {
		return 0
	}
	return room
}
