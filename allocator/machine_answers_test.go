package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/resources"
)

func (m *machine) refusal() Period {
	if period := oneOf(m.dice, 0, 0, m.period(0, 1, 30), Forever); m.has(withRefusals) {
		return period
	}
	return For(0)
}

func (m *machine) task() Task {
	return Task{
		ID:          m.newTaskID(),
		Priority:    orElse(m.world, withPriorities, 6, m.between(-1, 2)),
		Protected:   m.maybe(withPriorities, 10),
		Duration:    orElse(m.world, withDurations, 6, m.seconds(3, 40)),
		Labels:      orElse(m.world, withNeighbors, 8, m.labels()),
		Tolerations: orElse(m.world, withTaints, 6, m.tolerations()),
	}
}

func (m *machine) offersTo(id FrameworkID) []*Offer {
	return slices.DeleteFunc(ofKind[*Offer](m.live), func(o *Offer) bool { return o.Framework != id })
}

// acceptAll has each framework start one task on all of each offer.
func (m *machine) acceptAll() {
	for _, id := range m.a.Frameworks() {
		call := Accept{Framework: id}
		for _, o := range m.offersTo(id) {
			call.Offers, call.Tasks = append(call.Offers, o.ID), append(call.Tasks, Task{ID: m.newTaskID(), Offer: o.ID, Resources: allThatOneTaskCanUse(o)})
		}
		if len(call.Offers) > 0 {
			must(m.accept(call), "live offers could not be accepted as they are")
		}
	}
}

func (m *machine) accept(call Accept) bool {
	return m.do("Accept", func(a *Allocator) error { return a.Accept(call) }, call)
}

// someOffers returns some of one framework's. By mistake they may be stale, another's or repeated.
func (m *machine) someOffers() (offers []*Offer) {
	first := oneOf(m.dice, ofKind[*Offer](m.live)...)
	if first == nil {
		return nil
	}
	wholeGangs := !m.oneIn(5)
	for _, o := range m.offersTo(first.Framework) {
		if m.oneIn(3) || o == first || o.GangSize > 0 && wholeGangs {
			offers = append(offers, o)
		}
	}
	if wrong := oneOf(m.dice, ofKind[*Offer](m.heard)...); m.maybe(withMistakes, 6) {
		offers = append(offers, wrong)
	}
	return offers
}

// acceptSome uses parts of offers, perhaps after operations on them.
func (m *machine) acceptSome() {
	call := Accept{Group: m.maybe(withGangs, 3), Refuse: m.refusal()}
	for _, o := range m.someOffers() {
		call.Framework, call.Offers = o.Framework, append(call.Offers, o.ID)
		left := o.Resources
		if m.maybe(withReservations, 3) || m.maybe(withVolumes, 3) {
			call.Operations = append(call.Operations, m.operations(&left, o.Role, o.ID)...)
		}
		for range oneOf(m.dice, 0, 1, 1, 1, 1, 2, 3) {
			spec := m.task()
			spec.Offer, spec.Resources = o.ID, m.partOf(left)
			spec.Devices = m.someDevices(spec.Resources)
			if m.oneIn(5) && o.Request == "" {
				spec.Request = oneOf(m.dice, requestIDs...)
			}
			if m.maybe(withMistakes, 15) {
				spec.ID = m.aTask()
			}
			call.Tasks, left = append(call.Tasks, spec), left.Without(spec.Resources.Filter(cluster.Unshared))
			if (o.Request != "" || left.IsEmpty()) && !m.maybe(withMistakes, 8) {
				break
			}
		}
	}
	if len(call.Offers) > 0 {
		m.accept(call)
	}
}

func (m *machine) partOf(r resources.Resources) resources.Resources {
	if taken, _, err := r.Take(m.needs()); err == nil && !m.oneIn(4) {
		return taken
	}
	if part := r.Filter(func(resources.Item) bool { return m.oneIn(2) }); !part.IsEmpty() {
		return part
	}
	return r
}

func (m *machine) decline() {
	call := Decline{Refuse: m.refusal()}
	for _, o := range m.someOffers() {
		call.Framework, call.Offers = o.Framework, append(call.Offers, o.ID)
	}
	if len(call.Offers) > 0 {
		m.do("Decline", func(a *Allocator) error { return a.Decline(call) }, call)
	}
}

func (m *machine) substitute() {
	n := likely(m, ofKind[*Notice](m.live), ofKind[*Notice](m.heard))
	if n == nil {
		return
	}
	info, _ := m.a.Framework(n.Framework) // one that has gone has no tasks
	answer := Substitution{Framework: n.Framework, Notice: n.ID, Revision: n.Revision, Tasks: someOf(m.dice, m.between(1, 3), info.Tasks...)}
	m.do("Substitute", func(a *Allocator) error { return a.Substitute(answer) }, answer)
}

func (m *machine) resolve() {
	if w := likely(m, ofKind[*Wait](m.live), ofKind[*Wait](m.heard)); w != nil {
		answer := Resolution{Wait: w.ID, Allow: !m.oneIn(5)}
		m.do("Resolve", func(a *Allocator) error { return a.Resolve(answer) }, answer)
	}
}
