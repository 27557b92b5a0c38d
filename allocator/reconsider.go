package allocator

import "github.com/tender/tender/allocator/internal/cluster"

// Reconsider says that the answer of a Quota, Filter, Score or Reclaim hook may
// have changed, so that the next round asks again. Offers already made stand.
// It is also what to call after a [Restore] under other settings.
func (a *Allocator) Reconsider() error {
	if a.inHook {
		return ErrInHook
	}
	a.state.Note(cluster.RulesChanged)
	// After a Restore, these timers may have been set under other settings.
	for ag := range a.state.AgentList.All() {
		if ag.Restrictions != nil {
			a.state.LookAgain(ag)
		}
	}
	for c := range a.state.Claims.All.All() {
		if !c.Timer.Running() {
			a.state.ExtendClaim(c, a.state.Now)
		}
	}
	return nil
}
