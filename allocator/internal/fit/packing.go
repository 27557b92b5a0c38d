package fit

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
)

// findLeastFragmenting is find by a packer. It is not sure if there is no packer for
// the task, if hooks score the agents, or if the packer gave up or found only agents
// that the task would rather avoid: packing order then decides.
func (fd *Finder) findLeastFragmenting(who *cluster.Applicant) (ag *cluster.Agent, b *ledger.Bundle, sure bool) {
	s := who.Request.Shape
	packer := fd.Packers.For(s)
	if packer == nil || fd.Hooks.Score != nil {
		return nil, nil, false
	}
	disliked := false
	choice := packer.Best(s, func(ag *cluster.Agent) bool {
		b = nil
		if s.MayFit(ag) {
			b, _ = fd.TakeFree(ag, who)
		}
		if b != nil && fd.Reluctance(ag, who) > 0 {
			b, disliked = nil, true
		}
		return b != nil
	})
	if choice.Agent == nil {
		return nil, nil, choice.Sure && !disliked
	}
	choice.Seat(b, fd.Usable(choice.Agent, who))
	return choice.Agent, b, true
}

// AnyFor reports whether a shape may fit some agent, for someone. A packer knows at
// once, where the index would walk all the agents whose free devices are too small.
func (fd *Finder) AnyFor(s *cluster.Shape) bool {
	if packer := fd.Packers.For(s); packer != nil {
		if choice := packer.Best(s, s.MayFit); choice.Sure {
			return choice.Agent != nil
		}
	}
	return fd.FirstFor(s) != nil
}
