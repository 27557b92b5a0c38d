package allocatortest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/allocatortest"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func TestTaskRunsThroughAnOutageOrEndsInItAndIsNotRunAgain(t *testing.T) {
	for name, restart := range restarts {
		for _, outage := range []time.Duration{0, time.Minute, time.Hour} {
			t.Run(name+" after "+outage.String(), func(t *testing.T) {
				c, f := oneTask(t, allocatortest.Work{Runs: 10 * time.Minute})
				c.Run(time.Minute)
				old := c.Allocator()
				restart(c, outage)
				assert.Equal(t, midnight.Add(time.Minute+outage), c.Now())
				c.Run(time.Hour)

				assert.Greater(t, c.Allocator().Stats().Epoch, old.Stats().Epoch)
				assert.Equal(t, 2, f.connections)
				assert.Equal(t, []string{"from 0s to 10m0s finished"}, story(c))
				assert.Len(t, heard[*allocator.Ended](f), 1)
			})
		}
	}
}

func TestRestartKeepsWhatAnOperatorSet(t *testing.T) {
	for name, restart := range restarts {
		t.Run(name, func(t *testing.T) {
			c := allocatortest.New(t, allocatortest.Config{Agents: allocatortest.Agents(1, "cpus:1")})
			a := c.Allocator()
			_, err := a.SetRoles(allocator.RoleUpdate{Roles: []roles.Config{{Path: "x", Weight: 2}}})
			require.NoError(t, err)
			_, err = a.Drain([]resources.AgentID{"a1"}, midnight.Add(time.Hour))
			require.NoError(t, err)
			require.NoError(t, a.Taint("a1", placement.Taint{Key: "k", Effect: placement.NoSchedule}))
			require.NoError(t, a.SetMaintenance("a1", &allocator.Window{Start: midnight.Add(time.Hour)}))
			require.NoError(t, a.DeactivateAgent("a1"))
			before, err := a.Agent("a1")
			require.NoError(t, err)

			restart(c, time.Minute)

			after, err := c.Allocator().Agent("a1")
			require.NoError(t, err)
			assert.Equal(t, before, after)
			assert.Equal(t, a.RoleConfigs(), c.Allocator().RoleConfigs())
		})
	}
}

func TestCallThatFallsDueInAnOutageReachesTheNewMaster(t *testing.T) {
	c, _ := oneTask(t, allocatortest.Work{})
	var reached *allocator.Allocator
	c.After(time.Second, func(a *allocator.Allocator) error { reached = a; return nil })
	c.RestartFromAgents(time.Minute)
	assert.Same(t, c.Allocator(), reached)
}
