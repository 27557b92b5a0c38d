package node

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/raft"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/examples/master/internal/state"
)

// killedNode returns a directory with a snapshot, and a role that was set after it.
func killedNode(t *testing.T, trailingLogs uint64) string {
	dir := t.TempDir()
	n, _ := startLeading(t, dir)
	settings := n.raft.ReloadableConfig()
	settings.TrailingLogs = trailingLogs
	require.NoError(t, n.raft.ReloadConfig(settings))
	require.NoError(t, n.Do(state.Lead{Agents: 3, Resources: n.config.Lead.Resources}))
	n.checkpoint()
	require.NoError(t, n.Do(setRole))
	return copyOf(t, dir)
}

func fileIn(t *testing.T, dir, pattern string) string {
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	require.NoError(t, err)
	require.Len(t, paths, 1)
	return paths[0]
}

func cutTo(size int64) func(string) error {
	return func(path string) error { return os.Truncate(path, size) }
}

func TestDamagedDirectory(t *testing.T) {
	const backup = "from a backup, or move raft.db and snapshots out of it"
	original := killedNode(t, 0)
	for name, tt := range map[string]struct {
		file          string
		damage        func(path string) error
		cause, remedy string
	}{
		"no log":          {logName, os.Remove, "raft.db is missing", "-from-snapshot"},
		"an empty log":    {logName, cutTo(0), "raft.db is empty", "-from-snapshot"},
		"a page of log":   {logName, cutTo(4096), "raft.db is truncated", "-from-snapshot"},
		"half a log":      {logName, cutTo(3*4096 + 1), "raft.db is truncated", "-from-snapshot"},
		"a log of zeros":  {logName, zeroPages, "raft.db is damaged", "-from-snapshot"},
		"a new log":       {logName, renewLog, "raft.db is older than the snapshot", "-from-snapshot"},
		"half of meta":    {"snapshots/*/meta.json", cutTo(40), "meta.json is truncated", backup},
		"no meta":         {"snapshots/*/meta.json", os.Remove, "meta.json: no such file", backup},
		"half a snapshot": {"snapshots/*/state.bin", cutTo(40), "state.bin is truncated", backup},
		"no snapshot":     {"snapshots/*", os.RemoveAll, "lacks the snapshot", backup},
	} {
		t.Run(name, func(t *testing.T) {
			config := configFor(copyOf(t, original))
			require.NoError(t, tt.damage(fileIn(t, config.Dir, tt.file)))
			for range 2 { // The first try must not cover the damage up.
				_, err := Open(config)
				require.ErrorContains(t, err, tt.cause)
				require.ErrorContains(t, err, tt.remedy)
			}
			config.Address, config.Peers = "a:1", []string{"a:1", "b:1", "c:1"}
			_, err := Open(config)
			assert.ErrorContains(t, err, "they will send this one the state")
		})
	}
}

// zeroPages spares the two pages that say where the others are.
func zeroPages(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	clear(data[2*os.Getpagesize():])
	return os.WriteFile(path, data, 0o600)
}

func renewLog(path string) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	file, err := openLog(filepath.Dir(path))
	if err != nil {
		return err
	}
	return file.Close()
}

func TestRecoveryFromTheSnapshot(t *testing.T) {
	config := configFor(killedNode(t, 0))
	require.NoError(t, os.Truncate(filepath.Join(config.Dir, logName), 5000))
	config.FromSnapshot = true
	n, stop := start(t, config)
	require.Eventually(t, func() bool { return leads(n) }, patience, poll)
	require.NoError(t, n.Peek(func(s *state.State) { assert.Len(t, s.Allocator().Agents(), 3) }))
	assert.False(t, hasRole(n))

	require.NoError(t, n.Do(setRole))
	require.NoError(t, stop())
	n, _ = startLeading(t, config.Dir)
	assert.True(t, hasRole(n))
}

func TestRecoveryFromTheLog(t *testing.T) {
	dir := killedNode(t, raft.DefaultConfig().TrailingLogs)
	meta := fileIn(t, dir, "snapshots/*/meta.json")
	require.NoError(t, os.Truncate(meta, 40))
	_, err := Open(configFor(dir))
	require.ErrorContains(t, err, "the log is complete, so remove that snapshot's folder")

	require.NoError(t, os.RemoveAll(filepath.Dir(meta)))
	n, _ := startLeading(t, dir)
	assert.True(t, hasRole(n))
}
