package cluster

import (
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
)

// A Move is the state of a task that a drain will stop, and that could be replaced alone.
type Move struct {
	// Ordered says that it is to go before the drain's time, and By when.
	Ordered bool
	By      timers.Time

	link list.Link[Task]
}

// FileMove follows a change in whether a task has to move. The caller recounts its request.
func (t *Task) FileMove() {
	r, u := t.Request, t.Agent.Restrictions
	moves := t.serving && r != nil && t.Group == nil && u.Draining() && (t.Duration == 0 || t.Started.Add(t.Duration) > u.DrainBy)
	switch {
	case moves && t.Move == nil:
		t.Move = new(Move)
		r.Moving.Push(&t.Move.link, t)
	case !moves && t.Move != nil:
		r.Moving.Remove(&t.Move.link)
		t.Move = nil
	}
}

// Rolls reports whether drains move the request's tasks a few at a time.
func (r *Request) Rolls() bool { return r.Moving.Len() > 0 && r.Floor() > 0 && !r.StartsTogether() }

// Floor returns how many available tasks a drain leaves the request while there is time.
func (r *Request) Floor() int { return min(r.Spec.MinAvailable, r.target()) }

// NeedsSuccessor reports whether the request may have one task beyond its count, because
// none could move otherwise.
func (r *Request) NeedsSuccessor() bool { return r.Rolls() && r.Floor() == r.target() }
