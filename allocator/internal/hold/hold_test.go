package hold_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/clustertest"
	"github.com/tender/tender/allocator/internal/hold"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func grant(c *clustertest.Cluster) { hold.New(c.State, c.Fit, c.Queue).Grant(hold.EvenIfItFits) }

func TestHoldIsWhereTheJobWouldStartSoonest(t *testing.T) {
	c := clustertest.New()
	late, soon := c.Agent("late", "cpus:4", ""), c.Agent("soon", "cpus:4", "")
	c.Run("t1", "other", late, "cpus:2", time.Hour)
	c.Run("t2", "other", soon, "cpus:2", time.Minute)
	j := c.Want("ml", clustertest.Ask("r", 1, "cpus:4"))
	grant(c)
	require.NotNil(t, j.Hold)
	assert.Same(t, soon, j.Hold.Spaces[0].Agent)
	assert.Equal(t, c.Now.Add(time.Minute), j.Hold.Until)
}

func TestOnlyHoldsForTheSameAgentsCompete(t *testing.T) {
	c := clustertest.New()
	c.Run("t1", "other", c.Agent("cpu", "cpus:4", ""), "cpus:1", 0)
	c.Run("t2", "other", c.Agent("gpu", "gpus:4", ""), "gpus:1", 0)
	first, rival := c.Want("a", clustertest.Ask("r", 1, "cpus:4")), c.Want("b", clustertest.Ask("r", 1, "cpus:4"))
	apart := c.Want("c", clustertest.Ask("r", 1, "gpus:4"))
	grant(c)
	assert.NotNil(t, first.Hold)
	assert.Nil(t, rival.Hold)
	assert.NotNil(t, apart.Hold)
}

func TestJobBehindHopelessOnesGetsAHold(t *testing.T) {
	c := clustertest.New()
	c.Run("t", "other", c.Agent("a", "cpus:5", ""), "cpus:1", 0)
	c.Agent("b", "cpus:2", "")
	hopeless := c.Want("ml", clustertest.Ask("large", 1, "cpus:6"))
	grant(c)
	grant(c)
	j := c.Want("ml", clustertest.Ask("small", 1, "cpus:5"))
	grant(c)
	assert.Nil(t, hopeless.Hold)
	assert.NotNil(t, j.Hold)
}

func TestEachHoldSetsItsRoleBackAnHour(t *testing.T) {
	for lead, want := range map[time.Duration]roles.Path{59 * time.Minute: "late", 61 * time.Minute: "early"} {
		c := clustertest.New()
		c.Run("t", "other", c.Agent("a", "cpus:4", ""), "cpus:1", 0)
		c.Want("early", clustertest.Ask("r", 1, "cpus:4"))
		c.Demand.UpdateRecord("early", func(r *cluster.RoleRecord) { r.Holds++ })
		c.Pass(lead)
		c.Want("late", clustertest.Ask("r", 1, "cpus:4"))
		grant(c)
		assert.Equal(t, want, c.Holds[0].Job.Client.Role)
	}
}

func TestRoomUnderALimitIsGatheredFirst(t *testing.T) {
	c := clustertest.New()
	c.Quota(roletree.Config{Path: "ml", Limit: resources.MustParseLimits("cpus:4")})
	c.Run("t", "ml", c.Agent("a", "cpus:16", ""), "cpus:1", 0)
	large := c.Want("ml", clustertest.Ask("large", 1, "cpus:4"))
	grant(c)
	require.NotNil(t, large.Hold)
	assert.Empty(t, large.Hold.Spaces, "other roles may use the agent meanwhile")
	assert.False(t, c.Fit.FitsNow(c.Fit.Applicant(c.Want("ml", clustertest.Ask("small", 1, "cpus:1")))))
}

