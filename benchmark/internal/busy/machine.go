package busy

import (
	"fmt"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

const (
	rackSize, zones     = 20, 3
	firstPort, lastPort = 31000, 32000
)

type kind struct {
	name string
	size vector
}

var (
	small   = kind{"small", amounts(32, 128<<10, 0)}
	large   = kind{"large", amounts(96, 384<<10, 0)}
	highMem = kind{"highmem", amounts(64, 512<<10, 0)}
	withGPU = kind{"gpu", amounts(96, 768<<10, 8)}

	// racks repeat through the cluster. The first five have every kind.
	racks = [...]kind{small, large, small, highMem, withGPU, small, large, small, highMem, small}
)

// A machine is one slot of a rack. An agent that leaves comes back in its slot.
type machine struct {
	kind
	id         resources.AgentID
	zone, rack int
	up         bool
	used       vector
	ports      map[uint64]bool
	onDevice   map[string]resources.Amount
	tasks      []*task
}

func newMachine(i int) *machine {
	rack := i / rackSize
	return &machine{
		kind: racks[rack%len(racks)], id: resources.AgentID(fmt.Sprintf("agent-%06d", i)),
		zone: rack % zones, rack: rack, ports: map[uint64]bool{}, onDevice: map[string]resources.Amount{},
	}
}

func (m *machine) agent() allocator.Agent {
	return allocator.Agent{
		ID:         m.id,
		Resources:  m.size.resources(resources.Ranges("ports", resources.Range{Begin: firstPort, End: lastPort})),
		Attributes: placement.MustParseAttributes(fmt.Sprintf("kind:%s;rack:r%d;zone:z%d", m.name, m.rack, m.zone)),
	}
}

func (m *machine) devices() (devices []allocator.Device) {
	for i := range m.size[gpus] / resources.Unit {
		devices = append(devices, allocator.Device{Resource: names[gpus], ID: fmt.Sprint("gpu", int(i))})
	}
	return devices
}
