package allocator_test

import (
	"testing"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func TestRefinedReservationsAreLeftForThoseWhoCanNameThem(t *testing.T) {
	r := newRig(t, allocator.Config{})
	refined, err := resources.MustParse("cpus(eng):2").Reserve(resources.Reservation{Role: "eng/ml", Dynamic: true})
	r.ok(err)
	r.agent("a1", "cpus:1;cpus(eng):1;"+refined.String())
	r.ok(r.AddFramework(allocator.Framework{ID: "older", Roles: []roles.Path{"eng/ml"}, NoRefined: true}))
	r.round().is("offer older a1 cpus:1;cpus(eng):1")
	r.ok(r.AddFramework(allocator.Framework{ID: "newer", Roles: []roles.Path{"eng/ml"}}))
	r.round().is("offer newer a1 " + refined.String())
}
