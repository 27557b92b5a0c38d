package agent

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/tender/tender/examples/master/internal/protocol"
)

// The names within an agent's directory, and within the folder of a run.
const (
	lockName     = "lock"
	identityName = "identity.json"
	runsName     = "runs"

	familyName = "family.json"
	workName   = "work"
)

// keptRuns is how many ended runs keep their folders.
const keptRuns = 1000

var runIDForm = regexp.MustCompile(`^[0-9a-f]{1,64}$`)

// A home is an agent's directory.
type home struct {
	identity
	dir     string
	lock    *os.File
	retired []protocol.RunID // oldest first
}

type identity struct {
	Instance string
	Starts   uint64
}

// openHome takes the directory over, and kills whatever an earlier agent left running.
func openHome(dir string) (*home, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(dir, runsName), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, lockName), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	h := &home{dir: dir, lock: file}
	if err = lock(file); errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("%s is in use by another agent", dir)
	} else if err == nil {
		err = errors.Join(h.countStart(), h.killOrphans())
	}
	if err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h *home) close() { h.lock.Close() }

func (h *home) countStart() error {
	path := filepath.Join(h.dir, identityName)
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		h.Instance = rand.Text()
	case err != nil:
		return err
	case json.Unmarshal(data, &h.identity) != nil:
		return fmt.Errorf("%s is damaged: remove it, and start again", path)
	}
	h.Starts++
	if data, err = json.Marshal(h.identity); err != nil {
		return err
	}
	return replaceFile(path, data)
}

func (h *home) killOrphans() error {
	entries, err := os.ReadDir(filepath.Join(h.dir, runsName))
	if err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return modified(a).Compare(modified(b)) })
	for _, entry := range entries {
		if f, noted := readFamily(filepath.Join(h.dir, runsName, entry.Name())); noted {
			f.kill()
		}
		h.retire(protocol.RunID(entry.Name()))
	}
	return nil
}

func modified(entry fs.DirEntry) time.Time {
	info, err := entry.Info()
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (h *home) folder(id protocol.RunID) (string, error) {
	if !runIDForm.MatchString(string(id)) {
		return "", fmt.Errorf("%.64q cannot name a run", id)
	}
	return filepath.Join(h.dir, runsName, string(id)), nil
}

// retire notes that a run has no processes, and removes the oldest folders.
func (h *home) retire(id protocol.RunID) {
	folder, err := h.folder(id)
	if err != nil {
		return
	}
	_ = os.Remove(filepath.Join(folder, familyName))
	h.retired = append(h.retired, id)
	for ; len(h.retired) > keptRuns; h.retired = h.retired[1:] {
		_ = os.RemoveAll(filepath.Join(h.dir, runsName, string(h.retired[0])))
	}
}

// output is empty for a run that has written nothing here, or whose folder is gone.
func (h *home) output(id protocol.RunID) []byte {
	folder, err := h.folder(id)
	if err != nil {
		return nil
	}
	return readOutput(folder)
}

// replaceFile leaves the old content or the new, whenever the process or the machine stops.
func replaceFile(path string, data []byte) error {
	draft, err := os.OpenFile(path+".new", os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
