package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
)

// warnVictims puts a claim's victims under notice. One that already is keeps its deadline.
func (a *Allocator) warnVictims(c *cluster.Claim) {
	for _, v := range c.Victims {
		for t := range v.Live() {
			if v.Awaited || t.Killed != "" {
				a.state.LetGoOfNotice(t)
				continue
			}
			deadline := min(v.Deadline, a.state.Now.Add(a.state.Settings.ReclaimGrace))
			if t.Negotiable != nil {
				deadline = t.Negotiable.Deadline
			}
			a.state.Warn(t, a.noticeOf(c, t, v.Cause), deadline)
		}
	}
}

// noticeOf returns a claim's notice to a task's framework. It takes over the
// notice that the task is in, if the claim of that has ended.
func (a *Allocator) noticeOf(c *cluster.Claim, t *cluster.Task, cause cluster.Cause) *cluster.Notice {
	f := t.Client.Framework
	if i := slices.IndexFunc(c.Notices, func(n *cluster.Notice) bool { return n.Framework == f }); i >= 0 {
		return c.Notices[i]
	}
	amounts := a.state.Quantities(c.Job.Uses)
	var n *cluster.Notice
	if t.Negotiable != nil && t.Negotiable.Notice.Claim == nil {
		n = t.Negotiable.Notice
		a.state.TouchNotice(n, n.Cause != cause || !n.Amounts.Equal(amounts))
	} else {
		n = a.state.NewNotice(f, cause)
	}
	n.Claim, n.Cause, n.Amounts, c.Notices = c, cause, amounts, append(c.Notices, n)
	return n
}
