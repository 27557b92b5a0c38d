package agent

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzHome reads an agent's notes, and signals nothing.
func FuzzHome(f *testing.F) {
	f.Add([]byte(`{"Instance": "i", "Starts": 3}`))
	f.Add([]byte(`{"Mark": "HOME=/", "Group": 7, "Boot": "b", "Born": 9}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		dir := t.TempDir()
		for _, name := range []string{identityName, familyName} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		}
		found, noted := readFamily(dir)
		require.True(t, noted)
		require.Equal(t, markVariable+"="+filepath.Base(dir), found.Mark, "no note can point at another's processes")

		first, second := &home{dir: dir}, &home{dir: dir}
		if err := first.countStart(); err != nil {
			require.ErrorContains(t, err, "is damaged")
			return
		}
		require.NoError(t, second.countStart())
		require.Equal(t, identity{first.Instance, first.Starts + 1}, second.identity)
	})
}
