package reclaim

import (
	"cmp"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
)

// compareVictims orders the victims of one client, the first to be taken first.
func compareVictims(x, y *cluster.Victim) int {
	if x.Painless() || y.Painless() {
		return cmp.Or(cluster.CompareBools(len(x.Offers) == 0, len(y.Offers) == 0), cluster.CompareBools(!x.Awaited, !y.Awaited), cmp.Compare(y.Seq, x.Seq))
	}
	if x.Priority != y.Priority {
		return cmp.Compare(x.Priority, y.Priority)
	}
	if x.Cost != y.Cost {
		return cmp.Compare(x.Cost, y.Cost)
	}
	return cmp.Or(cluster.CompareBools(y.Noticed, x.Noticed), cmp.Compare(y.Seq, x.Seq))
}

// NearlyDone reports whether a task is due within the grace period, or is
// stopping and has not overstayed.
func (pr *Planner) NearlyDone(t *cluster.Task) bool {
	soon := pr.Now.Add(pr.Settings.ReclaimGrace)
	if t.Killed != "" {
		return t.Due != timers.Never
	}
	return t.Due != timers.Never && t.Due <= soon || t.Strict != nil && t.Strict.Deadline <= soon || t.Doomed() && t.Negotiable != nil
}

// price works out the work that a victim would lose. One that is still under
// notice has been told to save, and costs no more.
func (pr *Planner) appraise(v *cluster.Victim) {
	for _, t := range v.Tasks {
		cost, ok := pr.workLost(t), true
		if pr.price != nil {
			cost, ok = pr.price(t, cost, 0)
		}
		if !ok {
			v.Immunity |= ObjectVeto
		}
		if !v.Noticed {
			v.Cost += cost
		}
	}
}

func (pr *Planner) workLost(t *cluster.Task) float64 {
	seconds := time.Duration(pr.Now - t.Checkpoint).Seconds()
	if t.Save <= pr.Settings.ReclaimGrace {
		seconds = t.Save.Seconds() + t.Restore.Seconds()
	}
	return float64(t.Bundle.Scalars.Dominant(pr.Ledger.Counted()) * seconds)
}
