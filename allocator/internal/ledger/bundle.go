package ledger

import (
	"slices"

	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/spans"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Bundle is immutable resources, with the sums that the ledger needs worked out.
type Bundle struct {
	Space
	// Resources is Space and Shared together.
	Resources, Shared resources.Resources
	// Scalars count in shares: all but shared volumes. Unreserved count against
	// quota: those that are neither reserved nor revocable.
	Scalars, Unreserved vec.V
	// Owners are the roles that anything in it is reserved to.
	Owners    []resources.Role
	Revocable bool
	// Mixed says that it has scalars that are not loose.
	Mixed   bool
	volumes bool // Fixed has some

	public *Bundle // the part that anyone may be offered, once asked for

	// These back the slices, next to the rest in memory, while they are short.
	inline      [4]int64
	inlinePorts [1]spans.Range
}

// Bundle works out the sums of resources whose scalar names have been admitted.
func (l *Ledger[C]) Bundle(r resources.Resources) *Bundle {
	b := l.BundleIfKnown(r)
	if b == nil {
		panic("ledger: a name was never admitted: " + r.String())
	}
	return b
}

// BundleIfKnown is [Ledger.Bundle], or nil if a scalar has a name that is not in use.
func (l *Ledger[C]) BundleIfKnown(r resources.Resources) *Bundle {
	b := l.spare.Take()
	b.Resources, b.Loose = r, b.inline[:0]
	anyFixed := false
	for item := range r.All() {
		if isOpenPorts(item) {
			b.setPorts(item)
			continue
		}
		switch i, known := l.Names.Index(item.Name()); {
		case !known && item.Kind() == resources.KindScalar && !item.Shared():
			return nil
		case item.Plain():
			b.Loose.Grow(i + 1)
			b.Loose[i] = int64(item.Amount())
		default:
			anyFixed = true
		}
	}
	b.Scalars, b.Unreserved = b.Loose, b.Loose
	if anyFixed {
		b.Shared = r.Filter(resources.Item.Shared)
		b.Fixed = r.Filter(func(item resources.Item) bool { return !item.Plain() && !isOpenPorts(item) && !item.Shared() })
		l.sumFixed(b)
	}
	return b
}

// Recycle reuses the memory of a bundle that nothing refers to any more.
func (l *Ledger[C]) Recycle(b *Bundle) { l.spare.Put(b) }

func (l *Ledger[C]) sumFixed(b *Bundle) {
	for item := range b.Fixed.All() {
		role := item.Role()
		b.addOwner(l.Now.Roles, role)
		b.Revocable = b.Revocable || item.Revocable()
		if item.Kind() != resources.KindScalar {
			continue
		}
		_, volume := item.Volume()
		b.volumes = b.volumes || volume
		if !b.Mixed {
			b.Mixed, b.Scalars, b.Unreserved = true, slices.Clone(b.Loose), slices.Clone(b.Loose)
		}
		l.Names.Put(&b.Scalars, item.Name(), int64(item.Amount()))
		if role == "" && !item.Revocable() {
			l.Names.Put(&b.Unreserved, item.Name(), int64(item.Amount()))
		}
	}
}

func (b *Bundle) addOwner(tree *roletree.Tree, role resources.Role) {
	i, listed := slices.BinarySearch(b.Owners, role)
	if listed || role == "" {
		return
	}
	if n := tree.Find(role); n != nil {
		role = n.Path // all agents then compare the same bytes
	}
	b.Owners = slices.Insert(b.Owners, i, role)
}

// Covers reports whether the bundle has at least some amounts.
func (b *Bundle) Covers(names *vec.Names, amounts resources.Quantities) bool {
	for name, amount := range amounts.All() {
		if i, scalar := names.Index(name); !scalar || b.Scalars.At(i) < int64(amount) {
			return b.Resources.Covers(amounts) // ranges, sets and shared volumes count too
		}
	}
	return true
}

// Resources returns a space in the form that users see.
func (l *Ledger[C]) Resources(s *Space) resources.Resources {
	var buffer [8]resources.Item
	items := buffer[:0]
	for i, x := range s.Loose {
		if x > 0 {
			items = append(items, resources.Scalar(l.Names.Name(i), resources.Amount(x)))
		}
	}
	if len(s.Ports) > portsAtOnce {
		return Union(Union(build(items), portsOf(s.Ports)), s.Fixed)
	}
	if len(s.Ports) > 0 {
		items = append(items, portsItem(s.Ports))
	}
	return Union(build(items), s.Fixed)
}

// Freeze returns a copy of a space as a bundle.
func (l *Ledger[C]) Freeze(s *Space) *Bundle {
	b := &Bundle{Resources: l.Resources(s)}
	b.Loose = b.inline[:0]
	if len(s.Ports) == 1 {
		b.Ports = b.inlinePorts[:0]
	}
	b.Set(s)
	b.Scalars, b.Unreserved = b.Loose, b.Loose
	l.sumFixed(b)
	return b
}

// Usable reports whether an item may be offered to a role.
func Usable(item resources.Item, role resources.Role) bool {
	owner := item.Role()
	return owner == "" || owner.Contains(role)
}

// For returns the part of a bundle without shared volumes that may be offered to a role.
func (l *Ledger[C]) For(b *Bundle, role resources.Role, revocable bool) *Bundle {
	usable := 0
	for _, owner := range b.Owners {
		if owner.Contains(role) {
			usable++
		}
	}
	if usable == len(b.Owners) && (revocable || !b.Revocable) {
		return b
	}
	public := usable == 0 && (!revocable || !b.Revocable)
	if public && b.public != nil {
		return b.public
	}
	part := l.Freeze(b.WithFixed(b.Fixed.Filter(func(item resources.Item) bool {
		return Usable(item, role) && (revocable || !item.Revocable())
	})))
	if public {
		b.public = part
	}
	return part
}

// Cut returns a bundle whose unreserved scalars add up to no more than room,
// which it uses up. Plain ones go first, and an indivisible disk goes whole or not at all.
func (l *Ledger[C]) Cut(b *Bundle, room vec.V) *Bundle {
	cut := Space{slices.Clone(b.Loose), b.Ports, b.Fixed, b.Devices}
	for i, amount := range cut.Loose {
		cut.Loose[i] = min(amount, room[i])
		room[i] -= cut.Loose[i]
	}
	if b.Unreserved.Equal(b.Loose) {
		return l.Freeze(&cut)
	}
	var excess []resources.Item
	for item := range b.Fixed.All() {
		if item.Kind() != resources.KindScalar || item.Role() != "" || item.Revocable() {
			continue
		}
		i, _ := l.Names.Index(item.Name())
		kept := min(item.Amount(), resources.Amount(room[i]))
		if kept < item.Amount() && !item.Divisible() {
			kept = 0
		}
		if room[i] -= int64(kept); kept < item.Amount() {
			excess = append(excess, item.WithAmount(item.Amount()-kept))
		}
	}
	cut.Fixed = b.Fixed.Without(build(excess))
	return l.Freeze(&cut)
}

// build makes resources of items that came from valid ones.
func build(items []resources.Item) resources.Resources {
	r, err := resources.New(items...)
	if err != nil {
		panic("ledger: valid items became invalid: " + err.Error())
	}
	return r
}
