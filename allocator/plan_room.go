package allocator

// A change is what a plan does to one agent.
type change struct {
	gained, spent space
	spots         []*spot
	// settled says that the claim was there first, so that holds do not bar it.
	settled bool
	noted   bool // as surplus
}

func (p *plan) change(ag *agent) *change {
	c := p.changes[ag]
	if c == nil {
		c = new(change)
		if p.changes == nil {
			p.changes = map[*agent]*change{}
		}
		p.changes[ag] = c
	}
	return c
}

// add makes a victim that has been counted part of the plan.
func (p *plan) add(v *victim) {
	p.victims = append(p.victims, v)
	p.gain(v)
}

func (p *plan) gain(v *victim) {
	for ag, held := range v.portions() {
		p.change(ag).gained.Add(held)
		p.roomy = append(p.roomy, ag)
	}
}

func (p *plan) book(s *spot) {
	p.spots = append(p.spots, s)
	p.occupy(s)
}

func (p *plan) occupy(s *spot) {
	c := p.change(s.agent)
	c.spots = append(c.spots, s)
	c.spent.Add(&s.need.Space)
	p.weigh(s, 1)
}

// vacate undoes occupy for the last spot on an agent.
func (p *plan) vacate(ag *agent) *spot {
	c := p.changes[ag]
	s := c.spots[len(c.spots)-1]
	c.spots = c.spots[:len(c.spots)-1]
	c.spent.Sub(&s.need.Space)
	p.weigh(s, -1)
	p.roomy = append(p.roomy, ag)
	return s
}

// weigh counts a spot among neighbours, and pledges what it really takes in place of its shape.
func (p *plan) weigh(s *spot, sign int) {
	p.dwell(s.agent, s.request, s.request.spec.Labels, sign)
	if shape := s.request.shape.bundle; s.need != shape {
		p.pledge(shape, int64(-sign))
		p.pledge(s.need, int64(sign))
	}
}

// gross returns, in scratch memory, what the plan has to spend on an agent once
// its own victims and those of older claims have left.
func (p *plan) gross(ag *agent) *space {
	room, c := &p.scratch.future, p.changes[ag]
	if room.Set(&ag.Free); ag.Overcommitted() {
		return room
	}
	if p.unheld(room, ag, &p.who); c != nil {
		room.Add(&c.gained)
	}
	if o := ag.outlook; o != nil && p.before == 0 {
		room.Add(&o.leaving)
		room.Sub(&o.unmet)
	} else if o != nil {
		p.addOlder(room, ag)
	}
	for _, held := range ag.held {
		if (c == nil || !c.settled) && p.bars(held.hold, &p.who) {
			// It must leave the hold a place on the agent.
			beside := &p.scratch.usable
			beside.Set(&ag.Total.Space)
			beside.Sub(&held.need)
			room.Limit(beside)
		}
	}
	return room
}

// addOlder adds what the claims before the plan's own will leave over on an agent.
func (p *plan) addOlder(room *space, ag *agent) {
	for t := range ag.tasks.All() {
		if t.victim != nil && t.victim.claim.seq < p.before {
			room.Add(&t.bundle.Space)
		}
	}
	for _, b := range ag.outlook.berths[:ag.outlook.from(p.before)] {
		room.Sub(p.missing(b))
	}
}

// future returns what is left of gross after the plan's spots.
func (p *plan) future(ag *agent) *space {
	room := p.gross(ag)
	if c := p.changes[ag]; c != nil {
		room.Sub(&c.spent)
	}
	return room
}
