package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestVersion1WithoutSnapshot opens what SIGKILL left of the first release, and
// then what this one has made of it. The answers are that release's own.
func TestVersion1WithoutSnapshot(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v1-killed")))
	for _, name := range []string{"upgraded", "restarted"} {
		t.Run(name, func(t *testing.T) {
			m := startMasterWith(t, config{agents: 2, data: dir})
			for _, route := range []string{"agents", "quota"} {
				want, err := os.ReadFile(filepath.Join(dir, route+".json"))
				require.NoError(t, err)
				assert.JSONEq(t, string(want), m.get("/"+route).body)
			}
		})
	}
}
