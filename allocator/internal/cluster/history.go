package cluster

import (
	"time"

	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/sharetree"
)

// Usage changes with time alone, and so may what it allows a claim for a fair share.
// Such claims are planned again this often in a half-life, for so many half-lives.
const (
	reviewsPerHalfLife = 32
	halfLivesToSettle  = 10
)

// BehindInHistory reports whether history is kept, and a client comes strictly before
// another by share plus usage where their paths part. The shares are those of the later
// books, so they count the claims under way, and what a plan has counted so far.
func (st *State) BehindInHistory(c, other *Client) bool {
	if st.Settings.HalfLife == 0 || c == other {
		return false
	}
	mine, theirs := sharetree.Part(c.Now.Share, other.Now.Share)
	mineLater, theirsLater := sharetree.Part(c.Later.Share, other.Later.Share)
	return st.standing(mine, mineLater) < st.standing(theirs, theirsLater)
}

func (st *State) standing(now, later *sharetree.Node[*Client]) float64 {
	return (later.Held.Dominant(st.Ledger.Counted()) + st.Ledger.Now.Shares.Usage(now)) / now.Weight
}

// MoveClock sets the time, unless it is later already.
func (st *State) MoveClock(to timers.Time) {
	if to <= st.Now {
		return
	}
	if st.NextHistoryReview() <= to {
		st.Note(VictimsChanged)
		st.Note(WorkLeft)
	}
	st.Now = to
	st.Ledger.Now.Shares.SetTime(time.Duration(to))
}

// NextHistoryReview returns when usage will have moved enough to plan claims again, or never.
func (st *State) NextHistoryReview() timers.Time {
	halfLife := st.Settings.HalfLife
	if halfLife == 0 || st.Settings.Reclaim.NoFairShare || st.Demand.MayClaim.Len() == 0 {
		return timers.Never
	}
	if time.Duration(st.Now-st.LastTurnover)/halfLife >= halfLivesToSettle {
		return timers.Never
	}
	step := max(halfLife/reviewsPerHalfLife, time.Second)
	return (st.Now - st.Now%timers.Time(step)).Add(step)
}
