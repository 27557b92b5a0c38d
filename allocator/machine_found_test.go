package allocator

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// These histories are too rare for a short random run to meet. The machine checks
// its invariants along each.

// script plays calls on agents a0, a1 and so on, for sized frameworks a, b and c,
// each in the role of its name.
func script(t *testing.T, config Config, agents []string, calls func(*machine)) {
	m := newMachine(t, history{}, 0, allFeatures)
	m.config, m.auditEvery = config, 1
	m.run(func() {
		for i, total := range agents {
			spec := Agent{ID: agentIDs[i], Resources: items(total)}
			m.do("AddAgent", func(a *Allocator) error { return a.AddAgent(spec) }, spec)
		}
		for _, role := range []roles.Path{"a", "b", "c"} {
			spec := Framework{ID: FrameworkID(role), Roles: []roles.Path{role}, Sized: true}
			m.do("AddFramework", func(a *Allocator) error { return a.AddFramework(spec) }, spec)
		}
		calls(m)
	})
}

func (m *machine) start(id FrameworkID, spec Request) {
	m.declare(id, spec)
	m.fill()
}

func (m *machine) wait(d time.Duration) {
	m.now = m.now.Add(d)
	m.rest()
}

func (m *machine) configure(configs ...roles.Config) {
	m.ask("SetRoles", func(a *Allocator) (any, error) { return a.SetRoles(RoleUpdate{Roles: configs}) }, configs)
}

func reclaiming() Config {
	return Config{Lease: Forever, HoldAfter: Forever, Reclaim: ReclaimConfig{Enabled: true, ByPriority: true}}
}

func TestTheRestOfAGangIsKilledOnceWhenAClaimTakesItOver(t *testing.T) {
	script(t, reclaiming(), []string{"cpus:4"}, func(m *machine) {
		m.start("b", Request{ID: "r", Resources: items("cpus:1"), Count: 4, Hints: Hints{HintGang: "g"}})
		m.configure(roles.Config{Path: "a", Guarantee: resources.MustParseQuantities("cpus:4")})
		m.releaseAs("t1", Evicted)
		m.declare("a", Request{ID: "r", Resources: items("cpus:4"), Count: 1})
		m.wait(0)
		m.wait(20 * time.Second)
		require.Len(t, ofKind[*Kill](m.heard), 3)
	})
}

func TestTheRestOfAGangIsKilledThoughTheTaintedAgentIsRemoved(t *testing.T) {
	script(t, Config{Unthrottled: true}, []string{"cpus:1", "cpus:1"}, func(m *machine) {
		m.start("a", Request{ID: "r", Resources: items("cpus:1"), Count: 2, Hints: Hints{HintGang: "g"}})
		m.do("Taint", func(a *Allocator) error {
			return a.Taint("a0", placement.Taint{Key: "hot", Effect: placement.NoExecute})
		})
		m.wait(0)
		m.releaseAs("t1", Evicted)
		m.wait(0)
		m.removeAgent("a0")
		m.wait(time.Minute)
		require.Equal(t, TaskKilled, m.stages["t2"])
	})
}

func TestNewcomersDoNotSpoilTheAwayRuleOfAClaim(t *testing.T) {
	script(t, reclaiming(), []string{"cpus:2;mem:64"}, func(m *machine) {
		m.start("b", Request{ID: "r", Resources: items("cpus:1"), Count: 2})
		m.start("a", Request{ID: "r", Resources: items("cpus:1"), Count: 1, Neighbors: []placement.Neighbor{{Rule: placement.Away}}})
		m.start("c", Request{ID: "r", Resources: items("mem:64"), Count: 1, Labels: placement.MustParseAttributes("app:db")})
		m.releaseAs("t2", Evicted)
		m.wait(0)
		require.Len(t, m.offersTo("a"), 1)
	})
}

func TestARequestWhosePriorityIsRaisedSparesItsOwnTasks(t *testing.T) {
	script(t, reclaiming(), []string{"cpus:2"}, func(m *machine) {
		m.start("a", Request{ID: "r", Resources: items("cpus:1"), Count: 4})
		m.start("a", Request{ID: "r", Resources: items("cpus:1"), Count: 4, Priority: 1})
		require.Empty(t, ofKind[*Notice](m.heard))
	})
}

func TestExplainingBeforeTheFirstRoundHidesNoAgent(t *testing.T) {
	script(t, Config{HoldAfter: Forever}, []string{"cpus(a):1;cpus(b):1", "cpus:2", "cpus:4"}, func(m *machine) {
		m.configure(roles.Config{Path: "a", Limit: resources.MustParseLimits("cpus:3")})
		m.start("a", Request{ID: "r", Resources: items("cpus:2"), Count: 2})
		m.a = m.restored(snapshotOf(m.a))
		m.look("Explain", func(a *Allocator) (any, error) { return a.Explain(Subject{Framework: "a"}) })
		m.do("DeactivateAgent", func(a *Allocator) error { return a.DeactivateAgent("a1") })
		m.releaseAs("t1", Finished)
		m.wait(0)
		require.Len(t, m.offersTo("a"), 1)
	})
}

func TestGangRuleThatIsStatedTwiceCountsEachTaskOnce(t *testing.T) {
	script(t, Config{}, []string{"cpus:2"}, func(m *machine) {
		spec := Request{ID: "r", Resources: items("cpus:1"), Count: 1}
		m.start("a", spec)
		together := placement.Neighbor{Rule: placement.Same, Gang: true}
		spec.Neighbors = []placement.Neighbor{together, together}
		m.declare("a", spec)
		m.releaseAs("t1", Finished)
	})
}
