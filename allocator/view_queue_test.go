package allocator_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func (r *rig) queued(role roles.Path) (entries []allocator.QueuedRequest, ids []string) {
	r.t.Helper()
	entries, err := r.Queue(role)
	r.ok(err)
	for _, e := range entries {
		ids = append(ids, string(e.Subject.Request))
	}
	return entries, ids
}

func TestQueueForetellsTheOrderOfOffers(t *testing.T) {
	r := newRig(t, allocator.Config{Lend: true})
	r.agents(1, "cpus:100")
	r.roles(roles.Config{Path: "eng", Weight: 2}, guaranteed("ops", "cpus:5"))
	r.run("ops", "a1", taskOf("t", "cpus:2"))
	for i, role := range []allocator.FrameworkID{"eng/ml", "eng/web", "eng", "ops", "qa"} {
		for k := range 4 {
			request := ask(allocator.RequestID(fmt.Sprint(role, k)), 1, fmt.Sprint("cpus:", 1+i%2))
			request.Priority = k % 2
			r.want(role, request)
		}
	}
	r.want("qa", ask("chief", 1, "cpus:1", "gang=g"), ask("worker", 1, "cpus:1", "gang=g"))

	entries, all := r.queued("")
	_, eng := r.queued("eng/ml")
	assert.Equal(t, []string{"eng/ml1", "eng/ml3", "eng/ml0", "eng/ml2"}, eng)
	assert.True(t, entries[0].Covered)
	assert.Equal(t, r.round().requests(), all)
	_, all = r.queued("")
	assert.Empty(t, all)
	r.refuses(allocator.ErrNotFound, "nobody", func() error { return errorOf(r.Queue("nobody")) })
}

func TestQueueAndHoldsSayWhenAHolderWillStart(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(1, "cpus:10")
	r.want("old", ask("crashes", 1, "cpus:1"), ask("long", 1, "cpus:6", "duration=300s"))
	r.fill()
	r.at(10)
	r.want("old", ask("large", 2, "cpus:10"))
	r.at(70)
	r.want("new", ask("later", 1, "cpus:8"))
	r.crash("crashes1")
	r.round()

	entries, ids := r.queued("")
	require.Equal(t, []string{"large", "later", "crashes"}, ids)
	large := allocator.Subject{Role: "old", Framework: "old", Request: "large"}
	assert.Equal(t, allocator.QueuedRequest{Subject: large, Resources: res("cpus:10"), Waiting: 2, Since: second(10), ExpectedStart: second(300)}, entries[0])
	assert.Zero(t, entries[1].ExpectedStart)
	assert.True(t, entries[2].Paused)

	holds, err := r.Holds()
	r.ok(err)
	assert.Equal(t, []allocator.HoldInfo{{
		Holder: large, Agents: []resources.AgentID{"a1"}, ExpectedStart: second(300),
		Needs: resources.MustParseQuantities("cpus:10"), Idle: resources.MustParseQuantities("cpus:4"),
	}}, holds)
}

func TestClaimsNameTheirVictims(t *testing.T) {
	r := newRig(t, allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true}})
	r.agents(1, "cpus:2")
	r.roles(guaranteed("owner", "cpus:2"))
	r.run("guest", "a1", taskOf("t1", "cpus:1"), taskOf("t2", "cpus:1"))
	r.want("owner", ask("job", 1, "cpus:2"))
	r.at(5)
	r.release("t1")

	claims, err := r.Claims()
	r.ok(err)
	assert.Equal(t, []allocator.ClaimInfo{{
		Claimant: allocator.Subject{Role: "owner", Framework: "owner", Request: "job"}, Cause: allocator.CauseGuarantee,
		Agents: []resources.AgentID{"a1"}, Victims: []allocator.Victim{{Task: "t2", Agent: "a1", Deadline: second(20)}}, ExpectedStart: second(20),
	}}, claims)
	assert.Equal(t, second(20), r.progress("owner").ExpectedStart)
	entries, _ := r.queued("owner")
	assert.True(t, entries[0].Covered)
}

func BenchmarkQueue(b *testing.B) {
	a, err := allocator.New(allocator.Config{Lend: true})
	require.NoError(b, err)
	for i := range 1000 {
		require.NoError(b, a.AddAgent(allocator.Agent{ID: resources.AgentID(fmt.Sprint("a", i)), Resources: res("cpus:8;mem:64")}))
	}
	var configs []roles.Config
	for i := range 200 {
		role := roles.Path(fmt.Sprintf("org%d/team%d", i%10, i))
		if i < 10 {
			configs = append(configs, guaranteed(role.Parent(), "cpus:500"))
		}
		id := allocator.FrameworkID(fmt.Sprint("f", i))
		require.NoError(b, a.AddFramework(allocator.Framework{ID: id, Roles: []roles.Path{role}, Sized: true}))
		for k := range 10 {
			require.NoError(b, a.SetRequests(id, ask(allocator.RequestID(fmt.Sprint("r", k)), 1+k, fmt.Sprintf("cpus:%d;mem:4", 1+(i+k)%8))))
		}
	}
	require.NoError(b, errorOf(a.SetRoles(allocator.RoleUpdate{Roles: configs})))
	b.ReportAllocs()
	for b.Loop() {
		queue, err := a.Queue("")
		require.NoError(b, err)
		require.Len(b, queue, 2000)
	}
}
