// Package device keeps amounts of the devices of one agent, and picks devices for tasks.
package device

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/tender/tender/resources"
)

// Whole is the amount of an idle device.
const Whole = int64(resources.Unit)

// Most is the most devices that an agent has.
const Most = 1024

// A Name tells a device from the others of its agent. It is immutable. Parts carry
// names, not positions, so that they keep their meaning when devices come and go.
type Name struct {
	Resource, ID string
	// Index is that of Resource in vectors of scalars.
	Index int
}

// A Part is some of one device.
type Part struct {
	*Name
	Amount int64
}

// Compare orders parts by their devices. Shorter IDs go first, so that 2 precedes 10.
func Compare(a, b Part) int {
	switch {
	case a.Name == b.Name:
		return 0
	case a.Resource != b.Resource:
		return strings.Compare(a.Resource, b.Resource)
	case len(a.ID) != len(b.ID):
		return cmp.Compare(len(a.ID), len(b.ID))
	}
	return strings.Compare(a.ID, b.ID)
}

// Parts holds a positive amount of each of some devices, in the order of [Compare].
// Its methods change it in place, so no two variables that change may share one.
type Parts []Part

// seek returns where a device is or would be, looking no earlier than from.
func (p Parts) seek(from int, part Part) (i int, found bool) {
	if from < len(p) && p[from].Name == part.Name {
		return from, true
	}
	i, found = slices.BinarySearchFunc(p[from:], part, Compare)
	return from + i, found
}

// At returns the amount of a device.
func (p Parts) At(name *Name) int64 {
	if i, found := p.seek(0, Part{Name: name}); found {
		return p[i].Amount
	}
	return 0
}

// Sum adds up the amounts.
func (p Parts) Sum() (sum int64) {
	for _, part := range p {
		sum += part.Amount
	}
	return sum
}

// ByResource yields the parts of each resource. None is empty.
func (p Parts) ByResource() iter.Seq[Parts] {
	return func(yield func(Parts) bool) {
		for rest := p; len(rest) > 0; {
			group := rest.Of(rest[0].Resource)
			if !yield(group) {
				return
			}
			rest = rest[len(group):]
		}
	}
}

// Of returns the parts of one resource, without copying them.
func (p Parts) Of(resource string) Parts {
	for len(p) > 0 && p[0].Resource != resource {
		p = p[1:]
	}
	for len(p) > 0 && p[len(p)-1].Resource != resource {
		p = p[:len(p)-1]
	}
	return p
}

// Set makes p a copy of o, reusing its memory.
func (p *Parts) Set(o Parts) { *p = append((*p)[:0], o...) }

// Add adds o.
func (p *Parts) Add(o Parts) {
	next := 0
	for _, part := range o {
		i, found := p.seek(next, part)
		if found {
			(*p)[i].Amount += part.Amount
		} else {
			*p = slices.Insert(*p, i, part)
		}
		next = i + 1
	}
}

// Sub removes whatever part of o is there, and returns how much that was.
func (p *Parts) Sub(o Parts) (removed int64) {
	for i, amount := range p.common(o) {
		(*p)[i].Amount -= amount
		removed += amount
	}
	p.dropEmpty()
	return removed
}

// Limit cuts p down to what o has too.
func (p *Parts) Limit(o Parts) {
	for i, part := range *p {
		(*p)[i].Amount = min(part.Amount, o.At(part.Name))
	}
	p.dropEmpty()
}

func (p *Parts) dropEmpty() {
	*p = slices.DeleteFunc(*p, func(part Part) bool { return part.Amount <= 0 })
}

// common yields the index in p of each device that o has too, and the lesser amount.
func (p Parts) common(o Parts) iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		next := 0
		for _, part := range o {
			i, found := p.seek(next, part)
			next = i
			if !found {
				continue
			}
			next++
			if !yield(i, min(p[i].Amount, part.Amount)) {
				return
			}
		}
	}
}

// Common returns how much of o is in p.
func (p Parts) Common(o Parts) (sum int64) {
	for _, amount := range p.common(o) {
		sum += amount
	}
	return sum
}

// Contains reports whether all of o is in p.
func (p Parts) Contains(o Parts) bool { return len(o) == 0 || p.Common(o) == o.Sum() }

// Equal reports whether both have the same amounts of the same devices.
func (p Parts) Equal(o Parts) bool {
	return slices.EqualFunc(p, o, func(a, b Part) bool { return a.Amount == b.Amount && Compare(a, b) == 0 })
}

// Without returns a copy of p, less whatever part of o it has.
func (p Parts) Without(o Parts) Parts {
	rest := slices.Clone(p)
	rest.Sub(o)
	return rest
}
