package resources

import (
	"cmp"
	"maps"
	"slices"
)

// Reservation sets a resource aside for a role and its descendants. An item has
// a stack of them: each after the first is dynamic, and refines the one before
// it to a descendant role.
type Reservation struct {
	_ [0]func()

	// Role is any valid role but "*".
	Role Role `json:"role"`
	// Dynamic marks a reservation that can be undone, as against a static one
	// from the agent's own configuration. Only a dynamic reservation may have
	// a Principal or Labels.
	Dynamic bool `json:"dynamic,omitempty"`
	// Principal says who made the reservation. It is optional.
	Principal string `json:"principal,omitempty"`
	// Labels tell reservations to one role apart.
	Labels map[string]string `json:"labels,omitempty"`
}

func (r Reservation) labelKeys() []string { return slices.Sorted(maps.Keys(r.Labels)) }

func (r Reservation) validate() error {
	switch {
	case r.Role == defaultRole:
		return invalid("nothing can be reserved to %q", defaultRole)
	case !r.Dynamic && (r.Principal != "" || len(r.Labels) > 0):
		return invalid("only a dynamic reservation can have a principal or labels")
	}
	for _, key := range r.labelKeys() {
		if err := cmp.Or(checkName("label key", key), checkUTF8("label value", r.Labels[key])); err != nil {
			return err
		}
	}
	return cmp.Or(r.Role.Validate(), checkPrincipal(r.Principal))
}

func checkPrincipal(principal string) error {
	if principal == "" {
		return nil
	}
	return checkName("principal", principal)
}

func validateStack(stack []Reservation) error {
	var outer Role
	for _, r := range stack {
		switch err := r.validate(); {
		case err != nil:
			return err
		case r.Role == outer || !outer.Contains(r.Role):
			return invalid("role %s is not below %s, whose reservation it would refine",
				excerpt(string(r.Role)), excerpt(string(outer)))
		case outer != "" && !r.Dynamic:
			return invalid("the refined reservation to %s must be dynamic", excerpt(string(r.Role)))
		}
		outer = r.Role
	}
	return nil
}

// cloneStack copies deeply, and makes whatever is empty nil.
func cloneStack(stack []Reservation) []Reservation {
	var clone []Reservation
	for _, r := range stack {
		if len(r.Labels) == 0 {
			r.Labels = nil
		}
		r.Labels = maps.Clone(r.Labels)
		clone = append(clone, r)
	}
	return clone
}

// dynamic reports whether the innermost reservation is dynamic.
func (t *traits) dynamic() bool {
	return len(t.reservations) > 0 && t.reservations[len(t.reservations)-1].Dynamic
}

// Role returns the role of the innermost reservation, or "" if there is none.
func (it Item) Role() Role { return it.traits().role }

// Reservations returns a copy of the item's reservations, outermost first.
func (it Item) Reservations() []Reservation { return cloneStack(it.traits().reservations) }

// WithReservations returns the item with exactly these reservations, outermost
// first. With none, the result is unreserved.
func (it Item) WithReservations(stack ...Reservation) Item {
	return it.edit(func(t *traits) { t.reservations = cloneStack(stack) })
}

// Reserve returns r with the reservation pushed on every item. On an item that
// is already reserved, it must be dynamic and to a descendant role.
func (r Resources) Reserve(reservation Reservation) (Resources, error) {
	if err := reservation.validate(); err != nil {
		return Resources{}, err
	}
	return r.transform(func(it Item) (Item, error) {
		it = it.WithReservations(append(it.Reservations(), reservation)...)
		return it, it.traits().err
	})
}

// Unreserve returns r with the innermost reservation of every item popped. Each
// must be dynamic, and no item may be a volume.
func (r Resources) Unreserve() (Resources, error) {
	return r.transform(func(it Item) (Item, error) {
		t := it.traits()
		switch {
		case t.volume != nil:
			return it, invalid("a volume must be destroyed before it is unreserved")
		case t.role == "":
			return it, invalid("it is not reserved")
		case !t.dynamic():
			return it, invalid("a static reservation cannot be undone")
		}
		return it.WithReservations(t.reservations[:len(t.reservations)-1]...), nil
	})
}
