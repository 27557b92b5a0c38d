package cluster

import (
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/vec"
)

// GangSize is what the counts of a gang's members add up to.
type GangSize struct {
	Tasks   int
	Amounts vec.V
}

// Add adds count tasks, or with a negative count takes them away.
func (s *GangSize) Add(each *ledger.Bundle, count int) {
	if count != 0 {
		s.Tasks += count
		s.Amounts.Add(each.Scalars, int64(count))
	}
}

// A membership is what a request last added to its gang's sums. A gang may be
// declared a member at a time, so neither sum goes over the others again.
type membership struct {
	each       *ledger.Bundle
	count      int
	summarized bool
}

// resize replaces a member's part in its gang's size.
func (j *Job) resize(r *Request, each *ledger.Bundle, count int) {
	if m := &r.membership; m.each != each || m.count != count {
		j.Total.Add(m.each, -m.count)
		j.Total.Add(each, count)
		m.each, m.count = each, count
	}
}

// TouchRequest is [State.TouchJob] for a change in one member alone.
func (st *State) TouchRequest(r *Request) {
	j, summarized := r.Job, r.Job.summarized
	st.TouchJob(j)
	if !r.membership.summarized {
		j.summarized = summarized
	}
}
