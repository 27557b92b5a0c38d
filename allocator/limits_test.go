package allocator_test

import (
	"fmt"
	"os"
	"slices"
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

func labels(n int) placement.Attributes { return placement.MustParseAttributes(scalarNames("k", n)) }

func tolerations(n int) []placement.Toleration {
	return slices.Repeat([]placement.Toleration{{Key: "k"}}, n)
}

// acceptOne starts a task on the only offer of framework f.
func (r *rig) acceptOne(task allocator.Task) error {
	o := r.outstanding("f").offer()
	return r.Accept(allocator.Accept{Framework: "f", Offers: []allocator.OfferID{o.ID}, Tasks: []allocator.Task{task}})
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
		return r.acceptOne(allocator.Task{ID: allocator.TaskID(strings.Repeat("x", n))})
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
	"tolerations of a framework": {128, func(r *rig, n int) error {
		spec := frameworkIn("f")
		spec.Tolerations = tolerations(n)
		return r.UpdateFramework(spec)
	}},
	"tolerations of a request": {128, func(r *rig, n int) error {
		return r.SetRequests("f", allocator.Request{ID: "r", Ports: 1, Tolerations: tolerations(n)})
	}},
	"tolerations of a task": {128, func(r *rig, n int) error { return r.acceptOne(allocator.Task{ID: "t", Tolerations: tolerations(n)}) }},
	"labels of a request": {128, func(r *rig, n int) error {
		return r.SetRequests("f", allocator.Request{ID: "r", Ports: 1, Labels: labels(n)})
	}},
	"labels of a task": {128, func(r *rig, n int) error { return r.acceptOne(allocator.Task{ID: "t", Labels: labels(n)}) }},
	"rules on neighbors": {32, func(r *rig, n int) error {
		rules := slices.Repeat([]placement.Neighbor{{Rule: placement.Distinct}}, n)
		return r.SetRequests("f", allocator.Request{ID: "r", Ports: 1, Neighbors: rules})
	}},
	"preferences": {32, func(r *rig, n int) error {
		preferred := slices.Repeat([]placement.Constraint{attributeIs("rack", "r1")}, n)
		return r.SetRequests("f", allocator.Request{ID: "r", Ports: 1, Prefer: preferred})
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

func TestSizedOffersPastTheLimitFollowAsOthersAreAnswered(t *testing.T) {
	const most = 250_000
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:1e9")
	r.want("f", ask("r", 1_000_000_000, "cpus:0.001"))
	round := func() []allocator.Event {
		r.ok(r.Allocate(second(0)))
		return slices.Collect(r.Events())
	}
	offers := round()
	require.Equal(t, most, len(offers))
	explanation, err := r.Explain(allocator.Subject{Framework: "f", Request: "r"})
	r.ok(err)
	assert.Contains(t, explanation.String(), "its cap is 250000")

	r.ok(r.Accept(r.acceptance(offers[0].(*allocator.Offer))))
	assert.Len(t, round(), 2, "a launch, and one more offer")
}

// The file is of snapshot version 1, which had none of these limits.
func TestASnapshotPastTheLimitsOpens(t *testing.T) {
	saved, err := os.Open("testdata/v1-large.snapshot")
	require.NoError(t, err)
	defer saved.Close()
	a, err := allocator.Restore(saved, allocator.Config{})
	require.NoError(t, err)
	info, err := a.Framework("f")
	require.NoError(t, err)
	assert.Len(t, info.Framework.Tolerations, 129)
	request := info.Requests[0].Request
	assert.Len(t, request.Tolerations, 129)
	assert.Len(t, request.Neighbors, 33)
	assert.Equal(t, 129, request.Labels.Len())
	assert.Equal(t, `k not_matches "(abc){1000}"`, request.Constraint.String())

	require.NoError(t, a.Allocate(second(0)))
	assert.Equal(t, 1, a.Stats().Offers)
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
