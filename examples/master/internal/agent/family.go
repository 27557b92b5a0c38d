package agent

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/tender/tender/examples/master/internal/protocol"
)

const sweepPause = 50 * time.Millisecond

// A family is the processes of one run: those in its group, and those that have its
// mark in their environment. It is kept in the run's folder while any may live.
type family struct {
	// Mark follows from the name of the folder.
	Mark  string `json:"-"`
	Group int
	// Boot and Born tell the group's leader from a later process with its number.
	Boot string
	Born uint64
}

func (f *family) save(folder string) error {
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return replaceFile(filepath.Join(folder, familyName), data)
}

func markOf(id protocol.RunID) string { return markVariable + "=" + string(id) }

// readFamily reports false for a run that is known to have no processes. If its note
// is damaged, the mark still finds them.
func readFamily(folder string) (f family, noted bool) {
	data, err := os.ReadFile(filepath.Join(folder, familyName))
	if err != nil {
		return f, false
	}
	if json.Unmarshal(data, &f) != nil {
		f = family{}
	}
	f.Mark = markOf(protocol.RunID(filepath.Base(folder)))
	return f, true
}

// kill returns when no member is left, however long that takes: until then the
// run's devices and ports are not free.
func (f *family) kill() {
	for members := f.members(); len(members) > 0; members = f.members() {
		for _, pid := range members {
			killProcess(pid)
		}
		time.Sleep(sweepPause)
	}
}
