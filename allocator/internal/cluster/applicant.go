package cluster

import (
	"time"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
)

// An Applicant is who looks for space: a task of a request, or a whole-offer client.
type Applicant struct {
	Client   *Client
	Job      *Job
	Request  *Request
	Coverage roletree.Coverage
	// Duration is by its hint, and Expected may be a guess. Each is 0 if unknown.
	Duration, Expected time.Duration
	// Relaxed treats preferences as if their waits were over.
	Relaxed bool
	// OnClosed says that it may be going to an agent that backs no guarantee.
	OnClosed bool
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
	Held     bool           // if the room would be there but for holds
}
