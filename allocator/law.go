package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/reclaim"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/sharetree"
)

// An objection is a set of grounds on which victims may not be taken.
type objection uint16

const (
	objectNoReason objection = 1 << iota
	objectCovered
	objectProtected
	objectWon
	objectYoung
	objectVeto
	objectCap
	objectAnchor
	objectBusy
)

// take counts a victim as gone in the later books, if that is lawful so far.
func (p *plan) take(v *victim) bool {
	if v.awaited && v.immunity == 0 && !p.anchors(v) {
		p.count(v, 1)
		return true
	}
	return p.takeLawfully(v)
}

// takeLawfully is take with no allowance for a victim that is nearly done.
func (p *plan) takeLawfully(v *victim) bool {
	if objection := p.objection(v); objection != 0 {
		p.objections |= objection
		return false
	}
	if p.count(v, 1); p.reason(v) == "" {
		p.count(v, -1)
		p.objections |= objectNoReason
		return false
	}
	return true
}

// count takes a victim out of the later books, or with -1 puts it back.
func (p *plan) count(v *victim, sign int) {
	p.ledger.Pledge(&v.client.Account, &v.sum, int64(-sign))
	v.chosen = sign > 0
	if v.painless() {
		return
	}
	p.noticed.Add(v.sum.Scalars, int64(sign))
	if len(p.hooks.reclaim) > 0 {
		for t := range v.live() {
			if !t.leaving {
				p.newlyNoticed[t.client.framework] += sign
			}
		}
	}
}

// objection returns why a victim may not be taken next, whatever the reason.
func (p *plan) objection(v *victim) objection {
	if v.immunity != 0 {
		return v.immunity
	}
	own, level := p.who.client, v.client.Later.Quota.Lowest()
	if v.client.role != own.role {
		_, level = roletree.Part(own.Later.Quota, v.client.Later.Quota)
		if level.Covers(v.sum.Scalars, nil) {
			return objectCovered
		}
	} else if !p.settings.reclaim.ByPriority || v.priority >= p.who.job.priority {
		return objectNoReason
	}
	switch {
	case p.peer(v):
		return objectNoReason
	case p.shielded(v, level):
		return objectProtected
	case p.outranked(v):
		return objectWon
	case p.anchors(v):
		return objectAnchor
	case v.painless():
		return 0
	case p.overCap(v):
		return objectCap
	case p.vetoed(v):
		return objectVeto
	}
	return 0
}

// peer reports whether a victim would come back as the claimant's equal: it is a
// task of the claimant, or its request in the same role has since been raised.
func (p *plan) peer(v *victim) bool {
	for t := range v.live() {
		r, j := t.request, p.who.job
		if r != nil && r.job != nil && (r.job == j || r.client.role == j.client.role && r.spec.Priority >= j.priority) {
			return true
		}
	}
	return false
}

// outranked applies the rule that makes evictions end: what was won through a
// claim yields only to a request declared later, or to one better covered.
func (p *plan) outranked(v *victim) bool {
	won := v.first.won
	if won.claim == 0 || p.who.job.declared > won.claim || p.who.coverage > won.coverage {
		return false
	}
	if p.oldestWin == 0 || won.claim < p.oldestWin {
		p.oldestWin = won.claim
	}
	return true
}

// anchors reports whether the claimant asks to be with the victim.
func (p *plan) anchors(v *victim) bool {
	if p.demand.attractions == 0 {
		return false
	}
	for _, r := range p.who.job.wanted {
		for i := range r.neighbors {
			n := &r.neighbors[i]
			if slices.ContainsFunc(v.tasks, func(t *task) bool { return n.draws(t.labels) }) ||
				slices.ContainsFunc(v.offers, func(o *offer) bool { return o.request != nil && n.draws(o.request.spec.Labels) }) {
				return true
			}
		}
	}
	return false
}

func (p *plan) overCap(v *victim) bool {
	return slices.ContainsFunc(p.planning.mostUnderNotice, func(b roletree.Bound) bool {
		more := v.sum.Scalars.At(b.Index)
		return more > 0 && p.claims.noticed.At(b.Index)+p.noticed.At(b.Index)+more > b.Amount
	})
}

func (p *plan) vetoed(v *victim) bool {
	if len(p.hooks.reclaim) == 0 {
		return false
	}
	f := v.client.framework
	others := f.leaving + p.newlyNoticed[f]
	for t := range v.live() {
		if !t.leaving {
			others++
		}
		if others == 1 && v.claim == nil {
			continue // it was asked just this for the price
		}
		if _, veto := p.hookPrice(t, p.workLost(t), others-1); veto != nil {
			return true
		}
	}
	return false
}

// reason returns why a victim that has been counted may be taken, or nothing.
func (p *plan) reason(v *victim) Cause {
	own := p.who.client
	if v.client.role == own.role {
		return CausePriority
	}
	if level, _ := roletree.Part(own.Later.Quota, v.client.Later.Quota); level.Covers(p.who.job.uses, nil) {
		return CauseGuarantee
	}
	mine, theirs := sharetree.Part(own.Later.Share, v.client.Later.Share)
	if !p.settings.reclaim.NoFairShare && p.fairShare().Allows(side(mine), side(theirs), p.who.job.uses) {
		return CauseFairShare
	}
	return ""
}

// worth reports whether there could be a reason to take from a sibling of one
// of the claimant's ancestors.
func (p *plan) worth(mine, other *sharetree.Node[*client]) bool {
	level := p.who.client.Later.Quota
	for n := p.who.client.Later.Share.Parent; n != mine; n = n.Parent {
		level = level.Parent
	}
	if level.Covers(p.who.job.uses, nil) || !p.settings.reclaim.NoFairShare && p.fairShare().Behind(side(mine), side(other)) {
		return true
	}
	p.objections |= objectNoReason
	return false
}

func (a *Allocator) fairShare() reclaim.Rule {
	return reclaim.Rule{Total: a.ledger.Counted(), DeadZone: a.settings.deadZone}
}

func side(n *sharetree.Node[*client]) reclaim.Side {
	return reclaim.Side{Held: n.Held, Weight: n.Weight}
}

// judged reports whether a victim needs a reason.
func (v *victim) judged() bool { return !v.awaited && !v.volunteered && !v.sunk() }

// lawful reports whether there is a reason for each of some victims, now that
// all are counted.
func (p *plan) lawful(victims []*victim) bool {
	return !slices.ContainsFunc(victims, func(v *victim) bool { return v.judged() && p.reason(v) == "" })
}
