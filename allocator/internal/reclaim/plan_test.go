package reclaim_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/clustertest"
	"github.com/tender/tender/allocator/internal/reclaim"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func victimsOf(p *reclaim.Plan) (ids []cluster.TaskID) {
	for _, v := range p.Victims {
		for _, t := range v.Tasks {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

func guarantee(role roles.Path, amounts string) roletree.Config {
	return roletree.Config{Path: role, Guarantee: resources.MustParseQuantities(amounts)}
}

func TestOrderYieldsOnlyToAFarSmallerLoss(t *testing.T) {
	for _, each := range []struct {
		oldAge, youngAge time.Duration
		strict           bool
		want             cluster.TaskID
	}{
		{6 * time.Hour, time.Hour, false, "young"}, {6 * time.Hour, 3 * time.Hour, false, "old"}, {6 * time.Hour, time.Hour, true, "old"},
		{60 * time.Hour, 30 * time.Hour, false, "young"}, {60 * time.Hour, 50 * time.Hour, false, "old"},
	} {
		c := clustertest.New()
		c.Settings.Reclaim.StrictOrder = each.strict
		c.Quota(guarantee("owner", "cpus:2"))
		c.Run("old", "rich", c.Agent("a", "cpus:3", ""), "cpus:3", 0)
		c.Pass(each.oldAge - each.youngAge)
		c.Run("young", "poor", c.Agent("b", "cpus:2", ""), "cpus:2", 0)
		c.Pass(each.youngAge)
		p, _ := c.Plan(c.Want("owner", clustertest.Ask("r", 1, "cpus:2")))
		require.NotNil(t, p)
		assert.Equal(t, []cluster.TaskID{each.want}, victimsOf(p), "%+v", each)
	}
}

func TestLossRatioForetellsWhenAFairShareIsWorthItsPrice(t *testing.T) {
	c := clustertest.New()
	c.Settings.Reclaim.LossRatio = 2
	ag := c.Agent("a", "cpus:2", "")
	c.Run("t1", "rich", ag, "cpus:1", 0)
	c.Run("t2", "rich", ag, "cpus:1", 0)
	c.Pass(time.Hour)
	j := c.Want("poor", clustertest.Ask("r", 1, "cpus:1"))
	p, why := c.Plan(j)
	require.Nil(t, p)
	require.Equal(t, c.Now.Add(time.Hour), why.Affordable)
	c.Pass(time.Hour)
	p, _ = c.Plan(j)
	assert.NotNil(t, p)
}

func TestCoveredTaskIsNoVictim(t *testing.T) {
	c := clustertest.New()
	c.Quota(guarantee("a", "cpus:2"), guarantee("b", "cpus:2"))
	c.Run("t", "a", c.Agent("only", "cpus:2", ""), "cpus:2", 0)
	p, why := c.Plan(c.Want("b", clustertest.Ask("r", 1, "cpus:2")))
	assert.Nil(t, p)
	assert.NotZero(t, why.Objections&reclaim.Covered)
}

// It logs how far the planner is from the least loss, and fails if it misses a plan or gets much worse.
func TestLossAgainstAnExhaustiveSearch(t *testing.T) {
	const clusters = 500
	random := rand.New(rand.NewPCG(1, 2))
	var best int
	var sum, worst float64
	for range clusters {
		c := fullCluster(random)
		j := c.Want("owner", clustertest.Ask("r", 1+random.IntN(2), fmt.Sprintf("cpus:%d;mem:%d", 1+random.IntN(6), 1+random.IntN(6))))
		p, _ := c.Plan(j)
		require.NotNil(t, p)
		ratio := p.Loss / leastLoss(c, j)
		require.Greater(t, ratio, 1-1e-9, "it beats every set of victims")
		if ratio < 1+1e-9 {
			best++
		}
		sum, worst = sum+ratio, max(worst, ratio)
	}
	t.Logf("the least loss in %.1f%% of %d clusters; %.3f times it on average, and %.2f at worst", 100*float64(best)/clusters, clusters, sum/clusters, worst)
	assert.Less(t, sum/clusters, 1.1)
}

// fullCluster has three agents, each with four tasks of one guest that have run for different times.
func fullCluster(random *rand.Rand) *clustertest.Cluster {
	c := clustertest.New()
	c.Quota(guarantee("owner", "cpus:12;mem:12"))
	c.Pass(24 * time.Hour)
	for i := range 3 {
		ag := c.Agent(resources.AgentID(fmt.Sprint("a", i)), "cpus:8;mem:8", "")
		cpus, mem := []int{1, 1, 2, 4}, []int{1, 2, 2, 3}
		random.Shuffle(len(mem), func(x, y int) { mem[x], mem[y] = mem[y], mem[x] })
		for k := range cpus {
			task := c.Run(cluster.TaskID(fmt.Sprint("t", i, k)), "guest", ag, fmt.Sprintf("cpus:%d;mem:%d", cpus[k], mem[k]), 0)
			task.Checkpoint -= timers.Time(time.Duration(1+random.IntN(600)) * time.Minute)
		}
	}
	return c
}

// leastLoss tries every set of victims.
func leastLoss(c *clustertest.Cluster, j *cluster.Job) float64 {
	const cpus, mem = 0, 2 // their indexes
	tasks, each, least := cluster.SortedValues(c.Tasks), j.Wanted[0].Shape.Bundle.Scalars, math.Inf(1)
	for set := range 1 << len(tasks) {
		var freed [3][2]int64
		var loss float64
		for i, t := range tasks {
			if set&(1<<i) != 0 {
				freed[i/4][0] += t.Bundle.Scalars[cpus]
				freed[i/4][1] += t.Bundle.Scalars[mem]
				loss += t.Bundle.Scalars.Dominant(c.Ledger.Counted()) * time.Duration(c.Now-t.Checkpoint).Seconds()
			}
		}
		slots := 0
		for _, room := range freed {
			slots += int(min(room[0]/each[cpus], room[1]/each[mem]))
		}
		if slots >= j.Size {
			least = min(least, loss)
		}
	}
	return least
}
