package cluster

import (
	"time"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// An Applicant is who looks for space: a task of a request, or a whole-offer client.
type Applicant struct {
	Client   *Client
	Job      *Job
	Request  *Request
	Coverage roletree.Coverage
	Duration time.Duration // 0 if unknown
	// QuotaBound is the bound by which quota last ruled out an agent, or nil.
	QuotaBound *Bound
}

// EndsBy reports whether work that starts now is known to end by a time.
func (st *State) EndsBy(duration time.Duration, t timers.Time) bool {
	return duration > 0 && t != timers.Never && st.Now.Add(duration) <= t
}

// A Spot is the place of one task.
type Spot struct {
	Request *Request
	Agent   *Agent
	Need    *ledger.Bundle
}

// A Bound is what keeps a client from more of one resource.
type Bound struct {
	Resource int
	Room     int64
	By       *roletree.Node // a role for its limit, or the root for headroom
	Hook     string         // if the limit is a hook's
}

// Tighten lowers the bound to the room that one set of books leaves, with some amounts set aside.
func (b *Bound) Tighten(books *ledger.Books[*Client], e ledger.Entry[*Client], aside vec.V) {
	if room, by := books.Roles.Room(e.Quota, b.Resource, aside.At(b.Resource)); room < b.Room {
		b.Room, b.By, b.Hook = room, by, ""
	}
}
