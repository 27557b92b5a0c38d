package allocator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func limitingChildren(path roles.Path, amounts string) roles.Config {
	return roles.Config{Path: path, ChildLimit: resources.MustParseLimits(amounts)}
}

func TestChildLimitBindsEachChildWithoutALimit(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:100")
	r.want("lab/early")
	r.roles(limitingChildren("lab", "cpus:2"), limited("lab/own", "cpus:5"), roles.Config{Path: "lab/weighed", Weight: 2})
	r.reopen(allocator.Config{})
	want := map[roles.Path]string{"lab/early": "cpus:2", "lab/late/sub": "cpus:2", "lab/own": "cpus:5", "lab/weighed": "cpus:2"}
	for role := range want {
		r.want(allocator.FrameworkID(role), ask("job", 9, "cpus:1"))
	}
	r.want("lab", ask("job", 9, "cpus:1"))
	r.fill()
	for role, amounts := range want {
		r.uses(role, amounts)
	}
	r.uses("lab", "cpus:20") // its own frameworks are no child
	assert.Equal(t, "cpus:2", r.role("lab/late").Limit.String())
	assert.Contains(t, r.whyNot("lab/early", "job").String(), `under the limit of role "lab/early"`)

	r.roles()
	assert.Len(t, r.round().offers(), 25)
	rescinded, err := r.SetRoles(allocator.RoleUpdate{Roles: []roles.Config{limitingChildren("lab", "cpus:8")}})
	r.ok(err)
	assert.Len(t, rescinded, 4)
}

func TestGuaranteeAboveAnInheritedLimitIsRefused(t *testing.T) {
	r := newRig(t, allocator.Config{})
	lab := limitingChildren("lab", "cpus:2")
	lab.Guarantee = resources.MustParseQuantities("cpus:3")
	r.refuses(allocator.ErrInvalid, "ChildLimit", func() error {
		return errorOf(r.SetRoles(allocator.RoleUpdate{Roles: []roles.Config{guaranteed("lab/x", "cpus:3"), lab}, Force: true}))
	})
}

func TestWarningsNameQuotaThatHasNoEffect(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:1;ports:[1-9]")
	warnings, err := r.RoleWarnings(allocator.RoleUpdate{Roles: []roles.Config{
		limited("x", "cpus:1;gpu:1"), guaranteed("y", "cpus:1"), limitingChildren("z", "ports:2"),
	}})
	r.ok(err)
	assert.Equal(t, []allocator.RoleWarning{
		{Role: "x", Resource: "gpu", Message: `The quota of role "x" names "gpu", which no agent has.`},
		{Role: "z", Resource: "ports", NotScalar: true, Message: `The quota of role "z" names "ports", which is not a scalar, so is never counted.`},
	}, warnings)
	r.refuses(allocator.ErrInvalid, "a//b", func() error {
		return errorOf(r.RoleWarnings(allocator.RoleUpdate{Roles: []roles.Config{{Path: "a//b"}}}))
	})
}
