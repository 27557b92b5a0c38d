package node

import (
	"sync"
	"time"
)

// longStall is half of the silence after which the other nodes hold an election.
const longStall = 500 * time.Millisecond

// stallWatch notices that the process has not run for a while, as after SIGSTOP.
type stallWatch struct {
	mu      sync.Mutex
	last    time.Time
	stalled bool
}

// note records that the process runs. It must be called far more often than longStall.
func (w *stallWatch) note(now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stalled = w.stalled || !w.last.IsZero() && now.Sub(w.last) > longStall
	w.last = now
}

// take reports whether there has been a stall since it was last called.
func (w *stallWatch) take(now time.Time) (stalled bool) {
	w.note(now)
	w.mu.Lock()
	defer w.mu.Unlock()
	stalled, w.stalled = w.stalled, false
	return stalled
}
