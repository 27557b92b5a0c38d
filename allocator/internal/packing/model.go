package packing

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/placement"
)

const (
	// MaxKinds is the most kinds in a model, and the most constraints: one for each bit of a mask.
	MaxKinds = 64
	// maxScarcity bounds how much more a kind weighs because few agents suit it.
	maxScarcity = 64
	// fullLean and fullStep are those of a cluster in which work turns over.
	fullLean, fullStep = 240, 750
)

// A Model is the work that devices are kept fit for. It stands still between
// refreshes, so that a price once worked out stays right.
type Model struct {
	// Kinds are the heaviest, and Constraints include all of theirs.
	Kinds       []Kind
	Constraints []placement.Constraint
	// Lean is the cost of an agent having both idle and busy devices, and losses within
	// a Step count as equal. Both let agents empty for large tasks, and both are zero
	// while no task ends, since an agent will then never empty.
	Lean, Step int64
}

// bitOf returns the bit that stands for a constraint in a mask, or 0 if it is not listed.
func (m *Model) bitOf(c placement.Constraint) uint64 {
	if c.IsZero() {
		return 0
	}
	if i := slices.IndexFunc(m.Constraints, func(listed placement.Constraint) bool { return listed.String() == c.String() }); i >= 0 {
		return 1 << i
	}
	return 0
}

// lists reports whether masks tell which agents meet a constraint.
func (m *Model) lists(c placement.Constraint) bool { return c.IsZero() || m.bitOf(c) != 0 }

// maskOf returns the bits of the constraints that some attributes meet.
func (m *Model) maskOf(attributes placement.Attributes) (mask uint64) {
	for i, c := range m.Constraints {
		if c.Match(attributes) {
			mask |= 1 << i
		}
	}
	return mask
}

// commonConstraints returns the constraints that the most tasks have, in the order of their texts.
func commonConstraints(kinds []Kind) (common []placement.Constraint) {
	counts := map[string]int64{}
	for _, k := range kinds {
		if k.Constraint.IsZero() {
			continue
		}
		if counts[k.Constraint.String()] == 0 {
			common = append(common, k.Constraint)
		}
		counts[k.Constraint.String()] += k.Weight
	}
	slices.SortStableFunc(common, func(a, b placement.Constraint) int { return cmp.Compare(counts[b.String()], counts[a.String()]) })
	common = common[:min(len(common), MaxKinds)]
	slices.SortFunc(common, func(a, b placement.Constraint) int { return cmp.Compare(a.String(), b.String()) })
	return common
}

// refresh makes a new model of the history.
func (p *Packer) refresh() {
	h, kinds := &p.History, p.History.Kinds()
	next := Model{Constraints: commonConstraints(kinds)}
	p.SetModel(next)
	fleet := p.devicesByBuild()
	for _, k := range kinds {
		if k.Weight = next.weigh(&k, fleet); k.Weight > 0 {
			next.Kinds = append(next.Kinds, k)
		}
	}
	slices.SortStableFunc(next.Kinds, func(a, b Kind) int { return cmp.Compare(b.Weight, a.Weight) })
	next.Kinds = next.Kinds[:min(len(next.Kinds), MaxKinds)]
	turnover := min(4*h.Ends, h.Arrivals)
	next.Lean, next.Step = fullLean*turnover/h.Arrivals, fullStep*turnover/h.Arrivals
	p.SetModel(next)
	h.age(len(p.cluster.Agents))
}

// devicesByBuild counts the devices of the agents in service.
func (p *Packer) devicesByBuild() map[build]int64 {
	p.sync()
	fleet := map[build]int64{}
	for _, s := range p.states {
		if s.devices > 0 {
			fleet[s.build] += s.devices * int64(s.agents.Len())
		}
	}
	return fleet
}

// weigh returns a kind's count, raised by as much as the devices that suit it are
// scarce. It returns 0 if none do, or if its constraint is too rare to be listed.
func (m *Model) weigh(k *Kind, fleet map[build]int64) int64 {
	if !m.lists(k.Constraint) {
		return 0
	}
	bit := m.bitOf(k.Constraint)
	needed, _ := split(k.Amount)
	var all, suited int64
	for b, devices := range fleet {
		all += devices
		if b.mask&bit == bit && b.devices >= needed && float64(b.cpus) >= k.CPUs && float64(b.mem) >= k.Mem {
			suited += devices
		}
	}
	if suited == 0 {
		return 0
	}
	return min(k.Weight*all/suited, k.Weight*maxScarcity)
}
