package packing

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/internal/census"
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// A bench is a cluster of GPU agents, and its packer.
type bench struct {
	*Packers
	t *testing.T
}

func newBench(t *testing.T) bench {
	state := cluster.New(cluster.Settings{ShareGPUAgents: true})
	require.NoError(t, state.AdmitNames([]string{"cpus", "gpus", "mem"}))
	return bench{New(state), t}
}

func (b bench) bundle(cpus, mem int, gpus int64) *ledger.Bundle {
	return b.cluster.Ledger.Bundle(resources.MustParse(fmt.Sprintf("cpus:%d;mem:%d;gpus:%v", cpus, mem, resources.Amount(gpus))))
}

func (b bench) addAgent(cpus, mem, gpus int, model string) {
	index, _ := b.cluster.Ledger.Names.Index("gpus")
	var parts device.Parts
	for i := range gpus {
		parts = append(parts, device.Part{Name: &device.Name{Resource: "gpus", ID: strconv.Itoa(i), Index: index}, Amount: device.Whole})
	}
	seq := b.cluster.NextSeq()
	host := census.Host{ID: resources.AgentID(fmt.Sprint(seq)), Attributes: placement.MustParseAttributes("model:" + model)}
	b.cluster.FileAgent(&cluster.Agent{Host: host, Seq: seq, Active: true}, b.bundle(cpus, mem, int64(gpus)*device.Whole).WithDevices(parts))
}

func modelIs(model string) (c placement.Constraint) {
	if model == "" {
		return c
	}
	return placement.MustRequire(placement.Condition{Name: "model", Op: placement.Equals, Value: model})
}

func (b bench) shape(cpus, mem int, gpus int64, model string) *cluster.Shape {
	return &cluster.Shape{Key: fmt.Sprint(cpus, mem, gpus, model), Bundle: b.bundle(cpus, mem, gpus), Constraints: [2]placement.Constraint{modelIs(model)}}
}

func (b bench) see(s *cluster.Shape, tasks int) { b.count(tasks, s.Bundle.Scalars, s.Constraints[0]) }

// plainValue is the rule as the manual gives it, with no cache and no shortcut.
func plainValue(m Model, ag *cluster.Agent, free []int64, cpus, mem int64) (value int64) {
	var weight, idle int64
	for _, k := range m.Kinds {
		weight += k.Weight
		n, each := split(k.Amount)
		var room, slots int64
		for _, f := range free {
			if f >= each {
				room, slots = room+f, slots+f/each
			}
		}
		if slots >= n && cpus >= int64(k.CPUs) && mem >= int64(k.Mem) && k.Constraint.Match(ag.Attributes) {
			fill := min(slots/n*k.Amount, int64(float64(cpus)*(float64(k.Amount)/k.CPUs)), int64(float64(mem)*(float64(k.Amount)/k.Mem)))
			value += k.Weight * (room + 2*fill)
		}
	}
	for _, f := range free {
		idle += f / device.Whole
	}
	size := int64(len(free))
	return value - weight*m.Lean*idle*(size-idle)/size
}

// An option is an agent and a device, with the order in which the rule ranks it.
type option struct {
	agent          *cluster.Agent
	steps, value   int64
	free, cpus, on int64
}

func (o option) compare(other option) int {
	return cmp.Or(cmp.Compare(o.steps, other.steps), cmp.Compare(o.value, other.value), cmp.Compare(o.free, other.free), cmp.Compare(o.cpus, other.cpus))
}

// plainOptions prices every device of an agent that a task could go on, the tightest first.
func plainOptions(p *Packer, ag *cluster.Agent, s *cluster.Shape) (options []option) {
	if !ag.FreeScalars.Covers(s.Bundle.Scalars) || !s.Constraints[0].Match(ag.Attributes) {
		return nil
	}
	var free []int64
	for _, part := range ag.Total.Devices {
		free = append(free, ag.Free.Devices.At(part.Name))
	}
	slices.Sort(free)
	n, each := split(p.amount(s.Bundle.Scalars, "gpus"))
	cpus, mem := p.amount(ag.FreeScalars, "cpus"), p.amount(ag.FreeScalars, "mem")
	for first := range len(free) - int(max(n, 1)) + 1 {
		if free[first] < each {
			continue
		}
		after := slices.Clone(free)
		for i := range int(n) {
			after[first+i] -= each
		}
		value := plainValue(p.model, ag, free, cpus, mem)
		loss := value - plainValue(p.model, ag, after, cpus-p.amount(s.Bundle.Scalars, "cpus"), mem-p.amount(s.Bundle.Scalars, "mem"))
		options = append(options, option{ag, p.tariff.inSteps(loss), value, ag.Free.Devices.Sum(), cpus, free[first] * min(n, 1)})
	}
	return options
}

