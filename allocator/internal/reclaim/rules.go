package reclaim

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/sharetree"
)

const (
	ObjectNoReason cluster.Objection = 1 << iota
	ObjectCovered
	ObjectProtected
	ObjectWon
	ObjectYoung
	ObjectVeto
	ObjectCap
	ObjectAnchor
	ObjectBusy
)

// take counts a victim as gone in the later books, if that is lawful so far.
func (p *Plan) take(v *cluster.Victim) bool {
	if v.Awaited && v.Immunity == 0 && !p.anchors(v) {
		p.count(v, 1)
		return true
	}
	return p.takeLawfully(v)
}

// takeLawfully is take with no allowance for a victim that is nearly done.
func (p *Plan) takeLawfully(v *cluster.Victim) bool {
	if objection := p.objection(v); objection != 0 {
		p.Objections |= objection
		return false
	}
	if p.count(v, 1); p.reason(v) == "" {
		p.count(v, -1)
		p.Objections |= ObjectNoReason
		return false
	}
	return true
}

// count takes a victim out of the later books, or with -1 puts it back.
func (p *Plan) count(v *cluster.Victim, sign int) {
	p.Ledger.Pledge(&v.Client.Account, &v.Sum, int64(-sign))
	v.Chosen = sign > 0
	if v.Painless() {
		return
	}
	p.noticed.Add(v.Sum.Scalars, int64(sign))
	if p.price != nil {
		for t := range v.Live() {
			if !t.Leaving {
				p.newlyNoticed[t.Client.Framework] += sign
			}
		}
	}
}

// objection returns why a victim may not be taken next, whatever the reason.
func (p *Plan) objection(v *cluster.Victim) cluster.Objection {
	if v.Immunity != 0 {
		return v.Immunity
	}
	own, level := p.Who.Client, v.Client.Later.Quota.Lowest()
	if v.Client.Role != own.Role {
		_, level = roletree.Part(own.Later.Quota, v.Client.Later.Quota)
		if level.Covers(v.Sum.Scalars, nil) {
			return ObjectCovered
		}
	} else if !p.Settings.Reclaim.ByPriority || v.Priority >= p.Who.Job.Priority {
		return ObjectNoReason
	}
	switch {
	case p.peer(v):
		return ObjectNoReason
	case p.shielded(v, level):
		return ObjectProtected
	case p.outranked(v):
		return ObjectWon
	case p.anchors(v):
		return ObjectAnchor
	case v.Painless():
		return 0
	case p.overCap(v):
		return ObjectCap
	case p.vetoed(v):
		return ObjectVeto
	}
	return 0
}

// peer reports whether a victim would come back as the claimant's equal: it is a
// task of the claimant, or its request in the same role has since been raised.
func (p *Plan) peer(v *cluster.Victim) bool {
	for t := range v.Live() {
		r, j := t.Request, p.Who.Job
		if r != nil && r.Job != nil && (r.Job == j || r.Client.Role == j.Client.Role && r.Spec.Priority >= j.Priority) {
			return true
		}
	}
	return false
}

// outranked applies the rule that makes evictions end: what was won through a
// claim yields only to a request declared later, or to one better covered.
func (p *Plan) outranked(v *cluster.Victim) bool {
	won := v.First.Won
	if won.Claim == 0 || p.Who.Job.Declared > won.Claim || p.Who.Coverage > won.Coverage {
		return false
	}
	if p.oldestWin == 0 || won.Claim < p.oldestWin {
		p.oldestWin = won.Claim
	}
	return true
}

// anchors reports whether the claimant asks to be with the victim.
func (p *Plan) anchors(v *cluster.Victim) bool {
	if p.Demand.Attractions == 0 {
		return false
	}
	for _, r := range p.Who.Job.Wanted {
		for i := range r.Neighbors {
			n := &r.Neighbors[i]
			if slices.ContainsFunc(v.Tasks, func(t *cluster.Task) bool { return n.Draws(t.Labels) }) ||
				slices.ContainsFunc(v.Offers, func(o *cluster.Offer) bool { return o.Request != nil && n.Draws(o.Request.Spec.Labels) }) {
				return true
			}
		}
	}
	return false
}

func (p *Plan) overCap(v *cluster.Victim) bool {
	return slices.ContainsFunc(p.Planning.mostUnderNotice, func(b roletree.Bound) bool {
		more := v.Sum.Scalars.At(b.Index)
		return more > 0 && p.Claims.Noticed.At(b.Index)+p.noticed.At(b.Index)+more > b.Amount
	})
}

func (p *Plan) vetoed(v *cluster.Victim) bool {
	if p.price == nil {
		return false
	}
	f := v.Client.Framework
	others := f.Leaving + p.newlyNoticed[f]
	for t := range v.Live() {
		if !t.Leaving {
			others++
		}
		if others == 1 && v.Claim == nil {
			continue // it was asked just this for the price
		}
		if _, ok := p.price(t, p.workLost(t), others-1); !ok {
			return true
		}
	}
	return false
}

// reason returns why a victim that has been counted may be taken, or nothing.
func (p *Plan) reason(v *cluster.Victim) cluster.Cause {
	own := p.Who.Client
	if v.Client.Role == own.Role {
		return cluster.CausePriority
	}
	if level, _ := roletree.Part(own.Later.Quota, v.Client.Later.Quota); level.Covers(p.Who.Job.Uses, nil) {
		return cluster.CauseGuarantee
	}
	mine, theirs := sharetree.Part(own.Later.Share, v.Client.Later.Share)
	if !p.Settings.Reclaim.NoFairShare && p.fairShare().Allows(side(mine), side(theirs), p.Who.Job.Uses) {
		return cluster.CauseFairShare
	}
	return ""
}

// worth reports whether there could be a reason to take from a sibling of one
// of the claimant's ancestors.
func (p *Plan) worth(mine, other *sharetree.Node[*cluster.Client]) bool {
	level := p.Who.Client.Later.Quota
	for n := p.Who.Client.Later.Share.Parent; n != mine; n = n.Parent {
		level = level.Parent
	}
	if level.Covers(p.Who.Job.Uses, nil) || !p.Settings.Reclaim.NoFairShare && p.fairShare().Behind(side(mine), side(other)) {
		return true
	}
	p.Objections |= ObjectNoReason
	return false
}

func (pr *Planner) fairShare() Rule {
	return Rule{Total: pr.Ledger.Counted(), DeadZone: pr.Settings.DeadZone}
}

func side(n *sharetree.Node[*cluster.Client]) Side {
	return Side{Held: n.Held, Weight: n.Weight}
}

// lawful reports whether there is a reason for each of some victims, now that
// all are counted.
func (p *Plan) lawful(victims []*cluster.Victim) bool {
	return !slices.ContainsFunc(victims, func(v *cluster.Victim) bool { return v.Judged() && p.reason(v) == "" })
}
