package reclaim

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/sharetree"
)

// trials yields the ways to clear a spot on the agents of a victim: by it alone,
// or else by whichever victims there serve best.
func (p *Plan) trials(v *cluster.Victim, h *victimProgress, tried map[*cluster.Agent]bool) iter.Seq[*option] {
	return func(yield func(*option) bool) {
		lawful := false
		for ag, held := range v.Portions() {
			room := p.future(ag)
			room.Add(held)
			b := p.fitIn(room, ag)
			if b == nil && (h.failed[ag] || tried[ag]) {
				continue
			}
			if !lawful {
				lawful = p.opens(v)
				if !lawful {
					return
				}
				p.count(v, -1)
			}
			if t := p.trialOn(ag, v, b); t == nil {
				h.fail(ag)
			} else if tried[ag] = true; !yield(t) || b != nil {
				return
			}
		}
	}
}

func (h *victimProgress) fail(ag *cluster.Agent) {
	if h.failed == nil {
		h.failed = map[*cluster.Agent]bool{}
	}
	h.failed[ag] = true
}

// trialOn tries an agent, on which a victim alone would free b, unless that is nil.
func (p *Plan) trialOn(ag *cluster.Agent, v *cluster.Victim, b *ledger.Bundle) *option {
	r := p.Who.Request
	if !ag.Total.Scalars.Covers(r.Shape.Bundle.Scalars) || !p.admits(ag) {
		return nil
	}
	if b != nil {
		return &option{cluster.Spot{Request: r, Agent: ag, Need: b}, []*cluster.Victim{v}, costOf(v)}
	}
	local := p.victimsOn(ag)
	if local == nil {
		return nil
	}
	slices.SortFunc(local, func(x, y *cluster.Victim) int {
		if x.Client == y.Client || x.Painless() || y.Painless() {
			return compareVictims(x, y)
		}
		return cluster.CompareBools(givesBefore(y.Client, x.Client), givesBefore(x.Client, y.Client))
	})
	if t := p.clear(ag, local); t != nil {
		return t
	}
	// Small victims may have used up what their role can lawfully give.
	slices.SortStableFunc(local, func(x, y *cluster.Victim) int {
		return cmp.Compare(p.Index.Size(y.On(ag).Loose), p.Index.Size(x.On(ag).Loose))
	})
	return p.clear(ag, local)
}

// victimsOn returns the victims on an agent that could each be taken, or nil if
// even all of them would not make room.
func (p *Plan) victimsOn(ag *cluster.Agent) []*cluster.Victim {
	local := p.listVictims(p.scratch.victims[:0], ag.Offers.All(), ag.Tasks.All())
	p.scratch.victims = local
	room := p.future(ag)
	local = slices.DeleteFunc(local, func(v *cluster.Victim) bool {
		if v.Chosen || p.painless && !v.Painless() || !p.take(v) {
			return true
		}
		p.count(v, -1)
		room.Add(v.On(ag))
		return false
	})
	if p.fitIn(room, ag) == nil {
		return nil
	}
	return local
}

// clear takes victims in order until a task fits, and spares those that it then can.
func (p *Plan) clear(ag *cluster.Agent, victims []*cluster.Victim) *option {
	var taken []*cluster.Victim
	defer func() {
		for _, v := range taken {
			p.count(v, -1)
		}
	}()
	room, fits := p.future(ag), false
	for i := 0; i < len(victims) && !fits; i++ {
		if v := victims[i]; p.helps(v.On(ag), room) && p.take(v) {
			taken = append(taken, v)
			room.Add(v.On(ag))
			fits = p.fitIn(room, ag) != nil
		}
	}
	if !fits {
		return nil
	}
	for i, v := range slices.Backward(taken) {
		if room.Sub(v.On(ag)); p.fitIn(room, ag) == nil {
			room.Add(v.On(ag))
			continue
		}
		p.count(v, -1)
		taken = slices.Delete(taken, i, i+1)
	}
	if !p.lawful(taken) {
		return nil
	}
	return &option{cluster.Spot{Request: p.Who.Request, Agent: ag, Need: p.fitIn(room, ag)}, taken, costOf(taken...)}
}

// helps reports whether some held resources could be among those that room lacks.
func (p *Plan) helps(held, room *ledger.Space) bool {
	s := p.Who.Request.Shape
	if !s.Plain || !held.Fixed.IsEmpty() && p.Who.Client.HasReservations() {
		return true
	}
	if len(held.Devices) > 0 && room.Devices.Copies(held.Devices, s.Bundle.Scalars) == 0 {
		return true
	}
	for i, amount := range s.Bundle.Loose {
		if amount > room.Loose.At(i) && held.Loose.At(i) > 0 {
			return true
		}
	}
	return false
}

// An option is a way to clear a spot on one agent.
type option struct {
	spot    cluster.Spot
	victims []*cluster.Victim
	cost
}

// A cost is how much some victims hurt.
type cost struct {
	// giver is the last in the reverse of DRF order that loses work, or nil.
	giver    *cluster.Client
	priority int
	work     float64
}

func costOf(victims ...*cluster.Victim) (t cost) {
	for _, v := range victims {
		if v.Painless() {
			continue
		}
		if t.giver == nil || v.Priority > t.priority {
			t.priority = v.Priority
		}
		if t.giver == nil || givesBefore(t.giver, v.Client) {
			t.giver = v.Client
		}
		t.work += v.Cost
	}
	return t
}

func givesBefore(x, y *cluster.Client) bool {
	return x != y && sharetree.Before(y.Later.Share, x.Later.Share)
}

func (t cost) below(o cost) bool {
	switch {
	case t.giver == nil || o.giver == nil:
		return o.giver != nil
	case t.giver != o.giver:
		return givesBefore(t.giver, o.giver)
	case t.priority != o.priority:
		return t.priority < o.priority
	}
	return t.work < o.work
}

// maxTrials bounds the agents that are tried for a cheaper plan once one is known.
const maxTrials = 64

// placeByTaking books the spot that hurts least to clear. Each agent is tried on
// its own, when the walk first meets a victim on it. No later agent can do
// better once the next victim alone hurts as much as the best plan.
func (p *Plan) placeByTaking(r *cluster.Request) bool {
	p.Who.Request = r
	h := &p.memoFor(r).painful
	if p.painless {
		h = &p.memoFor(r).painless
	}
	var best *option
	tried := map[*cluster.Agent]bool{}
	p.candidates(h, func(v *cluster.Victim) (useless, more bool) {
		if best != nil && (len(tried) >= maxTrials || !costOf(v).below(best.cost)) {
			return false, false
		}
		useless = true
		for t := range p.trials(v, h, tried) {
			useless = false
			if best == nil || t.below(best.cost) {
				best = t
			}
		}
		return useless && best == nil, best == nil || costOf(v).below(best.cost)
	})
	if best == nil {
		return false
	}
	for _, v := range best.victims {
		p.count(v, 1)
		p.add(v)
	}
	p.book(&best.spot)
	return true
}
