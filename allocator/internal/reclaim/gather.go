package reclaim

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/internal/vec"
)

// How many spare slots a search gathers before it picks among them. Victims are met
// in the order in which they are taken, so the later agents seldom do better.
const (
	spareSlots = 12
	// tiedSlots is for a gang that has domains to compare.
	tiedSlots = 256
	// growth is how many times more it gathers after each failure.
	growth = 8
)

// findSpots books a spot for each task of the job, with the victims that clear it.
func (s *search) findSpots() bool {
	j := s.who.Job
	single := j.Size == 1 && !fit.Intricate(j)
	if single && s.placeFree(s.who.Request) {
		return true
	}
	want := spareSlots + 2*(j.Size-1)
	if fit.Intricate(j) {
		want += tiedSlots + 4*j.Size
	}
	if s.mode.below != 0 {
		want *= growth // the cheapest are not the first to be met
	}
	s.findPainless()
	if !single || s.evictsNeighbors {
		s.gatherFree()
	} else if s.firstSuffices() {
		return true
	}
	want += s.slots
	for ; ; want *= growth {
		exhausted := s.gather(want)
		s.cheapest = s.mode.below
		if s.mayHold(j.Size) && s.fit.Arrange(&s.who, s) == fit.Placed {
			if exhausted || s.goodEnough() {
				return true
			}
			for len(s.marks) > 0 {
				s.Undo()
			}
		}
		if exhausted {
			return false
		}
	}
}

// firstSuffices books a spot if the first victim in order clears one alone. No plan could then lose less.
func (s *search) firstSuffices() bool {
	if s.mode.below != 0 || s.mode.painless || s.mode.despiteAvailability || len(s.painless)+len(s.victims) > 0 {
		return false // the first to be met need not be the best
	}
	var first *candidate
	s.walk(s.Ledger.Later.Roles.Root(), func(c *candidate) bool {
		first = c
		return false
	})
	if first == nil || first.several != nil || first.painless() || s.fit.Reluctance(first.agent, &s.who) > 0 {
		return false
	}
	t := s.siteOf(first.agent)
	if s.fit.Check(t.agent, &s.who, s.futureWith(t, []*candidate{first})).Blocks() || !s.take(first) {
		return false
	}
	s.hasRight, s.metSurplus = true, first.kind == surplus
	s.add(first)
	s.book(cluster.Spot{Request: s.who.Request, Agent: t.agent, Need: s.fit.Carve(s.future(t), t.agent, s.who.Request)})
	return true
}

// mayHold reports false if the agents so far could not take some tasks. An agent's
// slots count the tasks of only one member.
func (s *search) mayHold(tasks int) bool { return s.slots*len(s.who.Job.Wanted) >= tasks }

// goodEnough reports whether the spots so far are a reason to stop looking: the tasks
// dislike none of their agents, and the loss is within any bound.
func (s *search) goodEnough() bool {
	disliked := slices.ContainsFunc(s.spots, func(spot cluster.Spot) bool { return spot.Request.Aversion(spot.Agent) > 0 })
	return !disliked && (s.mode.below == 0 || s.costOf(s.victims).Sum < s.mode.below)
}

// gatherFree starts with the agents that may have room without any victim of their own.
func (s *search) gatherFree() {
	agents := slices.Clone(s.roomy)
	met := map[*cluster.Shape]bool{}
	for _, r := range s.who.Job.Wanted {
		if met[r.Shape] {
			continue
		}
		met[r.Shape] = true
		agents = append(agents, s.fit.AgentsFor(r.Shape)...)
		if s.Claims.All.Len() > 0 && !s.reviewing {
			s.leftoverIndex().Each(r.Shape.Query(), func(l *leftover) {
				if l.free.Covers(r.Shape.Bundle.Scalars) {
					agents = append(agents, l.agent)
				}
			})
		}
	}
	slices.SortFunc(agents, func(x, y *cluster.Agent) int { return cmp.Compare(x.Seq, y.Seq) })
	for _, ag := range slices.Compact(agents) {
		s.checkReady(s.open(ag))
	}
}

// gather walks the victims until the agents that they could clear have some slots, and
// reports whether it ran out of victims first. No agent's own tasks need be looked at.
func (s *search) gather(want int) (exhausted bool) {
	if s.reviewing {
		return true
	}
	if s.mode.painless {
		s.gatherPainless()
		return true
	}
	exhausted = true
	s.walk(s.Ledger.Later.Roles.Root(), func(c *candidate) bool {
		if c.listed == s.stamp || !s.mayUse(c) || !s.mayTake(c) {
			return true
		}
		if s.mode.savers && !c.painless() && slices.ContainsFunc(c.tasks(), func(t *cluster.Task) bool { return !s.saves(t) }) {
			return true
		}
		s.hasRight, s.metSurplus = true, s.metSurplus || c.kind == surplus
		s.list(c)
		exhausted = s.slots < want
		return exhausted
	})
	return exhausted
}

// mayUse reports false if a candidate is only on an agent that is plainly of no use to the job.
func (s *search) mayUse(c *candidate) bool {
	if c.several != nil || s.evictsNeighbors || len(s.who.Job.Wanted) > 1 {
		return true
	}
	shape := s.who.Request.Shape
	return (shape.GPU || !c.agent.HasGPUs || s.Settings.ShareGPUAgents) && c.agent.Total.Scalars.Covers(shape.Bundle.Scalars)
}

// list adds a candidate to the sites of its agents.
func (s *search) list(c *candidate) {
	c.listed = s.stamp
	s.steps += stepsPerCandidate
	for ag, held := range c.portions() {
		t := s.open(ag)
		t.victims = append(t.victims, c)
		t.bound.Add(held.Loose, 1)
		s.checkReady(t)
	}
}

// open returns an agent's site, ready to list victims. Those there that lose no work are in it from the start.
func (s *search) open(ag *cluster.Agent) *site {
	t := s.siteOf(ag)
	if t.gathering {
		return t
	}
	s.steps += stepsPerSite
	t.gathering = true
	boundFuture(&t.bound, ag)
	t.bound.Add(t.gained.Loose, 1)
	if ag.Total.Mixed {
		t.bound.Set(ag.Total.Scalars)
	}
	if !s.reviewing {
		s.meetPainless(ag)
	}
	return t
}

// checkReady counts the slots of a site whose bound has grown.
func (s *search) checkReady(t *site) {
	slots := 0
	for _, r := range s.who.Job.Wanted {
		slots = max(slots, copies(t.bound, r.Shape.Bundle.Scalars, s.who.Job.Count(r)))
	}
	if slots <= t.slots {
		return
	}
	if t.slots == 0 {
		s.ready = append(s.ready, t.agent)
	}
	s.slots += slots - t.slots
	t.slots = slots
}

// copies returns how many times some amounts fit in others, up to most.
func copies(in, each vec.V, most int) int {
	for i, amount := range each {
		if have := in.At(i); have < amount {
			return 0
		} else if amount > 0 && most > 1 {
			most = int(min(int64(most), have/amount))
		}
	}
	return most
}
