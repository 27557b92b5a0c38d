package allocator

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/roles"
)

func TestRolesChangePlacesInHistoryByTimeAlone(t *testing.T) {
	a, err := New(Config{HalfLife: For(time.Hour)})
	require.NoError(t, err)
	runs := func(after time.Duration, role roles.Path, uses string) {
		require.NoError(t, a.Advance(dawn.Add(after)))
		task := ReportedTask{Task: Task{ID: TaskID(role), Resources: items(uses)}, Framework: "f", Role: role}
		_, err := a.SyncAgent(AgentReport{Agent: Agent{ID: "a1", Resources: items("cpus:10")}, Tasks: []ReportedTask{task}})
		require.NoError(t, err)
	}
	require.NoError(t, a.AddFramework(Framework{ID: "f", Roles: []roles.Path{"lab/heavy", "lab/idle", "ops"}, Sized: true}))
	client := func(role roles.Path) *cluster.Client { return a.state.Frameworks["f"].Clients[role] }
	runs(0, "lab/heavy", "cpus:10")
	runs(10*time.Hour, "ops", "cpus:2")
	assert.True(t, a.state.BehindInHistory(client("ops"), client("lab/idle")), "a role bears its siblings' past against outsiders")
	assert.True(t, a.state.BehindInHistory(client("lab/idle"), client("lab/heavy")))
	assert.False(t, a.state.BehindInHistory(client("ops"), client("ops")))

	require.NoError(t, a.Advance(dawn.Add(12*time.Hour)))
	assert.True(t, a.state.BehindInHistory(client("lab/heavy"), client("ops")))
}
