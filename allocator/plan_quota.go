package allocator

// short reports whether quota would keep the claimant from what it has pledged.
func (p *plan) short() bool { return p.shortfall() > 0 }

// shortfall returns the size of the room that the claimant lacks under quota.
func (p *plan) shortfall() (size uint64) {
	c := p.who.client
	if len(p.hooks.quota) == 0 && p.ledger.Later.Roles.Unbounded(c.Later.Quota) {
		return 0
	}
	p.ledger.Pledge(&c.Account, &p.pledged, -1)
	for i, amount := range p.pledged.Unreserved {
		if amount > 0 {
			b := p.hookRoom(c, c.Later, i)
			b.tighten(p.ledger.Later, c.Later, nil)
			size += uint64(max(0, amount-b.room))
		}
	}
	p.ledger.Pledge(&c.Account, &p.pledged, 1)
	return size
}

// makeRoom takes victims until quota allows the claimant, and reports whether it does.
func (p *plan) makeRoom() bool {
	lacking := p.shortfall()
	if lacking == 0 {
		return true
	}
	if !p.withinCeiling() {
		return false
	}
	p.candidates(new(hunt), func(v *victim) (useless, more bool) {
		if !v.sum.Unreserved.Overlaps(p.pledged.Unreserved) || !p.opens(v) {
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

func (p *plan) withinCeiling() bool {
	for i, amount := range p.pledged.Unreserved {
		if amount > p.ledger.Later.Roles.Ceiling(p.who.client.Later.Quota, i) {
			return false
		}
	}
	return true
}

// relievesLimit reports whether a victim counts against a limit that the claimant still passes.
func (p *plan) relievesLimit(v *victim) bool {
	for n := p.who.client.Later.Quota.Parent; !n.IsRoot(); n = n.Parent {
		if v.client.Later.Quota.Within(n) && n.Overrun().Overlaps(v.sum.Unreserved) {
			return true
		}
	}
	return false
}
