package allocator

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/tender/tender/resources"
)

// withDevices is in no history but those that ask for it. It makes most work use
// devices, which would otherwise seldom be what is short.
const withDevices feature = 1 << 62

func TestRandomCallsOnDevices(t *testing.T) { playEveryGame(t, withDevices) }

// equipped gives most agents devices. Their IDs vary, so that an update loses some.
func (w world) equipped(spec Agent) Agent {
	if !w.has(withDevices) {
		return spec
	}
	spec.Resources = sumOf(spec.Resources, items(
		fmt.Sprint("gpus:", w.between(1, 2)), oneOf(w.dice, "", "", "fpgas:2"),
		orElse(w, withReservations, 3, fmt.Sprintf("gpus(%s):1", w.path())),
	))
	for _, name := range []string{"gpus", "fpgas"} {
		if w.oneIn(8) {
			continue
		}
		first := oneOf(w.dice, 8, 8, 8, 9)
		for i := range int(spec.Resources.Quantities().Get(name) / resources.Unit) {
			spec.Devices = append(spec.Devices, Device{Resource: name, ID: strconv.Itoa(first + i)})
		}
	}
	return spec
}

// onDevices makes most tasks need devices, and little else.
func (w world) onDevices(needs resources.Resources) resources.Resources {
	if !w.has(withDevices) || w.oneIn(5) {
		return needs
	}
	if w.oneIn(2) {
		needs = items("cpus:0.5")
	}
	return sumOf(needs, items(
		fmt.Sprint("gpus:", oneOf(w.dice, 0.2, 0.3, 0.4, 0.5, 0.5, 0.6, 0.6, 0.8, 1, 1, 1, 2, 1.5)),
		oneOf(w.dice, "", "", "", "", "", "fpgas:0.6", "fpgas:1"),
	))
}

// allThatOneTaskCanUse returns nothing, which means all, but for a whole offer of
// devices. Of that it returns all but the devices, and one device of each resource.
func allThatOneTaskCanUse(o *Offer) (uses resources.Resources) {
	if o.Request != "" || len(o.Devices) == 0 {
		return uses
	}
	uses = o.Resources
	for _, d := range slices.CompactFunc(slices.Clone(o.Devices), func(x, y Device) bool { return x.Resource == y.Resource }) {
		one, _, err := o.Resources.Take(sure(resources.New(resources.Scalar(d.Resource, d.Amount))))
		must(err == nil, "an offer has a device without its scalar")
		uses = sumOf(uses.Filter(func(item resources.Item) bool { return item.Name() != d.Resource }), one)
	}
	return uses
}

// someDevices sometimes names GPUs for a task, which may well be taken or gone.
func (w world) someDevices(uses resources.Resources) (named []Device) {
	if !w.has(withDevices) || !w.oneIn(3) {
		return nil
	}
	for id, rest := w.between(8, 9), uses.Quantities().Get("gpus"); rest > 0; id, rest = id+1, rest-resources.Unit {
		named = append(named, Device{Resource: "gpus", ID: strconv.Itoa(id), Amount: min(rest, resources.Unit)})
	}
	return named
}

func (m *machine) shrinkOnDevices() {
	id, by := m.aTask(), items(oneOf(m.dice, "gpus:0.1", "gpus:0.5", "gpus:1", "gpus:1.5"))
	m.do("Shrink", func(a *Allocator) error { return a.Shrink(id, by) }, id, by)
}

// failDevice takes one device from an agent, or gives it one more.
func (m *machine) failDevice() {
	info, err := m.a.Agent(m.anAgent())
	if err != nil || len(info.Agent.Devices) == 0 {
		return
	}
	spec, i := info.Agent, m.IntN(len(info.Agent.Devices))
	one := items(spec.Devices[i].Resource + ":1")
	if m.oneIn(2) {
		spec.Resources, spec.Devices = spec.Resources.Without(one), slices.Delete(spec.Devices, i, i+1)
	} else {
		spec.Resources = sumOf(spec.Resources, one)
		spec.Devices = append(spec.Devices, Device{Resource: spec.Devices[i].Resource, ID: strconv.Itoa(m.between(7, 12))})
	}
	m.do("UpdateAgent", func(a *Allocator) error { return a.UpdateAgent(spec) }, spec)
}
