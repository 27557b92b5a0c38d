package reclaim

import "github.com/tender/tender/allocator/internal/cluster"

// short reports whether quota would keep the claimant from what it has pledged.
func (p *Plan) short() bool { return p.shortfall() > 0 }

// shortfall returns the size of the room that the claimant lacks under quota.
func (p *Plan) shortfall() (size uint64) {
	c := p.Who.Client
	if p.fit.Hooks.Limits == nil && p.Ledger.Later.Roles.Unbounded(c.Later.Quota) {
		return 0
	}
	p.Ledger.Pledge(&c.Account, &p.pledged, -1)
	for i, amount := range p.pledged.Unreserved {
		if amount > 0 {
			b := p.fit.HookRoom(c, c.Later, i)
			b.Tighten(p.Ledger.Later, c.Later, nil)
			size += uint64(max(0, amount-b.Room))
		}
	}
	p.Ledger.Pledge(&c.Account, &p.pledged, 1)
	return size
}

// makeRoom takes victims until quota allows the claimant, and reports whether it does.
func (p *Plan) makeRoom() bool {
	lacking := p.shortfall()
	if lacking == 0 {
		return true
	}
	if !p.withinCeiling() {
		return false
	}
	p.candidates(new(victimProgress), func(v *cluster.Victim) (useless, more bool) {
		if !v.Sum.Unreserved.Overlaps(p.pledged.Unreserved) || !p.opens(v) {
			return true, true
		}
		// A role that is past its limit gains no room from its first victims.
		if now := p.shortfall(); now < lacking || p.relievesLimit(v) {
			p.add(v)
			lacking = now
		} else {
			p.count(v, -1)
		}
		return true, lacking > 0
	})
	return lacking == 0
}

func (p *Plan) withinCeiling() bool {
	for i, amount := range p.pledged.Unreserved {
		if amount > p.Ledger.Later.Roles.Ceiling(p.Who.Client.Later.Quota, i) {
			return false
		}
	}
	return true
}

// relievesLimit reports whether a victim counts against a limit that the claimant still passes.
func (p *Plan) relievesLimit(v *cluster.Victim) bool {
	for n := p.Who.Client.Later.Quota.Parent; !n.IsRoot(); n = n.Parent {
		if v.Client.Later.Quota.Within(n) && n.Overrun().Overlaps(v.Sum.Unreserved) {
			return true
		}
	}
	return false
}