// With any members and any rules, what a round could place on empty agents can be held for and claimed.
func TestGangThatFitsEmptyAgentsCanBeHeldForAndClaimed(t *testing.T) {
	placed := 0
	rapid.Check(t, func(t *rapid.T) {
		c := clustertest.New()
		sizes := rapid.SliceOfN(rapid.IntRange(3, 8), 2, 5).Draw(t, "agents")
		for i, size := range sizes {
			c.Agent(resources.AgentID(fmt.Sprint("a", i)), fmt.Sprint("cpus:", size), fmt.Sprint("rack:k", i%2))
		}
		c.Quota(roletree.Config{Path: "ml", Guarantee: resources.MustParseQuantities("cpus:100")})
		var members []cluster.RequestSpec
		for i := range rapid.IntRange(1, 3).Draw(t, "members") {
			spec := clustertest.Ask(cluster.RequestID(fmt.Sprint("m", i)), rapid.IntRange(1, 3).Draw(t, "count"), fmt.Sprint("cpus:", rapid.IntRange(1, 3).Draw(t, "cpus")))
			spec.Labels = placement.MustParseAttributes(fmt.Sprint("member:m", i))
			if rule := rapid.IntRange(0, 5).Draw(t, "rule"); rule > 0 {
				spec.Neighbors = []placement.Neighbor{{Rule: placement.Rule(rule), Attribute: rapid.SampledFrom([]string{"", "rack"}).Draw(t, "domain")}}
			}
			members = append(members, spec)
		}
		j := c.Want("ml", members...)
		if !c.Fit.FitsNow(c.Fit.Applicant(j)) {
			return
		}
		placed++
		for i, ag := range cluster.Collect(&c.AgentList) {
			for k := range sizes[i] {
				c.Run(cluster.TaskID(fmt.Sprint("t", i, "-", k)), "guest", ag, "cpus:1", 0)
			}
		}
		c.Pass(time.Minute)
		plan, _ := c.Plan(j)
		assert.NotNil(t, plan, "it cannot be claimed")
		grant(c)
		assert.NotNil(t, j.Hold, "it cannot be held for")
	})
	assert.Positive(t, placed)
}

func TestYoungerHoldMakesWayAtOnceWhenTimeAloneMovesAnOlder(t *testing.T) {
	c := clustertest.New()
	c.Settings.MaxHolds = 2
	planner := hold.New(c.State, c.Fit, c.Queue)
	soon, late := c.Agent("soon", "cpus:4;mem:1", ""), c.Agent("late", "cpus:4;mem:1", "")
	c.Run("t1", "other", c.Agent("overdue", "cpus:4", ""), "cpus:2", time.Minute)
	c.Run("t2", "other", soon, "cpus:2", 2*time.Hour)
	c.Run("t3", "other", late, "cpus:2", 3*time.Hour)
	roundAfter := func(d time.Duration) {
		c.Pass(d)
		c.OutliveHints()
		planner.Update()
		planner.Grant(hold.EvenIfItFits)
		planner.Update()
	}
	older := c.Want("older", clustertest.Ask("r", 1, "cpus:4"))
	roundAfter(5 * time.Minute)
	younger := c.Want("younger", clustertest.Ask("r", 1, "cpus:4;mem:1"))
	roundAfter(0)
	require.Same(t, soon, younger.Hold.Spaces[0].Agent)

	c.Pass(6 * time.Minute) // the older gives up on the overdue task
	planner.Update()
	assert.Same(t, soon, older.Hold.Spaces[0].Agent)
	assert.Same(t, late, younger.Hold.Spaces[0].Agent)
}

// A restored allocator may number its resources in another order.
func TestSiteDoesNotDependOnTheOrderOfResources(t *testing.T) {
	for _, names := range [][2]string{{"cpus", "mem"}, {"mem", "cpus"}} {
		spell := strings.NewReplacer("X", names[0], "Y", names[1]).Replace
		c := clustertest.New()
		older, younger := c.Agent("older", spell("X:3;Y:1"), ""), c.Agent("younger", spell("X:3;Y:1"), "")
		c.Run("t1", "other", older, spell("X:3;Y:1"), 0)
		c.Run("t2", "other", younger, spell("X:3"), 0)
		c.Want("gang", clustertest.Ask("large", 2, spell("X:2;Y:1")), clustertest.Ask("small", 1, spell("X:1")))
		c.Pass(time.Hour)
		grant(c)

		require.Len(t, older.Held, 1, names)
		assert.True(t, older.Held[0].Need.Equal(&older.Total.Space), "the small task is not on the older agent: %v", names)
	}
}
