package reclaim

import (
	"cmp"
	"math"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/vec"
)

// A search is the [fit.Room] of a claim: what evictions could free.

// How much taking some victims hurts, before whose they are and what they cost.
const (
	harmless = iota // there are none
	painless
	painful
	unavailable // their request needs them
)

// Agents returns those that could be cleared for some member.
func (s *search) Agents(r *cluster.Request) []*cluster.Agent {
	return slices.DeleteFunc(slices.Clone(s.ready), func(ag *cluster.Agent) bool {
		return !s.siteOf(ag).bound.Covers(r.Shape.Bundle.Scalars) || s.fit.ShutsOut(ag, r.Shape).Blocks()
	})
}

// Left returns what an agent would have free without any of the victims there.
func (s *search) Left(ag *cluster.Agent) *ledger.Space {
	t := s.siteOf(ag)
	return s.futureWith(t, s.unchosen(t))
}

// unchosen returns, in scratch memory, the victims of a site that the search does not have yet.
func (s *search) unchosen(t *site) []*candidate {
	s.scratch.order = s.scratch.order[:0]
	for _, c := range t.victims {
		if !c.chosen {
			s.scratch.order = append(s.scratch.order, c)
		}
	}
	return s.scratch.order
}

// Quote returns the cost of the best way to clear a spot on an agent.
func (s *search) Quote(ag *cluster.Agent, _ *cluster.Applicant) (fit.Cost, bool) {
	t := s.siteOf(ag)
	if s.cheapest != 0 && s.leastCost(t) > s.cheapest {
		return fit.Cost{}, false
	}
	_, cost, ok := s.bestOption(t)
	cost.Worst[1] = int64(s.fit.Reluctance(ag, &s.who))
	if ok && s.cheapest != 0 && s.who.Job.Size == 1 && cost.Worst[1] == 0 && cost.Worst[0] <= painful && cost.Sum > 0 && !fit.Intricate(s.who.Job) {
		s.cheapest = min(s.cheapest, cost.Sum)
	}
	return cost, ok
}

// leastCost returns no more than it costs to clear a spot on a site: all that it lacks of
// one resource, at the best price that any victim there has for it.
func (s *search) leastCost(t *site) (least float64) {
	s.steps += stepsPerSite
	if t.agent.Total.Mixed || len(t.agent.Held) > 0 {
		return 0
	}
	room := s.future(t).Loose
	for i, amount := range s.who.Request.Shape.Bundle.Loose {
		lacking, price := amount-room.At(i), math.MaxFloat64
		if lacking <= 0 {
			continue
		}
		for _, c := range t.victims {
			if frees := min(lacking, c.on(t.agent).Loose.At(i)); frees > 0 && !c.chosen {
				price = min(price, c.cost/float64(frees))
			}
		}
		const rounding = 1 - 1e-9
		least = max(least, float64(price*rounding)*float64(lacking))
	}
	return least
}

// Take books a spot, and the victims that clear it.
func (s *search) Take(ag *cluster.Agent, _ *cluster.Applicant) (cheaper []*cluster.Agent) {
	t := s.siteOf(ag)
	victims, _, _ := s.bestOption(t)
	s.marks = append(s.marks, len(s.victims))
	for _, c := range victims {
		s.count(c, 1)
		s.add(c)
		for other := range c.portions() {
			if other != ag {
				cheaper = append(cheaper, other)
			}
		}
	}
	s.book(cluster.Spot{Request: s.who.Request, Agent: ag, Need: s.fit.Carve(s.future(t), ag, s.who.Request)})
	return cheaper
}

// Undo takes back the last spot, and its victims.
func (s *search) Undo() {
	last, mark := len(s.spots)-1, s.marks[len(s.marks)-1]
	s.occupy(s.spots[last], -1)
	for _, c := range s.victims[mark:] {
		s.giveUp(c)
	}
	s.spots, s.victims, s.marks = s.spots[:last], s.victims[:mark], s.marks[:len(s.marks)-1]
}

// bestOption returns, in scratch memory, the victims that would best clear a spot for
// the present request. It takes none of them.
func (s *search) bestOption(t *site) (victims []*candidate, cost fit.Cost, ok bool) {
	objectors, ok := s.takeObjectors(t.agent)
	defer s.putBack(objectors)
	if !ok || s.fit.Check(t.agent, &s.who, nil).Blocks() {
		return nil, cost, false
	}
	if s.fitsWith(t, objectors) {
		return objectors, s.costOf(objectors), s.lawful(objectors)
	}
	ok = false
	candidates, tried := s.unchosen(t), false
	try := func(order func(x, y *candidate) int) {
		s.steps += stepsPerSite * (2 + len(candidates)/2)
		if tried && slices.IsSortedFunc(candidates, order) {
			return // as it often is, where tasks are of one size
		}
		slices.SortFunc(candidates, order)
		tried = true
		taken := s.clear(t, objectors, candidates)
		if c := s.costOf(taken); taken != nil && (!ok || c.Compare(cost) < 0) {
			s.scratch.best = append(s.scratch.best[:0], taken...)
			victims, cost, ok = s.scratch.best, c, true
		}
	}
	try(s.inOrder)
	if len(victims) == 1 || len(t.victims) < 2 {
		return victims, cost, ok
	}
	// Several cheap victims may cost more than one large one, or use up what their role can give.
	lacking := slices.Clone(s.who.Request.Shape.Bundle.Loose)
	lacking.Add(s.futureWith(t, objectors).Loose, -1)
	try(func(x, y *candidate) int {
		return cmp.Or(s.byGiver(x, y), cmp.Compare(x.cost*worth(y, t, lacking), y.cost*worth(x, t, lacking)), s.inOrder(x, y))
	})
	if len(t.agent.Total.Devices) > 0 {
		costs := deviceCosts(t)
		try(func(x, y *candidate) int {
			p, q := firstDevice(x, t), firstDevice(y, t)
			return cmp.Or(s.byGiver(x, y), cmp.Compare(costs[p], costs[q]), cmp.Compare(p.ID, q.ID), s.inOrder(x, y))
		})
	}
	if !ok {
		try(func(x, y *candidate) int {
			return cmp.Or(cmp.Compare(worth(y, t, lacking), worth(x, t, lacking)), s.inOrder(x, y))
		})
	}
	return victims, cost, ok
}

