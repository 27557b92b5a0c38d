package allocator

import (
	"slices"
)

// warnVictims puts a claim's victims under notice. One that already is keeps its deadline.
func (a *Allocator) warnVictims(c *claim) {
	for _, v := range c.victims {
		for t := range v.live() {
			if v.awaited || t.killed != "" {
				a.orphan(t)
				continue
			}
			deadline := min(v.deadline, a.now.Add(a.settings.reclaimGrace))
			if t.claimed != nil {
				deadline = t.claimed.deadline
			}
			a.warn(t, a.noticeOf(c, t, v.cause), deadline)
		}
	}
}

// noticeOf returns a claim's notice to a task's framework. It takes over the
// notice that the task is in, if the claim of that has ended.
func (a *Allocator) noticeOf(c *claim, t *task, cause Cause) *notice {
	f := t.client.framework
	if i := slices.IndexFunc(c.notices, func(n *notice) bool { return n.framework == f }); i >= 0 {
		return c.notices[i]
	}
	amounts := a.quantities(c.job.uses)
	var n *notice
	if t.claimed != nil && t.claimed.notice.claim == nil {
		n = t.claimed.notice
		a.touchNotice(n, n.cause != cause || !n.amounts.Equal(amounts))
	} else {
		n = a.newNotice(f, cause)
	}
	n.claim, n.cause, n.amounts, c.notices = c, cause, amounts, append(c.notices, n)
	return n
}

func (a *Allocator) letGo(v *victim) {
	for t := range v.live() {
		t.victim, t.candidate = nil, nil
		a.orphan(t)
		a.news.rejudge = true
	}
}

func (a *Allocator) orphan(t *task) {
	if t.claimed != nil {
		a.claims.orphans = append(a.claims.orphans, t)
	}
}

// withdrawOrphans spares the tasks that no claim needs any more, unless part of
// their group has gone already.
func (a *Allocator) withdrawOrphans() {
	slices.SortFunc(a.claims.orphans, byTaskSeq)
	for _, t := range a.claims.orphans {
		if (t.victim == nil || t.victim.awaited) && !t.doomed() {
			a.unwarn(t.claimed, spared)
		}
	}
	a.claims.orphans = wiped(a.claims.orphans)
}
