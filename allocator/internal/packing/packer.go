// Package packing puts a task where it spoils the least of the devices for the
// tasks that have been seen.
//
// A [History] counts those tasks by kind, and now and then becomes a [Model]. The model
// gives each agent a value: what its free devices are worth to the kinds that fit it.
// A task goes where it takes the least value away. Only history and model are state.
// The rest is worked out from the agents, and no choice depends on when it was.
package packing

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/vec"
)

// A Packer places tasks by what they leave of the devices of one resource.
type Packer struct {
	Resource string
	History  History

	cluster *cluster.State
	model   Model
	tariff  *tariff

	members map[*cluster.Agent]*member
	stale   list.List[member]
	states  map[profile]*state
	roll    roll

	queues map[string]*queue // by the key of a shape
	quoted int               // the sum of their lengths
	passed []quote           // memory that searches reuse
}

// Model returns the model in force, which the caller must not change.
func (p *Packer) Model() Model { return p.model }

// SetModel puts a model in force.
func (p *Packer) SetModel(m Model) {
	if !slices.EqualFunc(m.Constraints, p.model.Constraints, func(a, b placement.Constraint) bool { return a.String() == b.String() }) {
		p.reshapeAll()
	}
	p.model, p.tariff = m, newTariff(&m)
	p.dropQueues()
}

func (p *Packer) reshapeAll() {
	for ag := range p.cluster.AgentList.All() {
		p.changed(ag, true)
	}
}

func (p *Packer) amount(scalars vec.V, name string) int64 {
	if i, known := p.cluster.Ledger.Names.Index(name); known {
		return scalars.At(i)
	}
	return 0
}
