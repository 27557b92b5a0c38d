package ledger

import (
	"slices"

	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/internal/spans"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Space is resources of one agent, in the form that is quickest to add and
// subtract. It has no shared volumes.
type Space struct {
	// Loose is the plain scalars, Ports the ports that are neither reserved nor
	// revocable, and Fixed everything else.
	Loose vec.V
	Ports spans.Set
	Fixed resources.Resources
	// Devices says which devices the scalars that they back are on.
	Devices device.Parts
}

// Add adds o, which must be other resources of the same agent.
func (s *Space) Add(o *Space) {
	s.Loose.Add(o.Loose, 1)
	if len(o.Ports) > 0 {
		s.Ports.Add(o.Ports)
	}
	if !o.Fixed.IsEmpty() {
		s.Fixed = Union(s.Fixed, o.Fixed)
	}
	if len(o.Devices) > 0 {
		s.Devices.Add(o.Devices)
	}
}

// Sub removes whatever part of o is there.
func (s *Space) Sub(o *Space) {
	if len(o.Devices) > 0 {
		s.subDevices(o)
	}
	for i := range min(len(s.Loose), len(o.Loose)) {
		s.Loose[i] = max(0, s.Loose[i]-o.Loose[i])
	}
	if len(o.Ports) > 0 {
		s.Ports.Sub(o.Ports)
	}
	if !o.Fixed.IsEmpty() {
		s.Fixed = s.Fixed.Without(o.Fixed)
	}
}

// Set makes s a copy of o, reusing its memory.
func (s *Space) Set(o *Space) {
	s.Loose.Set(o.Loose)
	s.Ports.Set(o.Ports)
	if !s.Fixed.IsEmpty() || !o.Fixed.IsEmpty() {
		s.Fixed = o.Fixed
	}
	if len(s.Devices)+len(o.Devices) > 0 {
		s.Devices.Set(o.Devices)
	}
}

// Limit cuts s down to what o has too.
func (s *Space) Limit(o *Space) {
	if len(s.Devices) > 0 {
		s.Devices.Limit(o.Devices)
	}
	for i := range s.Loose {
		s.Loose[i] = min(s.Loose[i], o.Loose.At(i))
	}
	s.Ports.Limit(o.Ports)
	if !s.Fixed.IsEmpty() {
		s.Fixed = s.Fixed.Intersect(o.Fixed)
	}
}

// Contains reports whether all of o is in s.
func (s *Space) Contains(o *Space) bool {
	return s.Loose.Covers(o.Loose) && s.Ports.Contains(o.Ports) &&
		(o.Fixed.IsEmpty() || s.Fixed.Contains(o.Fixed)) && s.Devices.Contains(o.Devices)
}

// Overlaps reports whether the two may have anything in common.
func (s *Space) Overlaps(o *Space) bool {
	return s.Loose.Overlaps(o.Loose) || s.HasItems() && o.HasItems() || len(s.Devices) > 0 && s.Devices.Common(o.Devices) > 0
}

// Equal reports whether both have the same resources.
func (s *Space) Equal(o *Space) bool {
	return s.Loose.Equal(o.Loose) && slices.Equal(s.Ports, o.Ports) && s.Fixed.Equal(o.Fixed) && s.Devices.Equal(o.Devices)
}

// IsEmpty reports whether there is nothing in s.
func (s *Space) IsEmpty() bool { return !s.HasItems() && s.Loose.IsZero() && len(s.Devices) == 0 }

// HasItems reports whether s has more than loose scalars and their devices.
func (s *Space) HasItems() bool { return len(s.Ports) > 0 || !s.Fixed.IsEmpty() }

// WithFixed returns a view of s that has other fixed items. It must not be changed.
func (s *Space) WithFixed(fixed resources.Resources) *Space {
	return &Space{Loose: s.Loose, Ports: s.Ports, Fixed: fixed, Devices: s.Devices}
}

// Union adds parts of one agent's total, whose sum cannot overflow.
func Union(a, b resources.Resources) resources.Resources {
	sum, err := a.Add(b)
	if err != nil {
		panic("ledger: parts of an agent overlap: " + err.Error())
	}
	return sum
}