func TestBestAgreesWithAScanOfEveryDevice(t *testing.T) {
	for seed := range uint64(6) {
		b, dice := newBench(t), rand.New(rand.NewPCG(seed, 1))
		for range 30 {
			b.addAgent(16<<dice.IntN(2), 64, 2<<dice.IntN(3), []string{"a", "a", "b"}[dice.IntN(3)])
		}
		var ends []func()
		for range 500 {
			if i := dice.IntN(150); seed > 0 && i < len(ends) {
				ends[i]()
				ends = slices.Delete(ends, i, i+1)
			}
			s := b.shape(1+dice.IntN(3), 4<<dice.IntN(2), []int64{0, 200, 330, 470, 810, 1000, 2000, 4000}[dice.IntN(8)], []string{"", "", "b"}[dice.IntN(3)])
			b.see(s, 1)
			if end := b.placeAndCheck(s, dice.Uint64N(5)); end != nil {
				ends = append(ends, end)
			}
		}
		assert.Equal(t, seed > 0, b.All[0].model.Step > 0, "only turnover brings steps")
	}
}

// placeAndCheck places a task on any agent but every fifth, and returns what ends it.
func (b bench) placeAndCheck(s *cluster.Shape, unfit uint64) (end func()) {
	p := b.For(s)
	if p == nil {
		return nil
	}
	suits := func(ag *cluster.Agent) bool { return ag.Seq%5 != unfit }
	var options []option
	for ag := range b.cluster.AgentList.All() {
		if suits(ag) {
			options = append(options, plainOptions(p, ag, s)...)
		}
	}
	choice := p.Best(s, suits)
	require.True(b.t, choice.Sure)
	require.Equal(b.t, len(options) == 0, choice.Agent == nil)
	if choice.Agent == nil {
		return nil
	}
	ag, got := choice.Agent, slices.MinFunc(plainOptions(p, choice.Agent, s), option.compare)
	require.Zero(b.t, got.compare(slices.MinFunc(options, option.compare)), "another agent is better")
	require.Equal(b.t, got.on, choice.on, "what is free on the device")

	taken := s.Bundle.WithDevices(ag.Free.Devices.Pick(ag.Total.Devices, s.Bundle.Scalars, nil))
	choice.Seat(taken, &ag.Free)
	for _, part := range taken.Devices {
		require.Equal(b.t, got.on, ag.Free.Devices.At(part.Name))
	}
	ag.SetAside(taken)
	return func() {
		ag.PutBack(taken)
		b.Ended(&cluster.Task{Holding: cluster.Holding{Bundle: taken}})
	}
}

func TestAlikeAgentsAreTriedInOrderOfArrivalUpToABound(t *testing.T) {
	b := newBench(t)
	for range 2 * maxRefusals {
		b.addAgent(8, 8, 1, "a")
	}
	var tried []uint64
	choice := b.All[0].Best(b.shape(1, 1, 500, ""), func(ag *cluster.Agent) bool {
		tried = append(tried, ag.Seq)
		return false
	})
	assert.Equal(t, Choice{}, choice)
	require.Len(t, tried, maxRefusals)
	assert.True(t, slices.IsSorted(tried))
	assert.EqualValues(t, maxRefusals, tried[maxRefusals-1])
}

func TestAKindWeighsMoreIfFewDevicesSuitIt(t *testing.T) {
	b := newBench(t)
	b.addAgent(8, 8, 1, "rare")
	b.addAgent(8, 8, 7, "common")
	b.see(b.shape(1, 1, 500, ""), 1)
	b.see(b.shape(1, 1, 500, "rare"), 1)
	b.see(b.shape(1, 1, 500, "absent"), 2)
	var weights []int64
	for _, k := range b.All[0].Model().Kinds {
		weights = append(weights, k.Weight)
	}
	assert.Equal(t, []int64{8 * oneTask, oneTask}, weights)
}

func TestOldKindsAreForgotten(t *testing.T) {
	b := newBench(t)
	b.addAgent(8, 8, 1, "a")
	b.see(b.shape(1, 1, 300, ""), 1)
	for range 5 {
		require.EqualValues(t, 300, b.All[0].History.Kinds()[0].Amount)
		b.see(b.shape(1, 1, 500, ""), shortestPeriod)
	}
	kinds := b.All[0].History.Kinds()
	require.Len(t, kinds, 1)
	assert.EqualValues(t, 500, kinds[0].Amount)
}
