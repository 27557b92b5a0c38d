package ledger

import (
	"slices"

	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/internal/spans"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Agent is the totals of one agent. All its fields but OnChange are for reading.
type Agent struct {
	Total *Bundle
	// Free is neither held nor set aside. FreeScalars sums it by name.
	Free        Space
	FreeScalars vec.V

	holdings int     // bundles charged or set aside
	frozen   *Bundle // Free, if it has been asked for since it changed
	debt     *Bundle // all that is used, while Total does not contain it

	// OnChange, unless nil, is called when Total has changed, or Free is changing.
	OnChange func()

	// inline backs both vectors, next to the rest in memory, while names are few.
	inline      [2][4]int64
	inlinePorts [1]spans.Range
}

// Overcommitted reports whether the agent has less than is used on it. It then
// has nothing free.
func (a *Agent) Overcommitted() bool { return a.debt != nil }

// Idle reports whether all of the agent is free.
func (a *Agent) Idle() bool { return a.holdings == 0 }

func (a *Agent) changed() {
	a.frozen = nil
	if a.OnChange != nil {
		a.OnChange()
	}
}

func (a *Agent) take(b *Bundle) {
	if b == a.Total || b == a.frozen {
		clear(a.Free.Loose)
		a.Free.Ports, a.Free.Fixed, a.Free.Devices = a.Free.Ports[:0], resources.Resources{}, a.Free.Devices[:0]
	} else {
		a.Free.Sub(&b.Space)
	}
	a.FreeScalars.Add(b.Scalars, -1)
	a.holdings++
	a.changed()
}

func (a *Agent) put(b *Bundle) {
	a.holdings--
	a.changed()
	a.FreeScalars.Add(b.Scalars, 1)
	if a.holdings == 0 {
		a.Free.Set(&a.Total.Space)
		return
	}
	a.Free.Add(&b.Space)
	if b.volumes { // a task may have mounted them its own way
		a.Free.Fixed = a.Total.Fixed.Intersect(a.Free.Fixed)
	}
}

// SetAside takes a bundle out of the free resources, which contain it, and
// charges it to nobody.
func (a *Agent) SetAside(b *Bundle) { a.take(b) }

// PutBack undoes [Agent.SetAside]. It must come before anything that could
// overcommit the agent.
func (a *Agent) PutBack(b *Bundle) { a.put(b) }

// Available returns an agent's free resources as a bundle. That of an untouched
// agent is its total.
func (l *Ledger[C]) Available(a *Agent) *Bundle {
	if a.holdings == 0 && a.Total.Shared.IsEmpty() {
		return a.Total
	}
	if a.frozen == nil {
		a.frozen = l.Freeze(&a.Free)
	}
	return a.frozen
}

// Taken returns what is held or set aside on an agent.
func (l *Ledger[C]) Taken(a *Agent) resources.Resources {
	switch {
	case a.debt != nil:
		return a.debt.Resources
	case a.holdings == 0:
		return resources.Resources{}
	}
	return a.Total.Resources.Without(a.Total.Shared).Without(l.Available(a).Resources)
}

// SetTotal gives an agent its first or a new total, or with nil removes an idle
// one. What is set aside there must be in the new total.
func (l *Ledger[C]) SetTotal(a *Agent, total *Bundle) {
	used, devices, old := l.Taken(a), a.takenDevices(), a.Total
	if old == nil {
		a.Free.Loose, a.FreeScalars = a.inline[0][:0], a.inline[1][:0]
		a.Free.Ports = a.inlinePorts[:0]
	}
	// The new total goes in first, so that no role is pruned only to come back.
	if total != nil {
		l.count(total, 1)
	}
	if old != nil {
		l.count(old, -1)
	}
	l.rebase(a, total, used, devices)
	l.recount()
}

// count adds an agent's total to the cluster's, and its reservations to their roles.
func (l *Ledger[C]) count(total *Bundle, sign int64) {
	l.Total.Add(total.Scalars, sign)
	if len(total.Owners) == 0 && total.Shared.IsEmpty() {
		return
	}
	for item := range total.Resources.All() {
		var amount vec.V
		if item.Kind() == resources.KindScalar && !item.Revocable() {
			l.Names.Put(&amount, item.Name(), int64(item.Amount()))
		}
		if item.Shared() {
			l.Total.Add(amount, sign)
		}
		if role := item.Role(); role != "" {
			for _, b := range l.books {
				b.Roles.Reserve(role, amount, sign)
			}
		}
	}
}

// rebase works out what is free from the total and what is used, on which devices.
func (l *Ledger[C]) rebase(a *Agent, total *Bundle, used resources.Resources, devices device.Parts) {
	l.supply(a, -1)
	a.Total, a.debt = total, nil
	a.changed()
	free := total
	switch {
	case total == nil:
		return
	case used.IsEmpty() && len(devices) == 0:
	case total.Resources.Contains(used) && total.Devices.Contains(devices):
		free = l.Bundle(total.Resources.Without(used)).WithDevices(total.Devices.Without(devices))
	default:
		a.debt, free = l.Bundle(used).WithDevices(devices), &Bundle{}
	}
	a.Free.Set(&free.Space)
	a.FreeScalars.Set(free.Scalars)
	l.supply(a, 1)
}

// supply counts the agent's unreserved resources. An overcommitted agent
// supplies just what is used on it, so that none of it counts as spare.
func (l *Ledger[C]) supply(a *Agent, sign int64) {
	supplied := a.Total
	if a.debt != nil {
		supplied = a.debt
		l.Overdrawn.Add(a.debt.Scalars, sign)
	}
	if supplied != nil {
		for _, b := range l.books {
			b.Roles.Supply(supplied.Unreserved, sign)
		}
	}
}

// Overflows reports a resource whose total would grow too large if an agent's
// total were added, in place of old if that is not nil.
func (l *Ledger[C]) Overflows(total, old *Bundle) (name string, overflows bool) {
	sum, added := l.Total, total.Scalars
	if old != nil || !total.Shared.IsEmpty() {
		sum, added = slices.Clone(sum), l.allScalars(total)
	}
	if old != nil {
		sum.Add(l.allScalars(old), -1)
	}
	if i := sum.Overflows(added, 1); i >= 0 {
		return l.Names.Name(i), true
	}
	return "", false
}

func (l *Ledger[C]) allScalars(b *Bundle) vec.V {
	all := slices.Clone(b.Scalars)
	for item := range b.Shared.All() {
		l.Names.Put(&all, item.Name(), int64(item.Amount()))
	}
	return all
}
