package allocator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// scalarNames returns resource text with n names.
func scalarNames(prefix string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprint(prefix, i, ":1")
	}
	return strings.Join(items, ";")
}

// limitCases are calls that take a size, and the largest size that each allows.
var limitCases = map[string]struct {
	most int
	call func(r *rig, n int) error
}{
	"agent ID": {1024, func(r *rig, n int) error {
		return r.AddAgent(allocator.Agent{ID: resources.AgentID(strings.Repeat("x", n))})
	}},
	"framework ID": {1024, func(r *rig, n int) error {
		return r.AddFramework(allocator.Framework{ID: allocator.FrameworkID(strings.Repeat("x", n))})
	}},
	"request ID": {1024, func(r *rig, n int) error {
		return r.SetRequests("f", ask(allocator.RequestID(strings.Repeat("x", n)), 1, "cpus:1"))
	}},
	"task ID": {1024, func(r *rig, n int) error {
		o := r.outstanding("f").offer()
		return r.Accept(allocator.Accept{Framework: "f", Offers: []allocator.OfferID{o.ID}, Tasks: []allocator.Task{{ID: allocator.TaskID(strings.Repeat("x", n))}}})
	}},
	"reported task ID": {1024, func(r *rig, n int) error {
		return errorOf(r.SyncAgent(reportOf("a2", taskOf(allocator.TaskID(strings.Repeat("x", n)), "cpus:1"))))
	}},
	"hook name": {1024, func(_ *rig, n int) error {
		return errorOf(allocator.New(hooked(allocator.Hook{Name: strings.Repeat("x", n)})))
	}},
	"taint key": {1024, func(r *rig, n int) error {
		return r.Taint("a1", placement.Taint{Key: strings.Repeat("x", n), Effect: placement.NoSchedule})
	}},
	"resource name": {1024, func(_ *rig, n int) error { return errorOf(resources.Parse(strings.Repeat("x", n) + ":1")) }},
	"role name": {1024, func(r *rig, n int) error {
		return r.AddFramework(allocator.Framework{ID: "g", Roles: []roles.Path{roles.Path(strings.Repeat("x", n))}})
	}},
	"role depth": {32, func(r *rig, n int) error {
		return errorOf(r.SetRoles(allocator.RoleUpdate{Roles: []roles.Config{{Path: roles.Path("x" + strings.Repeat("/x", n-1))}}}))
	}},
	"names on agents": {256, func(r *rig, n int) error {
		return r.AddAgent(allocator.Agent{ID: "a2", Resources: res(scalarNames("n", n-1))})
	}},
	"names in requests": {256, func(r *rig, n int) error { return r.SetRequests("f", ask("r", 1, scalarNames("n", n-1))) }},
	"names in quota": {256, func(r *rig, n int) error {
		return errorOf(r.SetRoles(allocator.RoleUpdate{Roles: []roles.Config{limited("x", scalarNames("n", n-1))}}))
	}},
	"ranges in a resource": {65_536, func(_ *rig, n int) error {
		ranges := make([]resources.Range, n)
		for i := range ranges {
			ranges[i] = resources.Range{Begin: uint64(2 * i), End: uint64(2 * i)}
		}
		return errorOf(resources.New(resources.Ranges("ports", ranges...)))
	}},
	"text to parse": {1 << 20, func(_ *rig, n int) error { return errorOf(resources.Parse("x:1" + strings.Repeat(" ", n-3))) }},
	"tasks in a gang": {100_000, func(r *rig, n int) error {
		return r.SetRequests("f", ask("x", n-1, "cpus:1", "gang=g"), ask("y", 1, "cpus:1", "gang=g"))
	}},
	"tasks in a request": {1_000_000_000, func(r *rig, n int) error { return r.SetRequests("f", ask("r", n, "cpus:1")) }},
	"ports of any number": {65_536, func(r *rig, n int) error {
		return r.SetRequests("f", allocator.Request{ID: "r", Count: 1, Ports: n})
	}},
	"hints": {8, func(r *rig, n int) error {
		return r.SetRequests("f", ask("r", 1, "cpus:1", strings.Split(scalarNames("h", n), ";")...))
	}},
	"bytes in a hint": {100, func(r *rig, n int) error {
		return r.SetRequests("f", ask("r", 1, "cpus:1", "k="+strings.Repeat("x", n-1)))
	}},
}

func TestStatedLimitIsAllowedAndOneMoreIsRefused(t *testing.T) {
	for name, c := range limitCases {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, allocator.Config{})
			r.agent("a1", "cpus:4")
			r.whole("f")
			r.round()
			r.refuses(allocator.ErrLimit, "limit", func() error { return c.call(r, c.most+1) })
			r.ok(c.call(r, c.most))
			r.round()
		})
	}
}

func TestHugeGangIsRefusedWithoutBeingBuilt(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.want("f", ask("x", 60_000, "cpus:1", "gang=g"))
	r.refuses(allocator.ErrLimit, "100000", func() error { return r.SetRequests("f", ask("y", 60_000, "cpus:1", "gang=g")) })
	huge := ask("x", 1_000_000_000, "cpus:1", "gang=g")
	assert.Less(t, testing.AllocsPerRun(1, func() { assert.ErrorIs(t, r.SetRequests("f", huge), allocator.ErrLimit) }), 200.0)
}

func TestHugeIDIsNotEchoed(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.whole("f")
	huge := strings.Repeat("x", 1<<20)
	r.refuses(allocator.ErrLimit, "1024", func() error { return r.AddAgent(allocator.Agent{ID: resources.AgentID(huge)}) })
	r.refuses(allocator.ErrNotFound, "agent", func() error { return r.RemoveAgent(resources.AgentID(huge)) })
	r.refuses(allocator.ErrNotFound, "task", func() error { return r.Release(allocator.TaskID(huge)) })
	r.refuses(allocator.ErrInvalid, "role", func() error { return r.Suppress("f", roles.Path(huge)) })
	r.refuses(allocator.ErrLimit, "role", func() error {
		return errorOf(r.SetRoles(allocator.RoleUpdate{Roles: []roles.Config{{Path: roles.Path(huge)}}}))
	})
}

func TestResourceNamesAreLimitedOnlyWhileInUse(t *testing.T) {
	r := newRig(t, allocator.Config{Minimums: []resources.Quantities{{}}})
	r.whole("f")
	for _, prefix := range []string{"x", "y", "z"} {
		r.agent("a1", scalarNames(prefix, 256))
		assert.Equal(t, res(scalarNames(prefix, 256)).String(), r.fill().offer().Resources.String())
		r.ok(r.RemoveAgent("a1"))
	}
}

func TestOverflowIsRefused(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.want("f")
	const vast = "cpus:1e15"
	var err error
	for i := 0; err == nil; i++ {
		require.Less(t, i, 10, "ten would overflow")
		err = r.AddAgent(allocator.Agent{ID: resources.AgentID(fmt.Sprint("a", i)), Resources: res(vast)})
	}
	r.refuses(allocator.ErrLimit, "cpus", func() error { return r.AddAgent(allocator.Agent{ID: "last", Resources: res(vast)}) })
	r.refuses(allocator.ErrLimit, "gang", func() error { return r.SetRequests("f", ask("r", 100, vast, "gang=g")) })
}
