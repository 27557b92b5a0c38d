package fit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/clustertest"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/resources"
)

func TestCheckNamesWhatIsInTheWay(t *testing.T) {
	c := clustertest.New()
	open, full := c.Agent("open", "cpus:4", "rack:a"), c.Agent("full", "cpus:4", "rack:a")
	off, gpu, far := c.Agent("off", "cpus:4", "rack:a"), c.Agent("gpu", "cpus:4;gpus:1", "rack:a"), c.Agent("far", "cpus:4", "rack:b")
	off.Active = false
	c.Run("t", "other", full, "cpus:3", 0)
	spec := clustertest.Ask("r", 1, "cpus:2")
	spec.Constraint = placement.MustRequire(placement.Condition{Name: "rack", Op: placement.Equals, Value: "a"})
	who := c.Fit.Applicant(c.Want("ml", spec))

	for ag, want := range map[*cluster.Agent]fit.Kind{open: "", full: fit.ByCapacity, off: fit.ByInactive, gpu: fit.ByGPU, far: fit.ByConstraint} {
		assert.Equal(t, want, c.Fit.Check(ag, &who, &ag.Free).Kind, ag.ID)
	}
	assert.False(t, c.Fit.Check(full, &who, &full.Total.Space).Blocks(), "only the room differs between a round and a hold")
}

func TestTryingChangesNothingAndPlacingCharges(t *testing.T) {
	c := clustertest.New()
	ag := c.Agent("a", "cpus:4", "")
	who := c.Fit.Applicant(c.Want("ml", clustertest.Ask("r", 2, "cpus:2")))
	assert.True(t, c.Fit.FitsNow(who))
	assert.Equal(t, "cpus:4", c.Ledger.Resources(&ag.Free).String())
	assert.Len(t, c.Fit.Place(who), 2)
	assert.True(t, c.Ledger.Resources(&ag.Free).IsEmpty())
}

func TestSameTakesTheTightestDomainThatFits(t *testing.T) {
	c := clustertest.New()
	c.Agent("large", "cpus:8", "rack:a")
	c.Agent("small", "cpus:1", "rack:b")
	c.Agent("tight", "cpus:3", "rack:c")
	j := c.Want("ml", clustertest.Ask("r", 2, "cpus:1", placement.Neighbor{Rule: placement.Same, Attribute: "rack"}))
	assert.Equal(t, []resources.AgentID{"tight", "tight"}, clustertest.AgentsOf(c.Fit.Place(c.Fit.Applicant(j))))
}

// Any greedy order puts two tasks of 3 together, and strands the rest.
func TestSmallGangIsBacktracked(t *testing.T) {
	c := clustertest.New()
	c.Agent("a", "cpus:7", "")
	c.Agent("b", "cpus:7", "")
	j := c.Want("ml", clustertest.Ask("large", 2, "cpus:3"), clustertest.Ask("small", 4, "cpus:2"))
	assert.Len(t, c.Fit.Place(c.Fit.Applicant(j)), 6)
}

func TestLimitBoundsAJobThatHasRoom(t *testing.T) {
	c := clustertest.New()
	c.Agent("a", "cpus:8", "")
	c.Quota(roletree.Config{Path: "ml", Limit: resources.MustParseLimits("cpus:3")})
	j := c.Want("ml", clustertest.Ask("r", 2, "cpus:2"))
	bound, over := c.Fit.Exceeds(j.Client, j.Extra, nil)
	require.True(t, over)
	assert.Equal(t, fit.ByLimit, fit.KindOf(bound))
	assert.False(t, c.Fit.FitsNow(c.Fit.Applicant(j)))
}

func TestTrialSeesQuotaThatHasEasedSinceTheLast(t *testing.T) {
	c := clustertest.New()
	c.Quota(roletree.Config{Path: "ml", Limit: resources.MustParseLimits("cpus:4")})
	c.Agent("first", "cpus:1;cpus(other):1", "") // which the search has to go past
	c.Agent("open", "cpus:2", "")
	closed, reserved := c.Agent("closed", "cpus:2", ""), c.Agent("reserved", "cpus(ml):2", "")
	closed.Active = false
	c.Run("stays", "ml", reserved, "cpus(ml):2", 0)
	ends := c.Run("ends", "ml", closed, "cpus:2", 0)
	j := c.Want("ml", clustertest.Ask("r", 1, "cpus:2"))
	require.False(t, c.Fit.FitsNow(c.Fit.Applicant(j)))

	c.End(ends)
	assert.True(t, c.Fit.FitsNow(c.Fit.Applicant(j)))
}
