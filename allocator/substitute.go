package allocator

import (
	"fmt"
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
	c := n.claim
	victims, err := a.substitutes(n, answer.Tasks)
	if err != nil {
		return fmt.Errorf("notice %v: %w", answer.Notice, err)
	}
	for _, v := range c.victims {
		if v.client.framework != n.framework || v.awaited || v.sunk() {
			victims = append(victims, v)
		}
	}
	a.hooks.forget()
	a.lift(c)
	a.hooks.quiet = true // a refusal must change nothing
	p := a.replanAlone(c, victims)
	a.hooks.quiet = false
	if p == nil {
		a.restore(c)
		return fmt.Errorf("notice %v: %w: the claimant would not fit in what these tasks free", answer.Notice, ErrInsufficient)
	}
	a.commit(c, p)
	a.touchNotice(n, true)
	a.withdrawOrphans()
	a.news.rejudge = true
	a.settle()
	return nil
}

func (a *Allocator) negotiable(answer Substitution) (*notice, error) {
	f, err := a.framework(answer.Framework)
	if err != nil {
		return nil, err
	}
	switch n := a.notices[answer.Notice.id.seq]; {
	case n == nil || n.id != answer.Notice.id || !n.strict && n.claim == nil:
		return nil, fmt.Errorf("notice %v: %w: it is over", answer.Notice, ErrStale)
	case n.framework != f:
		return nil, fmt.Errorf("%w: notice %v was not sent to framework %q", ErrInvalid, answer.Notice, f.spec.ID)
	case n.strict:
		return nil, fmt.Errorf("%w: notice %v is not negotiable", ErrInvalid, answer.Notice)
	case n.revision != answer.Revision:
		return nil, fmt.Errorf("notice %v: %w: it is at revision %d, not %d", answer.Notice, ErrStale, n.revision, answer.Revision)
	default:
		return n, nil
	}
}

// substitutes makes victims of some tasks, each with its whole group.
func (a *Allocator) substitutes(n *notice, ids []TaskID) ([]*victim, error) {
	var victims []*victim
	seen := map[*task]bool{}
	for _, id := range ids {
		t, err := a.runningTask(id)
		switch {
		case err != nil:
			return nil, err
		case t.client.framework != n.framework:
			return nil, fmt.Errorf("%w: task %q belongs to another framework", ErrInvalid, id)
		case seen[t] || t.victim != nil && t.victim.claim == n.claim && (t.victim.awaited || t.victim.sunk()):
			continue
		}
		mates := t.withGroup()
		for _, mate := range mates {
			seen[mate] = true
			if mate.victim != nil && mate.victim.claim != n.claim {
				return nil, fmt.Errorf("%w: another claim already relies on task %q", ErrInvalid, mate.id)
			}
		}
		v := newVictim(t.client, mates, nil)
		v.volunteered, v.cause, v.deadline = true, n.cause, n.deadline()
		victims = append(victims, v)
	}
	return victims, nil
}

// replanAlone resumes a claim while younger claims are still in the books. It
// asks no reason again.
func (a *Allocator) replanAlone(c *claim, victims []*victim) *plan {
	a.beginPlanning()
	defer a.endPlanning()
	p := a.newPlan(c.job)
	p.before = c.seq
	return p.resume(c, victims, false)
}
