package allocator

import (
	"math"
	"slices"

	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/allocator/internal/packing"
	"github.com/tender/tender/allocator/internal/wire"
	"github.com/tender/tender/allocator/placement"
)

// maxWeight is far above any count of tasks that the packers reach.
const maxWeight = 1 << 48

// codePackers codes what [LeastFragmentation] has learned. Under another packing it is read and dropped.
// It comes before the agents, whose devices would make packers in another order.
func (s *archive) codePackers() {
	if s.version < 2 {
		return
	}
	packers := s.a.fit.Packers
	var all []*packing.Packer
	if packers != nil {
		all = packers.All
	}
	var names []string
	wire.Each(s.Codec, all, func(p *packing.Packer) {
		wire.Text(s.Codec, &p.Resource)
		s.Require(!slices.Contains(names, p.Resource) && len(names) < packing.MaxResources, "a resource is packed twice, or too many are")
		names = append(names, p.Resource)
		s.codeTasksSeen(&p.History)
		model := p.Model()
		s.codeModel(&model)
		if s.Loaded() && packers != nil {
			filed := packers.Of(p.Resource)
			filed.History = p.History
			filed.SetModel(model)
		}
	})
}

func (s *archive) codeTasksSeen(h *packing.History) {
	kinds := h.Kinds()
	wire.Int(s.Codec, &h.Arrivals, &h.Ends)
	wire.Int(s.Codec, &h.Gap, &h.Fresh, &h.Unaged)
	s.Require(h.Ends >= 0 && h.Ends <= h.Arrivals && h.Arrivals < maxWeight && min(h.Gap, h.Fresh, h.Unaged) >= 0, "a count of tasks is out of range")
	wire.Slice(s.Codec, &kinds, func(k *packing.Kind) {
		s.codeKind(k)
		if s.Loaded() {
			h.Count(*k)
		}
	})
}

func (s *archive) codeModel(m *packing.Model) {
	wire.Int(s.Codec, &m.Lean, &m.Step)
	wire.Slice(s.Codec, &m.Kinds, s.codeKind)
	wire.Slice(s.Codec, &m.Constraints, func(c *placement.Constraint) { s.constraints.Code(s.Codec, c) })
	s.Require(max(len(m.Kinds), len(m.Constraints)) <= packing.MaxKinds && min(m.Lean, m.Step) >= 0 && max(m.Lean, m.Step) <= device.Whole,
		"a model of the work is out of range")
}

func (s *archive) codeKind(k *packing.Kind) {
	wire.Int(s.Codec, &k.Amount, &k.Weight)
	s.constraints.Code(s.Codec, &k.Constraint)
	s.Float(&k.CPUs)
	s.Float(&k.Mem)
	s.Require(k.Amount > 0 && k.Amount <= device.Most*device.Whole && k.Weight > 0 && k.Weight < maxWeight &&
		min(k.CPUs, k.Mem) >= 0 && max(k.CPUs, k.Mem) <= math.MaxInt64, "a kind of task is out of range")
}
