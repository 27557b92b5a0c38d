package reclaim

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
)

// A change is what a plan does to one agent.
type change struct {
	gained, spent ledger.Space
	spots         []*cluster.Spot
	// settled says that the claim was there first, so that holds do not bar it.
	settled bool
	noted   bool // as surplus
}

func (p *Plan) change(ag *cluster.Agent) *change {
	c := p.changes[ag]
	if c == nil {
		c = new(change)
		if p.changes == nil {
			p.changes = map[*cluster.Agent]*change{}
		}
		p.changes[ag] = c
	}
	return c
}

// add makes a victim that has been counted part of the plan.
func (p *Plan) add(v *cluster.Victim) {
	p.Victims = append(p.Victims, v)
	p.gain(v)
}

func (p *Plan) gain(v *cluster.Victim) {
	for ag, held := range v.Portions() {
		p.change(ag).gained.Add(held)
		p.roomy = append(p.roomy, ag)
	}
}

func (p *Plan) book(s *cluster.Spot) {
	p.Spots = append(p.Spots, s)
	p.occupy(s)
}

func (p *Plan) occupy(s *cluster.Spot) {
	c := p.change(s.Agent)
	c.spots = append(c.spots, s)
	c.spent.Add(&s.Need.Space)
	p.weigh(s, 1)
}

// vacate undoes occupy for the last spot on an agent.
func (p *Plan) vacate(ag *cluster.Agent) *cluster.Spot {
	c := p.changes[ag]
	s := c.spots[len(c.spots)-1]
	c.spots = c.spots[:len(c.spots)-1]
	c.spent.Sub(&s.Need.Space)
	p.weigh(s, -1)
	p.roomy = append(p.roomy, ag)
	return s
}

// weigh counts a spot among neighbours, and pledges what it really takes in place of its shape.
func (p *Plan) weigh(s *cluster.Spot, sign int) {
	p.TryNeighbor(s.Agent, s.Request, s.Request.Spec.Labels, sign)
	if shape := s.Request.Shape.Bundle; s.Need != shape {
		p.pledge(shape, int64(-sign))
		p.pledge(s.Need, int64(sign))
	}
}

// gross returns, in scratch memory, what the plan has to spend on an agent once
// its own victims and those of older claims have left.
func (p *Plan) gross(ag *cluster.Agent) *ledger.Space {
	room, c := &p.scratch.future, p.changes[ag]
	if room.Set(&ag.Free); ag.Overcommitted() {
		return room
	}
	if p.Unheld(room, ag, &p.Who); c != nil {
		room.Add(&c.gained)
	}
	if o := ag.Claims; o != nil && p.before == 0 {
		room.Add(&o.Leaving)
		room.Sub(&o.Unmet)
	} else if o != nil {
		p.addOlder(room, ag)
	}
	for _, held := range ag.Held {
		if (c == nil || !c.settled) && p.Bars(held.Hold, &p.Who) {
			// It must leave the hold a place on the agent.
			beside := &p.scratch.usable
			beside.Set(&ag.Total.Space)
			beside.Sub(&held.Need)
			room.Limit(beside)
		}
	}
	return room
}

// addOlder adds what the claims before the plan's own will leave over on an agent.
func (p *Plan) addOlder(room *ledger.Space, ag *cluster.Agent) {
	for t := range ag.Tasks.All() {
		if t.Victim != nil && t.Victim.Claim.Seq < p.before {
			room.Add(&t.Bundle.Space)
		}
	}
	for _, b := range ag.Claims.Spots[:ag.Claims.From(p.before)] {
		room.Sub(p.Missing(b))
	}
}

// future returns what is left of gross after the plan's spots.
func (p *Plan) future(ag *cluster.Agent) *ledger.Space {
	room := p.gross(ag)
	if c := p.changes[ag]; c != nil {
		room.Sub(&c.spent)
	}
	return room
}
