package main

import (
	"cmp"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestLeaderKilled keeps two frameworks launching tasks on three processes while
// the leader is killed, then all three are, and then all three are shut down.
// The load checks as it goes that no offer ID repeats.
func TestLeaderKilled(t *testing.T) {
	nodes := startCluster(t, 3)
	atLeader(t, nodes, func(leader, follower *process) bool {
		a := follower.get("/explain?role=eng")
		return a.status == http.StatusTemporaryRedirect && a.header.Get("Location") == leader.url("/explain?role=eng")
	})
	atLeader(t, nodes, func(leader, _ *process) bool { return leader.putQuota(engQuota).status == http.StatusOK })
	_, follower := leaderOf(t, nodes)
	l := startLoad(t, nodes, follower)
	awaitTasks(t, l)

	leader, _ := leaderOf(t, nodes)
	_, epochs := l.progress()
	killed := time.Now()
	require.ErrorContains(t, leader.stop(syscall.SIGKILL), "killed")
	require.Eventually(t, func() bool {
		_, now := l.progress()
		return now > epochs
	}, 10*time.Second, 10*time.Millisecond, "a new leader offers")
	t.Logf("a new leader offered after %v", time.Since(killed).Round(time.Millisecond))
	awaitTasks(t, l)
	leader.start()
	awaitTasks(t, l)

	restartAll(t, nodes, syscall.SIGKILL) // They replay their logs.
	awaitTasks(t, l)
	restartAll(t, nodes, syscall.SIGTERM) // They restore their snapshots.
	leader, _ = leaderOf(t, nodes)
	snapshots, err := os.ReadDir(filepath.Join(leader.data, "snapshots"))
	require.NoError(t, err)
	assert.NotEmpty(t, snapshots)
	awaitTasks(t, l)

	ran := l.drain()
	t.Logf("%d tasks ran", len(ran))
	assertNoPortBookedTwice(t, ran)
	leader, _ = leaderOf(t, nodes)
	assertLastingTasksRun(t, ran, leader.agents(t))
	assert.JSONEq(t, engQuota, leader.get("/quota").body)
}

// atLeader tries until it succeeds, since a busy machine may see extra elections.
func atLeader(t *testing.T, nodes []*process, try func(leader, follower *process) bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !try(leaderOf(t, nodes)); time.Sleep(50 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "it never succeeded")
	}
}

func awaitTasks(t *testing.T, l *load) {
	t.Helper()
	before, _ := l.progress()
	eventually(t, "more tasks run", func() bool {
		now, _ := l.progress()
		return now >= before+25
	})
}

func restartAll(t *testing.T, nodes []*process, signal os.Signal) {
	t.Helper()
	for _, p := range nodes {
		if err := p.stop(signal); signal != syscall.SIGKILL {
			require.NoError(t, err)
		}
	}
	for _, p := range nodes {
		p.start()
	}
}

func assertNoPortBookedTwice(t *testing.T, ran map[string]booking) {
	t.Helper()
	bookings := slices.SortedFunc(maps.Values(ran), func(a, b booking) int {
		return cmp.Or(cmp.Compare(a.agent, b.agent), cmp.Compare(a.port, b.port), cmp.Compare(a.start, b.start))
	})
	reused := 0
	for i, b := range bookings[1:] {
		if last := bookings[i]; last.agent == b.agent && last.port == b.port {
			assert.LessOrEqual(t, last.end, b.start, "port %d of %s", b.port, b.agent)
			reused++
		}
	}
	assert.Positive(t, reused, "no port was used again, so this shows nothing")
}

func assertLastingTasksRun(t *testing.T, ran map[string]booking, agents []agent) {
	t.Helper()
	for _, a := range agents {
		assert.True(t, a.Total.Without(a.Used).Without(a.Offered).Equal(a.Free), "the books of %s", a.ID)
		for id, b := range ran {
			if b.lasting && b.agent == a.ID {
				assert.Contains(t, a.Tasks, id)
			}
		}
	}
}
