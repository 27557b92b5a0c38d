package allocator

// Reconsider says that the answer of a Quota, Filter, Score or Reclaim hook may
// have changed, so that the next round asks again. Offers already made stand.
// It is also what to call after a [Restore] under other settings.
func (a *Allocator) Reconsider() error {
	if a.inHook {
		return ErrInHook
	}
	a.whole.wakeAll, a.news.rejudge, a.news.replan = true, true, true
	a.loosen()
	// After a Restore, these timers may have been set under other settings.
	for ag := range a.fleet.All() {
		if ag.upkeep != nil {
			a.lookAgain(ag)
		}
	}
	for c := range a.claims.all.All() {
		if !c.timer.Running() {
			a.extendClaim(c, a.now)
		}
	}
	return nil
}
