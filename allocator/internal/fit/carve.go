package fit

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/spans"
	"github.com/tender/tender/resources"
)

// A verdict is what counting alone says of whether a task fits.
type verdict uint8

const (
	tooSmall verdict = iota
	enough           // the task takes loose scalars and unreserved ports
	unsure           // only taking item by item will tell
)

// count compares amounts, which decides for scalars and a count of ports
// unless the request could draw on a reservation or on a disk with a source.
func count(from *ledger.Space, ag *cluster.Agent, r *cluster.Request) verdict {
	s := r.Shape
	covered := from.Loose.Covers(s.Bundle.Loose)
	switch {
	case !covered && !ag.Total.Mixed, !FitsDevices(from, ag, s):
		return tooSmall
	case !covered || !countable(ag, r):
		return unsure
	case s.Ports > 0 && from.CountPorts(int64(s.Ports)) < int64(s.Ports):
		return tooSmall
	}
	return enough
}

// FitsDevices reports whether a task of a shape finds the devices that it needs in some space.
func FitsDevices(from *ledger.Space, ag *cluster.Agent, s *cluster.Shape) bool {
	return len(ag.Total.Devices) == 0 || from.Devices.Copies(ag.Total.Devices, s.Bundle.Scalars) > 0
}

// countable reports whether a request takes loose scalars and unreserved ports
// from an agent, for as long as there are enough of those.
func countable(ag *cluster.Agent, r *cluster.Request) bool {
	s := r.Shape
	switch {
	case s.Plain && !ag.Total.Mixed:
		return true
	case s.Bundle.HasItems() || !s.Bundle.Shared.IsEmpty():
		return false
	}
	return !slices.ContainsFunc(ag.Total.Owners, func(owner resources.Role) bool { return owner.Contains(r.Client.Role) })
}

// Fits reports whether [Finder.Carve] would find room. It allocates nothing for
// scalars, devices and a count of ports, unless they may come from a reservation.
func (fd *Finder) Fits(from *ledger.Space, ag *cluster.Agent, r *cluster.Request) bool {
	v := count(from, ag, r)
	return v == enough || v == unsure && fd.takeItems(from, ag, r) != nil
}

// Carve returns the resources that one task would take from some space on an
// agent, or nil if it does not fit.
func (fd *Finder) Carve(from *ledger.Space, ag *cluster.Agent, r *cluster.Request) *ledger.Bundle {
	b := fd.carveResources(from, ag, r)
	if b == nil || len(ag.Total.Devices) == 0 {
		return b
	}
	// Where the space is yet to be freed, the devices that are freest now get there first.
	var liked device.Parts
	if from != &ag.Free {
		liked = ag.Free.Devices
	}
	return b.WithDevices(from.Devices.Pick(ag.Total.Devices, b.Scalars, liked))
}

func (fd *Finder) carveResources(from *ledger.Space, ag *cluster.Agent, r *cluster.Request) *ledger.Bundle {
	switch s, v := r.Shape, count(from, ag, r); {
	case v == tooSmall:
		return nil
	case v == unsure:
		return fd.takeItems(from, ag, r)
	case s.Ports > 0:
		return s.Bundle.WithLowestPorts(from, s.Ports)
	default:
		return s.Bundle
	}
}

// takeItems takes the resources of any request on any agent.
func (fd *Finder) takeItems(from *ledger.Space, ag *cluster.Agent, r *cluster.Request) *ledger.Bundle {
	pool := ledger.Union(fd.Ledger.Resources(from), ag.Total.Shared).
		Filter(func(item resources.Item) bool { return ledger.Usable(item, r.Client.Role) })
	taken, rest, err := pool.Take(r.Shape.Bundle.Resources)
	if err != nil {
		return nil
	}
	ports, _, err := rest.TakePorts(r.Shape.Ports)
	if err != nil {
		return nil
	}
	return fd.Ledger.Bundle(ledger.Union(taken, ports))
}

// Copies returns how many tasks of a request fit in some space, up to most. If
// into is not nil, it adds their resources to it.
func (fd *Finder) Copies(from *ledger.Space, ag *cluster.Agent, r *cluster.Request, most int, into *ledger.Space) int {
	onDevices := len(ag.Total.Devices) > 0
	if ag.Total.Mixed || !countable(ag, r) || onDevices && into != nil {
		return fd.carveCopies(from, ag, r, most, into)
	}
	s := r.Shape
	for i, amount := range s.Bundle.Loose {
		if have := from.Loose.At(i); have < amount {
			return 0
		} else if amount > 0 && most > 1 {
			most = int(min(int64(most), have/amount))
		}
	}
	if s.Ports > 0 {
		most = int(from.CountPorts(int64(most)*int64(s.Ports)) / int64(s.Ports))
	}
	if onDevices {
		most = int(min(int64(most), from.Devices.Copies(ag.Total.Devices, s.Bundle.Scalars)))
	}
	if into == nil || most == 0 {
		return most
	}
	into.Loose.Add(s.Bundle.Loose, int64(most))
	if s.Ports > 0 {
		into.Ports.Add(spans.AppendLowest(nil, from.Ports, uint64(most*s.Ports)))
	}
	return most
}

// carveCopies is Copies for any request on any agent.
func (fd *Finder) carveCopies(from *ledger.Space, ag *cluster.Agent, r *cluster.Request, most int, into *ledger.Space) int {
	var left ledger.Space
	left.Set(from)
	for n := range most {
		b := fd.Carve(&left, ag, r)
		if b == nil {
			return n
		}
		left.Sub(&b.Space)
		if into != nil {
			into.Add(&b.Space)
		}
	}
	return most
}
