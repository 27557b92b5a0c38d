package node

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzDirectory overwrites part of a stored file, and may cut it short there. The check
// must pass the directory, or say how to recover.
func FuzzDirectory(f *testing.F) {
	f.Add(uint8(0), uint16(4096), []byte{}, true)
	f.Add(uint8(0), uint16(3*4096+8), []byte{1}, false)
	f.Add(uint8(1), uint16(12), []byte("null"), false)
	f.Add(uint8(2), uint16(0), []byte("{}"), true)
	f.Fuzz(func(t *testing.T, file uint8, offset uint16, patch []byte, cut bool) {
		config := configFor(copyOf(t, "testdata/v1"))
		patterns := []string{logName, filepath.Join(snapshotsName, "*", "meta.json"), filepath.Join(snapshotsName, "*", "state.bin")}
		path := fileIn(t, config.Dir, patterns[int(file)%len(patterns)])
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		end := int(offset) % len(data)
		end += copy(data[end:], patch)
		if cut {
			data = data[:end]
		}
		require.NoError(t, os.WriteFile(path, data, 0o600))

		if err := checkDirectory(config); err != nil {
			require.Regexp(t, "from a backup|remove that snapshot's folder", err.Error())
		}
	})
}
