package allocator

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/resources"
)

// Every error of this package wraps one of these, but for that of a snapshot's
// reader or writer, which is passed on.
var (
	// ErrInvalid means that an argument is malformed or contradicts itself.
	ErrInvalid = resources.ErrInvalid
	// ErrLimit means that an argument is past a stated limit, would overflow, or
	// would take a role past its limit.
	ErrLimit = resources.ErrLimit
	// ErrInsufficient means that the resources that a call needs are not there.
	ErrInsufficient = resources.ErrInsufficient
	// ErrNotFound means that no such agent, framework, role, request or task exists.
	ErrNotFound = errors.New("not found")
	// ErrExists means that an ID is already in use.
	ErrExists = errors.New("already exists")
	// ErrStale means that an offer, a notice or a wait is over, or has been revised.
	ErrStale = errors.New("stale")
	// ErrInHook means that a hook called the allocator that was calling it.
	ErrInHook = errors.New("called from inside a hook")
	// ErrSnapshot means that a snapshot is truncated, damaged or of a newer version.
	ErrSnapshot = errors.New("unreadable snapshot")
)

// The stated limits. Those on roles and resources are in package resources.
const (
	maxIDBytes   = 1024
	maxGangTasks = cluster.MaxGangTasks
	maxCount     = 1_000_000_000
	maxPorts     = 65_536
	maxHints     = 8
	maxHintBytes = 100
)

func notFound[ID ~string](kind string, id ID) error {
	// The copy lets the arguments of a call that succeeds stay on the stack.
	return fmt.Errorf("%s %.64q: %w", kind, strings.Clone(string(id)), ErrNotFound)
}
