package packing

import (
	"math"

	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/internal/vec"
)

// A need is what one task asks of an agent.
type need struct {
	// devices is how many it takes, and each how much of every one.
	devices, each int64
	cpus, mem     int64
}

// A term is a kind of the model, in the form that is quickest to price with.
type term struct {
	need
	weight int64
	bit    uint64
	// inverse stands for a division by each. perCPU and perMem are how much of the
	// devices such tasks use with a thousandth of a cpu, and of memory.
	inverse        int64
	perCPU, perMem float64
}

// inverseBits is enough to make the division exact for amounts up to a whole device.
const inverseBits = 20

func newTerm(k *Kind, bit uint64) term {
	t := term{need: need{cpus: int64(min(k.CPUs, vec.MaxTotal)), mem: int64(min(k.Mem, vec.MaxTotal))}, weight: k.Weight, bit: bit}
	t.devices, t.each = split(k.Amount)
	t.inverse = (1<<inverseBits + t.each - 1) / t.each
	t.perCPU, t.perMem = float64(k.Amount)/max(k.CPUs, 1), float64(k.Amount)/max(k.Mem, 1)
	return t
}

// A reach is what a kind can use of some devices: room is what is free on those that
// have enough for it, and slots is how many of its parts they hold.
type reach struct{ room, slots int64 }

// reachOn returns a kind's reach on one device.
func (t *term) reachOn(free int64) reach {
	if free < t.each {
		return reach{}
	}
	return reach{free, free * t.inverse >> inverseBits}
}

func (r reach) plus(o reach, times int64) reach {
	return reach{r.room + times*o.room, r.slots + times*o.slots}
}

// value returns what an agent is worth to a kind. Room alone would miss that a gap
// may hold its tasks badly, or that cpus or memory will run out first.
func (t *term) value(r reach, cpus, mem int64) int64 {
	if r.slots < t.devices || cpus < t.cpus || mem < t.mem {
		return 0
	}
	if t.devices > 1 {
		r.slots -= r.slots % t.devices
	}
	fill := r.slots * t.each
	if most := float64(cpus) * t.perCPU; t.cpus > 0 && most < float64(fill) {
		fill = int64(most)
	}
	if most := float64(mem) * t.perMem; t.mem > 0 && most < float64(fill) {
		fill = int64(most)
	}
	return t.weight * (r.room + 2*fill)
}

// A prospect is a term that fits an agent, with its reach there. There are many, so it is small.
type prospect struct{ term, room, slots int32 }

// A tariff prices agents by one model.
type tariff struct {
	terms      []term
	lean, step int64
}

func newTariff(m *Model) *tariff {
	var weight int64
	terms := make([]term, len(m.Kinds))
	for i := range m.Kinds {
		terms[i] = newTerm(&m.Kinds[i], m.bitOf(m.Kinds[i].Constraint))
		weight += terms[i].weight
	}
	return &tariff{terms: terms, lean: weight * m.Lean, step: max(1, weight*m.Step)}
}

// appraise works out what a state is worth now, once for all the shapes.
func (f *tariff) appraise(s *state) {
	if s.appraiser == f {
		return
	}
	var buffer [MaxKinds]prospect
	prospects := buffer[:0]
	s.appraiser, s.value = f, -f.mixedCost(s.idle, s.devices)
	for i := range f.terms {
		t := &f.terms[i]
		if s.mask&t.bit != t.bit {
			continue
		}
		r := reach{}.plus(t.reachOn(device.Whole), s.idle)
		for free := range s.gaps.all() {
			r = r.plus(t.reachOn(free), 1)
		}
		if value := t.value(r, s.freeCPUs, s.freeMem); value > 0 {
			s.value += value
			prospects = append(prospects, prospect{int32(i), int32(r.room), int32(r.slots)})
		}
	}
	s.prospects = append(s.prospects[:0], prospects...)
}

// mixedCost is highest for an agent with half its devices idle, and zero with all or none.
func (f *tariff) mixedCost(idle, devices int64) int64 {
	if devices == 0 {
		return 0
	}
	return f.lean * (idle * (devices - idle)) / devices
}

// loss returns the value that a state loses to a task on devices that have free left.
func (f *tariff) loss(s *state, n *need, free int64) int64 {
	idle := s.idle
	if free == device.Whole {
		idle -= n.devices
	}
	cpus, mem, after := s.freeCPUs-n.cpus, s.freeMem-n.mem, -f.mixedCost(idle, s.devices)
	for _, k := range s.prospects {
		t, r := &f.terms[k.term], reach{int64(k.room), int64(k.slots)}
		r = r.plus(t.reachOn(free), -n.devices).plus(t.reachOn(free-n.each), n.devices)
		after += t.value(r, cpus, mem)
	}
	return s.value - after
}

// inSteps rounds a loss to the nearest step.
func (f *tariff) inSteps(loss int64) int64 {
	if loss < 0 {
		return (loss - f.step/2) / f.step
	}
	return (loss + f.step/2) / f.step
}

// price returns the least loss, in steps, at which a state can take a task that fits
// it, and what is free on the device that the task then goes on: the tightest of equals.
func (f *tariff) price(s *state, n *need) (steps, on int64) {
	if s.devices == 0 {
		return 0, 0
	}
	f.appraise(s)
	if n.devices == 0 {
		return f.inSteps(f.loss(s, n, 0)), 0
	}
	steps = math.MaxInt64
	try := func(free int64) {
		if loss := f.inSteps(f.loss(s, n, free)); loss < steps {
			steps, on = loss, free
		}
	}
	least := n.each
	for free := range s.gaps.all() {
		if free >= least {
			try(free)
			least = free + 1
		}
	}
	if s.idle >= n.devices {
		try(device.Whole)
	}
	return steps, on
}
