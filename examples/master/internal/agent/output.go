package agent

import (
	"os"
	"path/filepath"

	"github.com/tender/tender/examples/master/internal/protocol"
)

// A run's output is in two files of at most segmentSize: the latest, and the one before.
const (
	outputName  = "output"
	earlierName = "output.1"
	segmentSize = 4 << 20
)

// boundedOutput drops what the disk will not take, since a task must not block or
// die on account of its output.
type boundedOutput struct {
	folder string
	file   *os.File // nil if it could not be made
	room   int
}

func (b *boundedOutput) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if b.room == 0 {
			b.turn()
		}
		n := min(len(rest), b.room)
		_, _ = b.file.Write(rest[:n])
		b.room, rest = b.room-n, rest[n:]
	}
	return len(data), nil
}

func (b *boundedOutput) turn() {
	b.close()
	path := filepath.Join(b.folder, outputName)
	_ = os.Rename(path, filepath.Join(b.folder, earlierName))
	b.file, _ = os.Create(path)
	b.room = segmentSize
}

func (b *boundedOutput) close() { _ = b.file.Close() }

// readOutput returns the end of a run's output.
func readOutput(folder string) []byte {
	all, _ := os.ReadFile(filepath.Join(folder, outputName))
	if len(all) < protocol.MaxOutput {
		earlier, _ := os.ReadFile(filepath.Join(folder, earlierName))
		all = append(earlier, all...)
	}
	return all[max(0, len(all)-protocol.MaxOutput):]
}
