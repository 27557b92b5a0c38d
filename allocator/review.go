package allocator

import (
	"fmt"
	"slices"
)

// advanceClaims ends, corrects and serves the claims that are under way.
func (a *Allocator) advanceClaims() {
	a.refileJobs()
	for c := range a.timers.claims.Due(a.now) {
		a.timeOut(c)
	}
	for more := a.news.eased || a.news.rejudge; more; more = a.news.rejudge {
		if a.news.rejudge {
			a.reviewClaims()
		}
		a.serveClaims()
	}
}

// timeOut ends a claim whose victims have not left, unless a late round has
// yet to kill them.
func (a *Allocator) timeOut(c *claim) {
	if len(c.notices) > 0 {
		a.extendClaim(c, a.now)
		return
	}
	a.endClaim(c)
	if j := c.job; j.claimBackoff.until <= a.now {
		a.backOff(&j.claimBackoff)
	}
}

// reviewClaims judges every claim again, oldest first, counting only the older ones.
func (a *Allocator) reviewClaims() {
	if a.claims.all.Len() > 0 {
		a.refileJobs()
		claims := collect(&a.claims.all)
		for _, c := range claims {
			a.promise(c, -1)
		}
		a.beginPlanning()
		for _, c := range claims {
			a.unsecure(c)
			if p := a.replanClaim(c, c.victims); p != nil {
				a.commit(c, p)
			} else {
				a.discard(c)
			}
		}
		a.endPlanning()
		a.refileJobs()
	}
	a.news.rejudge = false
}

// serveClaims makes the offers that claims are ready for, or have no need to wait for.
func (a *Allocator) serveClaims() {
	if a.claims.all.Len() == 0 {
		return
	}
	stuck := map[*job]bool{}
	for _, c := range collect(&a.claims.all) {
		j := c.job
		if !c.link.Linked() || !j.client.eligible || j.backoff.until > a.now || j.client.framework.atCap(j.size) {
			continue
		}
		ready := !slices.ContainsFunc(c.berths, func(b *berth) bool { return !b.complete() })
		if ready || !stuck[j] && a.firstFor(j.wanted[0].shape) != nil {
			if served := a.serveClaim(c, ready); !ready && !served {
				stuck[j] = true
			}
		}
	}
}

func (a *Allocator) serveClaim(c *claim, ready bool) bool {
	a.lift(c)
	a.lineup.count++ // lifting it has made room under quota
	var spots []spot
	if who := a.seeker(c.job); ready {
		spots = a.placeInBerths(who, c.berths)
	} else {
		spots = a.place(who)
	}
	if len(spots) == 0 {
		a.restore(c)
		return false
	}
	var won winnings
	if c.cause != "" {
		won = winnings{c.seq, c.coverage}
	}
	a.discard(c)
	a.offerSpots(c.job, spots, won)
	return true
}

// placeInBerths is place for spots that are known to be free.
func (a *Allocator) placeInBerths(who seeker, berths []*berth) []spot {
	p := placer{a, who, a.scratch.spots[:0]}
	for _, b := range berths {
		p.who.request = b.request
		if _, over := a.exceeds(who.client, b.need.Unreserved, nil); over || a.excludes(b.agent, &p.who).stands() {
			p.backTo(0)
			break
		}
		p.put(b.agent, b.need)
	}
	a.scratch.spots = p.spots
	return p.spots
}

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
			if seen[mate] = true; mate.victim != nil && mate.victim.claim != n.claim {
				return nil, fmt.Errorf("%w: another claim already relies on task %q", ErrInvalid, mate.id)
			}
		}
		v := newVictim(t.client, mates, nil)
		v.volunteered, v.cause, v.deadline = true, n.cause, n.deadline()
		victims = append(victims, v)
	}
	return victims, nil
}
