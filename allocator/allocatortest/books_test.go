package allocatortest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

func holding(text string, devices ...allocator.Device) allocator.TaskInfo {
	return allocator.TaskInfo{ID: "t", Resources: resources.MustParse(text), Devices: devices}
}

func TestBooksCatchResourcesThatDoNotAddUp(t *testing.T) {
	view := allocator.AgentInfo{
		Agent:   allocator.Agent{Resources: resources.MustParse("cpus:4;ports:[1-2]")},
		Offered: resources.MustParse("cpus:1"),
		Free:    resources.MustParse("cpus:1"),
	}
	first := holding("cpus:1;ports:[1-1]")
	assert.NoError(t, checkResources(view, []allocator.TaskInfo{first, holding("cpus:1;ports:[2-2]")}))
	for second, want := range map[string]string{
		"cpus:1;ports:[1-1]": "was left",
		"cpus:4":             "was left",
		"cpus:3":             "is on offer",
		"cpus:2;ports:[2-2]": "is said to be free",
		"cpus:1":             "is said to be free",
	} {
		assert.ErrorContains(t, checkResources(view, []allocator.TaskInfo{first, holding(second)}), want, second)
	}
}

func TestBooksCatchADeviceThatIsOverbooked(t *testing.T) {
	gpu := func(id string, amount resources.Amount) allocator.Device {
		return allocator.Device{Resource: "gpus", ID: id, Amount: amount}
	}
	ag := allocator.Agent{Devices: []allocator.Device{gpu("0", 0), gpu("1", 0)}}
	first := holding("gpus:0.6", gpu("0", 600))
	assert.NoError(t, checkDevices(ag, []allocator.TaskInfo{first, holding("gpus:0.4", gpu("0", 400)), holding("cpus:1")}))
	for want, second := range map[string]allocator.TaskInfo{
		"only 0.4 was left":  holding("gpus:0.6", gpu("0", 600)),
		"only 0 was left":    holding("gpus:0.6", gpu("7", 600)),
		"0 of it on devices": holding("gpus:0.6"),
	} {
		assert.ErrorContains(t, checkDevices(ag, []allocator.TaskInfo{first, second}), want)
	}
}