// deviceCosts returns what it would cost to take all the victims on each device of a site.
func deviceCosts(t *site) map[device.Name]float64 {
	costs := map[device.Name]float64{}
	for _, c := range t.victims {
		costs[firstDevice(c, t)] += c.cost
	}
	return costs
}

func firstDevice(c *candidate, t *site) (name device.Name) {
	if held := c.on(t.agent).Devices; len(held) > 0 {
		name = *held[0].Name
	}
	return name
}

// worth returns the sum of the fractions that a candidate frees of what is lacking on a site.
func worth(c *candidate, t *site, lacking vec.V) float64 {
	const whole = 1 << 20 // whole numbers add up alike in any order
	var sum int64
	held := c.on(t.agent).Loose
	for i, amount := range lacking {
		if amount > 0 {
			sum += int64(float64(min(held.At(i), amount)) / float64(amount) * whole)
		}
	}
	return float64(sum + 1)
}

// byGiver orders victims by all that comes before their cost.
func (s *search) byGiver(x, y *candidate) int {
	if x.painless() || y.painless() || s.mode.below != 0 {
		return cluster.CompareBools(y.painless(), x.painless())
	}
	if s.mode.despiteAvailability {
		if order := cluster.CompareBools(s.needed(x), s.needed(y)); order != 0 {
			return order
		}
	}
	return cmp.Or(cmp.Compare(x.rank, y.rank), cmp.Compare(x.priority, y.priority))
}

// inOrder orders victims as they are taken.
func (s *search) inOrder(x, y *candidate) int {
	if order := s.byGiver(x, y); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(x.cost, y.cost), compareCandidates(x, y))
}

func (s *search) costOf(victims []*candidate) (cost fit.Cost) {
	var harm, rank, priority int64 = harmless, 0, math.MinInt64
	for _, c := range victims {
		harm = max(harm, painless)
		if c.painless() {
			continue
		}
		harm = max(harm, painful)
		if s.mode.despiteAvailability && !c.chosen && s.needed(c) {
			harm = unavailable
		}
		rank, priority = max(rank, int64(c.rank)), max(priority, int64(c.priority))
		cost.Sum += c.cost
	}
	cost.Worst[0] = harm
	if harm >= painful && s.mode.below == 0 {
		cost.Worst[2], cost.Worst[3] = rank, priority
	}
	return cost
}

func (s *search) fitsWith(t *site, more []*candidate) bool {
	return !s.fit.CheckRoom(t.agent, &s.who, s.futureWith(t, more)).Blocks()
}

// clear takes candidates in order until a task fits, and spares those that it then can.
// It returns them after some that are taken already, in scratch memory, or nil.
func (s *search) clear(t *site, already, candidates []*candidate) []*candidate {
	taken := s.scratch.taken[:0]
	taken = append(taken, already...)
	defer func() {
		s.putBack(taken[len(already):])
		s.scratch.taken = taken
	}()
	room, fits := s.futureWith(t, taken), false
	for i := 0; i < len(candidates) && !fits; i++ {
		c := candidates[i]
		if !s.helps(c.on(t.agent), room, t) || !s.take(c) {
			continue
		}
		taken = append(taken, c)
		if t.additive() {
			fit.Widen(room, c.on(t.agent), t.items)
		} else {
			room = s.futureWith(t, taken)
		}
		fits = !s.fit.CheckRoom(t.agent, &s.who, room).Blocks()
	}
	if !fits {
		return nil
	}
	// The last is needed, or it would not have been taken.
	for i := len(taken) - 2; i >= len(already); i-- {
		c := taken[i]
		taken = slices.Delete(taken, i, i+1)
		if s.fitsWithout(t, c, taken, room) {
			s.count(c, -1)
		} else {
			taken = slices.Insert(taken, i, c)
		}
	}
	if !s.lawful(taken) {
		return nil
	}
	return taken
}

// fitsWithout reports whether a task fits if a candidate stays. Room is what it has with
// that one gone, and is left as what it has with the better choice.
func (s *search) fitsWithout(t *site, c *candidate, rest []*candidate, room *ledger.Space) bool {
	if !t.additive() || t.items || len(t.agent.Total.Devices) > 0 {
		return s.fitsWith(t, rest)
	}
	held := c.on(t.agent).Loose
	room.Loose.Add(held, -1)
	if s.fit.CheckRoom(t.agent, &s.who, room).Blocks() {
		room.Loose.Add(held, 1)
		return false
	}
	return true
}

func (s *search) putBack(victims []*candidate) {
	for _, c := range victims {
		s.count(c, -1)
	}
}

// helps reports whether some held resources could be among those that room lacks.
func (s *search) helps(held, room *ledger.Space, t *site) bool {
	need := s.who.Request.Shape.Bundle
	if t.items && held.HasItems() || !t.agent.Filters.IsEmpty() && !s.who.Request.Shape.Plain {
		return true
	}
	if len(held.Devices) > 0 && room.Devices.Copies(held.Devices, need.Scalars) == 0 {
		return true
	}
	for i, amount := range need.Loose {
		if amount > room.Loose.At(i) && held.Loose.At(i) > 0 {
			return true
		}
	}
	return false
}
