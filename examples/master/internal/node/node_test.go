package node

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

const patience, poll = 30 * time.Second, 10 * time.Millisecond

func configFor(dir string) Config {
	return Config{
		Dir: dir, Lead: state.Lead{Agents: 1, Resources: resources.MustParse("cpus:8")},
		Deliver: func(state.Outbox) {}, Log: slog.New(slog.DiscardHandler),
	}
}

// start runs a node. Calling stop ends it, and returns what Run returned.
func start(t *testing.T, config Config) (n *Node, stop func() error) {
	t.Helper()
	n, err := Open(config)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- n.Run(ctx) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	t.Cleanup(func() { _ = stop() })
	return n, stop
}

func startLeading(t *testing.T, dir string) (n *Node, stop func() error) {
	t.Helper()
	n, stop = start(t, configFor(dir))
	require.Eventually(t, func() bool { return leads(n) }, patience, poll)
	return n, stop
}

func leads(n *Node) bool {
	_, ok := n.Term()
	return ok
}

var setRole = state.SetRoles{Roles: []roles.Config{{Path: "eng", Weight: 2}}}

func hasRole(n *Node) (found bool) {
	_ = n.Peek(func(s *state.State) {
		_, err := s.Allocator().Role("eng")
		found = err == nil
	})
	return found
}

func TestPostDoesNotWaitForTheLog(t *testing.T) {
	dir := t.TempDir()
	n, stop := startLeading(t, dir)
	n.machine.mu.Lock() // No entry can be committed now.
	err := n.Post(setRole)
	n.machine.mu.Unlock()
	require.NoError(t, err)

	require.NoError(t, n.Do(state.Tick{}))
	require.NoError(t, stop())
	n, _ = startLeading(t, dir)
	assert.True(t, hasRole(n), "it is stored all the same")
}

// TestVersion1Directory opens what a killed node left: a snapshot with three
// agents, and after it a log entry that sets a role.
func TestVersion1Directory(t *testing.T) {
	dir := copyOf(t, "testdata/v1")
	n, _ := startLeading(t, dir)
	assert.NotEqual(t, "0", n.raft.Stats()["last_snapshot_index"])
	_ = n.Peek(func(s *state.State) { assert.Len(t, s.Allocator().Agents(), 3) })
	assert.True(t, hasRole(n))
}

func TestNewerEntryStopsTheNode(t *testing.T) {
	const cause = "log entry 5: unknown format version 3: this master reads versions 1 to 2"
	dir := t.TempDir()
	n, stop := startLeading(t, dir)
	_ = n.raft.Apply([]byte(`{"version": 3}`), 0).Error()
	require.Error(t, n.Do(setRole))
	require.EqualError(t, stop(), cause)
	assert.False(t, hasRole(n), "nothing is applied after it")

	n, err := Open(configFor(dir))
	require.NoError(t, err)
	assert.EqualError(t, n.Run(t.Context()), cause, "and no snapshot has skipped it")
}

func TestNewerSnapshotIsRefused(t *testing.T) {
	dir := t.TempDir()
	_, stop := startLeading(t, dir)
	require.NoError(t, stop())
	store, err := raft.NewFileSnapshotStore(dir, 1, t.Output())
	require.NoError(t, err)
	_, transport := raft.NewInmemTransport(solo)
	sink, err := store.Create(raft.SnapshotVersionMax, 9, 2, raft.Configuration{}, 1, transport)
	require.NoError(t, err)
	require.NoError(t, snapshot("{\"version\": 3}\n").Persist(sink))

	_, err = Open(configFor(dir))
	assert.EqualError(t, err, "snapshot: unknown format version 3: this master reads versions 1 to 2")
}

func TestLeadsThoughAgentsAreRefused(t *testing.T) {
	config := configFor("")
	config.Lead = state.Lead{Agents: 2000, Resources: resources.MustParse("cpus:1000000000000")}
	n, _ := start(t, config)
	require.Eventually(t, func() bool { return leads(n) }, patience, poll)
	_ = n.Peek(func(s *state.State) {
		assert.NotEmpty(t, s.Allocator().Agents())
		assert.Less(t, len(s.Allocator().Agents()), config.Lead.Agents, "the total would overflow")
	})
}

func TestWrongDirectory(t *testing.T) {
	dir := t.TempDir()
	_, stop := startLeading(t, dir)
	_, err := Open(configFor(dir))
	require.ErrorContains(t, err, "in use by another master")
	require.NoError(t, stop())

	_, err = Open(configFor(filepath.Join(dir, "raft.db")))
	require.ErrorContains(t, err, "not a directory")

	config := configFor(dir)
	config.Address, config.Peers = "127.0.0.1:0", []string{"127.0.0.1:0"}
	_, err = Open(config)
	assert.ErrorContains(t, err, `belongs to the cluster ["solo"]`)
}

func TestNodeWithOtherSettingsIsRefused(t *testing.T) {
	n, _ := start(t, configFor(""))
	server := httptest.NewServer(http.HandlerFunc(n.ServePeer))
	defer server.Close()
	other := configFor("")
	other.Allocator.Reclaim.Enabled = true
	_, err := newLink(other).Dial(raft.ServerAddress(server.Listener.Addr().String()), patience)
	assert.ErrorContains(t, err, "its -config or its release differs")
}

func TestLateNodeIsSentASnapshot(t *testing.T) {
	var peers []string
	var muxes []*http.ServeMux
	for range 3 {
		mux := http.NewServeMux()
		server := httptest.NewServer(mux)
		t.Cleanup(server.Close)
		peers, muxes = append(peers, strings.TrimPrefix(server.URL, "http://")), append(muxes, mux)
	}
	join := func(i int) *Node {
		config := configFor(t.TempDir())
		config.Address, config.Peers = peers[i], peers
		n, _ := start(t, config)
		muxes[i].HandleFunc(PeerPath, n.ServePeer)
		return n
	}
	early := []*Node{join(0), join(1)}
	require.Eventually(t, func() bool {
		return early[0].Do(setRole) == nil || early[1].Do(setRole) == nil
	}, patience, poll)
	for _, n := range early {
		require.Eventually(t, func() bool { return hasRole(n) }, patience, poll)
		settings := n.raft.ReloadableConfig()
		settings.TrailingLogs = 0
		require.NoError(t, n.raft.ReloadConfig(settings))
		require.NoError(t, n.raft.Snapshot().Error())
	}

	late := join(2)
	require.Eventually(t, func() bool { return hasRole(late) }, patience, poll)
}

func copyOf(t *testing.T, dir string) string {
	t.Helper()
	to := t.TempDir()
	require.NoError(t, os.CopyFS(to, os.DirFS(dir)))
	return to
}
