package ledger

import (
	"slices"

	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/resources"
)

// subDevices is the first step of [Space.Sub]. What o has on a device that s lacks
// is not there to remove, so it must not cost s the scalar of its other devices.
func (s *Space) subDevices(o *Space) {
	for parts := range o.Devices.ByResource() {
		absent := parts.Sum() - s.Devices.Sub(parts)
		if i := parts[0].Index; i < len(s.Loose) {
			s.Loose[i] += min(absent, o.Loose.At(i))
		}
	}
}

// LimitOn is [Space.Limit] for what is being gathered on an agent. It leaves to the other
// devices the scalar of the parts that are cut, which will come back with those parts.
// It cannot count on that if some of the agent's scalars are reserved.
func (s *Space) LimitOn(a *Agent, o *Space) {
	for parts := range s.Devices.ByResource() {
		if i := parts[0].Index; i < len(s.Loose) && !a.Total.Mixed {
			kept := o.Devices.Common(parts)
			s.Loose[i] = min(s.Loose[i], max(kept, s.Loose[i]-(parts.Sum()-kept)))
		}
	}
	s.Limit(o)
}

// WithDevices returns the same resources on other devices. It keeps the slice.
func (b *Bundle) WithDevices(parts device.Parts) *Bundle {
	if len(parts)+len(b.Devices) == 0 {
		return b
	}
	return &Bundle{
		Space:     Space{Loose: b.Loose, Ports: b.Ports, Fixed: b.Fixed, Devices: parts},
		Resources: b.Resources, Shared: b.Shared, Scalars: b.Scalars, Unreserved: b.Unreserved,
		Owners: b.Owners, Revocable: b.Revocable, Mixed: b.Mixed, volumes: b.volumes,
	}
}

// Balance returns the most of a bundle without shared volumes in which the parts of
// an agent's devices add up to their scalars. Quota and reservations cut scalars
// alone, and a claim may have secured a device before its scalar.
func (l *Ledger[C]) Balance(b *Bundle, a *Agent) *Bundle {
	for backed := range a.Total.Devices.ByResource() {
		name := backed[0].Name
		parts, scalar := b.Devices.Of(name.Resource), b.Scalars.At(name.Index)
		switch sum := parts.Sum(); {
		case sum > scalar:
			kept := b.Devices.Without(parts)
			kept.Add(parts.AppendFewest(nil, scalar, nil))
			b = b.WithDevices(kept)
		case sum < scalar:
			excess := firstOf(b.Resources, name.Resource, resources.Amount(scalar-sum))
			b = l.Bundle(b.Resources.Without(excess)).WithDevices(b.Devices)
		}
	}
	return b
}

// firstOf returns an amount of a scalar, from the items in their order.
func firstOf(r resources.Resources, name string, amount resources.Amount) resources.Resources {
	var items []resources.Item
	for item := range r.All() {
		if item.Name() == name {
			part := min(amount, item.Amount())
			items, amount = append(items, item.WithAmount(part)), amount-part
		}
	}
	return build(items)
}

// takenDevices returns a copy of the parts that are held or set aside on the agent.
func (a *Agent) takenDevices() device.Parts {
	switch {
	case a.debt != nil:
		return slices.Clone(a.debt.Devices)
	case a.holdings == 0:
		return nil
	}
	return a.Total.Devices.Without(a.Free.Devices)
}
