package allocator

import (
	"fmt"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
)

// Substitute offers other tasks in place of those in a negotiable notice. If the
// claimant would then fit, they become the fallback, with the same deadline, and
// the notice is revised. If not, the error is [ErrInsufficient] and the notice
// stands. If the notice is over or has been revised, the error is [ErrStale].
func (a *Allocator) Substitute(answer Substitution) error {
	n, err := a.negotiable(answer)
	if err != nil {
		return err
	}
	c := n.Claim
	victims, err := a.substitutes(n, answer.Tasks)
	if err != nil {
		return fmt.Errorf("notice %v: %w", answer.Notice, err)
	}
	for _, v := range c.Victims {
		if !v.Gone() && (v.Client.Framework != n.Framework || v.Awaited || v.Sunk()) {
			victims = append(victims, v)
		}
	}
	a.hooks.forget()
	a.state.SuspendClaim(c)
	a.hooks.quiet = true // a refusal must change nothing
	a.reclaim.Begin()
	p := a.reclaim.Substitute(c, victims)
	a.reclaim.End()
	a.hooks.quiet = false
	if p == nil {
		a.state.ResumeClaim(c)
		return fmt.Errorf("notice %v: %w: the claimant would not fit in what these tasks free", answer.Notice, ErrInsufficient)
	}
	a.commit(c, p)
	a.state.TouchNotice(n, true)
	a.state.WithdrawUnneeded()
	a.state.Note(cluster.GroundsChanged)
	a.settle()
	return nil
}

func (a *Allocator) negotiable(answer Substitution) (*cluster.Notice, error) {
	f, err := a.framework(answer.Framework)
	if err != nil {
		return nil, err
	}
	switch n := a.state.Notices[answer.Notice.id.Seq]; {
	case n == nil || n.ID != answer.Notice.id || !n.Strict && n.Claim == nil:
		return nil, fmt.Errorf("notice %v: %w: it is over", answer.Notice, ErrStale)
	case n.Framework != f:
		return nil, fmt.Errorf("%w: notice %v was not sent to framework %q", ErrInvalid, answer.Notice, f.Spec.ID)
	case n.Strict:
		return nil, fmt.Errorf("%w: notice %v is not negotiable", ErrInvalid, answer.Notice)
	case n.Revision != answer.Revision:
		return nil, fmt.Errorf("notice %v: %w: it is at revision %d, not %d", answer.Notice, ErrStale, n.Revision, answer.Revision)
	default:
		return n, nil
	}
}

// substitutes makes victims of some tasks, each with its whole group unless it is surplus.
func (a *Allocator) substitutes(n *cluster.Notice, ids []TaskID) ([]*cluster.Victim, error) {
	var victims []*cluster.Victim
	seen := map[*cluster.Task]bool{}
	surplus := surplusLeft{}
	for _, id := range ids {
		t, err := a.runningTask(id)
		switch {
		case err != nil:
			return nil, err
		case t.Client.Framework != n.Framework:
			return nil, fmt.Errorf("%w: task %q belongs to another framework", ErrInvalid, id)
		case seen[t] || t.Victim != nil && t.Victim.Claim == n.Claim && (t.Victim.Awaited || t.Victim.Sunk()):
			continue
		}
		mates := []*cluster.Task{t}
		if !t.Elastic() || !surplus.take(t, n) {
			mates = t.WithGroup()
			victims = slices.DeleteFunc(victims, func(v *cluster.Victim) bool { return t.Group != nil && v.Tasks[0].Group == t.Group })
		}
		for _, mate := range mates {
			seen[mate] = true
			if mate.Victim != nil && mate.Victim.Claim != n.Claim {
				return nil, fmt.Errorf("%w: another claim already relies on task %q", ErrInvalid, mate.ID)
			}
		}
		victims = append(victims, &cluster.Victim{Client: t.Client, Tasks: mates, Volunteered: true, Cause: n.Cause, Deadline: n.Deadline()})
	}
	return victims, nil
}

// surplusLeft counts how many more tasks of each elastic request may be substitutes.
type surplusLeft map[*cluster.Request]int

// take reports whether one more may. The tasks that a notice names now would be spared.
func (left surplusLeft) take(t *cluster.Task, n *cluster.Notice) bool {
	r := t.Request
	if _, counted := left[r]; !counted {
		left[r] = r.Surplus()
		for w := range n.Warnings.All() {
			if w.Task.Request == r && w.Task.Strict == nil {
				left[r]++
			}
		}
	}
	left[r]--
	return left[r] >= 0
}
