package allocator

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tender/tender/internal/sharetree"
)

// trials yields the ways to clear a spot on the agents of a victim: by it alone,
// or else by whichever victims there serve best.
func (p *plan) trials(v *victim, h *hunt, tried map[*agent]bool) iter.Seq[*trial] {
	return func(yield func(*trial) bool) {
		lawful := false
		for ag, held := range v.portions() {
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

func (h *hunt) fail(ag *agent) {
	if h.failed == nil {
		h.failed = map[*agent]bool{}
	}
	h.failed[ag] = true
}

// trialOn tries an agent, on which a victim alone would free b, unless that is nil.
func (p *plan) trialOn(ag *agent, v *victim, b *bundle) *trial {
	r := p.who.request
	if !ag.Total.Scalars.Covers(r.shape.bundle.Scalars) || !p.admits(ag) {
		return nil
	}
	if b != nil {
		return &trial{spot{r, ag, b}, []*victim{v}, tollOf(v)}
	}
	local := p.victimsOn(ag)
	if local == nil {
		return nil
	}
	slices.SortFunc(local, func(x, y *victim) int {
		if x.client == y.client || x.painless() || y.painless() {
			return compareVictims(x, y)
		}
		return compareBools(givesBefore(y.client, x.client), givesBefore(x.client, y.client))
	})
	if t := p.clear(ag, local); t != nil {
		return t
	}
	// Small victims may have used up what their role can lawfully give.
	slices.SortStableFunc(local, func(x, y *victim) int {
		return cmp.Compare(p.index.Size(y.on(ag).Loose), p.index.Size(x.on(ag).Loose))
	})
	return p.clear(ag, local)
}

// victimsOn returns the victims on an agent that could each be taken, or nil if
// even all of them would not make room.
func (p *plan) victimsOn(ag *agent) []*victim {
	local := p.listVictims(p.scratch.victims[:0], ag.offers.All(), ag.tasks.All())
	p.scratch.victims = local
	room := p.future(ag)
	local = slices.DeleteFunc(local, func(v *victim) bool {
		if v.chosen || p.painless && !v.painless() || !p.take(v) {
			return true
		}
		p.count(v, -1)
		room.Add(v.on(ag))
		return false
	})
	if p.fitIn(room, ag) == nil {
		return nil
	}
	return local
}

// clear takes victims in order until a task fits, and spares those that it then can.
func (p *plan) clear(ag *agent, victims []*victim) *trial {
	var taken []*victim
	defer func() {
		for _, v := range taken {
			p.count(v, -1)
		}
	}()
	room, fits := p.future(ag), false
	for i := 0; i < len(victims) && !fits; i++ {
		if v := victims[i]; p.helps(v.on(ag), room) && p.take(v) {
			taken = append(taken, v)
			room.Add(v.on(ag))
			fits = p.fitIn(room, ag) != nil
		}
	}
	if !fits {
		return nil
	}
	for i, v := range slices.Backward(taken) {
		if room.Sub(v.on(ag)); p.fitIn(room, ag) == nil {
			room.Add(v.on(ag))
			continue
		}
		p.count(v, -1)
		taken = slices.Delete(taken, i, i+1)
	}
	if !p.lawful(taken) {
		return nil
	}
	return &trial{spot{p.who.request, ag, p.fitIn(room, ag)}, taken, tollOf(taken...)}
}

// helps reports whether some held resources could be among those that room lacks.
func (p *plan) helps(held, room *space) bool {
	s := p.who.request.shape
	if !s.plain || !held.Fixed.IsEmpty() && p.who.client.hasReservations() {
		return true
	}
	for i, amount := range s.bundle.Loose {
		if amount > room.Loose.At(i) && held.Loose.At(i) > 0 {
			return true
		}
	}
	return false
}

// A trial is a way to clear a spot on one agent.
type trial struct {
	spot    spot
	victims []*victim
	toll
}

// A toll is how much some victims hurt.
type toll struct {
	// giver is the last in the reverse of DRF order that loses work, or nil.
	giver    *client
	priority int
	cost     float64
}

func tollOf(victims ...*victim) (t toll) {
	for _, v := range victims {
		if v.painless() {
			continue
		}
		if t.giver == nil || v.priority > t.priority {
			t.priority = v.priority
		}
		if t.giver == nil || givesBefore(t.giver, v.client) {
			t.giver = v.client
		}
		t.cost += v.cost
	}
	return t
}

func givesBefore(x, y *client) bool { return x != y && sharetree.Before(y.Later.Share, x.Later.Share) }

func (t toll) below(o toll) bool {
	switch {
	case t.giver == nil || o.giver == nil:
		return o.giver != nil
	case t.giver != o.giver:
		return givesBefore(t.giver, o.giver)
	case t.priority != o.priority:
		return t.priority < o.priority
	}
	return t.cost < o.cost
}

// maxTrials bounds the agents that are tried for a cheaper plan once one is known.
const maxTrials = 64

// placeByTaking books the spot that hurts least to clear. Each agent is tried on
// its own, when the walk first meets a victim on it. No later agent can do
// better once the next victim alone hurts as much as the best plan.
func (p *plan) placeByTaking(r *request) bool {
	p.who.request = r
	h := &p.memoFor(r).painful
	if p.painless {
		h = &p.memoFor(r).painless
	}
	var best *trial
	tried := map[*agent]bool{}
	p.candidates(h, func(v *victim) (useless, more bool) {
		if best != nil && (len(tried) >= maxTrials || !tollOf(v).below(best.toll)) {
			return false, false
		}
		useless = true
		for t := range p.trials(v, h, tried) {
			useless = false
			if best == nil || t.below(best.toll) {
				best = t
			}
		}
		return useless && best == nil, best == nil || tollOf(v).below(best.toll)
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
