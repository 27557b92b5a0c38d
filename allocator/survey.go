package allocator

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// A site is where a job would start soonest.
type site struct {
	found    bool
	spaces   []*heldSpace
	until    tick
	yielding bool
	// opens is when it has room, and missing the size of what must be freed at no known time.
	opens   tick
	missing int64
	// deferred says that something passing ruled out an agent, so that a site
	// may yet be found in the same cluster.
	deferred bool
}

// An opening is room for some tasks on an agent, from some time on.
type opening struct {
	agent *agent
	at    tick
	count int
	// missing is the size of what must still be freed, if nobody knows when.
	missing int64
}

// A surveyor finds a site, for one member of a job after another.
type surveyor struct {
	*Allocator
	site
	who    seeker
	chosen map[*agent]*heldSpace
	// together, if set, is a rule that binds some members to each other. Those
	// members keep to the agents of scope.
	together *neighbor
	scope    []*agent
}

func (a *Allocator) survey(who seeker) site {
	rule := who.job.bond()
	if rule == nil {
		return (&surveyor{Allocator: a, who: who}).survey()
	}
	best := site{until: never, deferred: true}
	for _, domain := range domains(collect(&a.fleet), itself, rule.Attribute) {
		s := surveyor{Allocator: a, who: who, together: rule, scope: domain}
		if site := s.survey(); site.found && (!best.found || site.soonerThan(best)) {
			best = site
		}
	}
	return best
}

// bond returns a rule by which a member of a gang follows another to a domain
// that is yet to be picked, or nil.
func (j *job) bond() *neighbor {
	for _, r := range j.wanted {
		for i := range r.neighbors {
			n := &r.neighbors[i]
			if n.count.IsEmpty() && slices.ContainsFunc(j.wanted, func(other *request) bool { return other != r && n.draws(other.spec.Labels) }) {
				return n
			}
		}
	}
	return nil
}

func (s site) soonerThan(o site) bool {
	return s.opens < o.opens || s.opens == o.opens && s.missing < o.missing
}

// agents yields those that the present member may have.
func (s *surveyor) agents() iter.Seq[*agent] {
	r, rule := s.who.request, s.together
	if rule != nil && (rule.draws(r.spec.Labels) || slices.ContainsFunc(r.neighbors, func(n neighbor) bool { return n.name == rule.name })) {
		return slices.Values(s.scope)
	}
	return s.fleet.All()
}

func (s *surveyor) survey() site {
	a, who := s.Allocator, s.who
	s.until = a.now
	for _, r := range a.hardestFirst(who.job) {
		s.who.request = r
		picked, until := s.choose(s.openings())
		if picked == nil {
			return site{until: never, deferred: s.deferred || len(who.job.wanted) > 1}
		}
		s.until = until
		s.book(picked)
	}
	s.opens = s.until
	if s.until <= a.now {
		s.until = never // it has room, so what it waits for is not known
		s.yielding = who.client.Now.Share.Held.Covers(who.job.uses)
	}
	for _, held := range s.spaces {
		held.kept.Set(&held.need)
		if s.until != never {
			held.kept.Sub(s.unspoken(held.agent, s.dueBy(held.agent, s.until), nil))
		}
	}
	s.found = true
	return s.site
}

// openings lists the room for the present member on every agent.
func (s *surveyor) openings() []opening {
	r, found := s.who.request, s.scratch.openings[:0]
	single, least := s.who.job.size == 1 && r.tie() == nil, int64(math.MaxInt64)
	for ag := range s.agents() {
		// For one task, an agent on which nothing is due must lack less than the best so far.
		if single && ag.dated+ag.offers.Len() == 0 {
			if lacks := s.shortfall(ag, 1); lacks > 0 && lacks >= least {
				continue
			}
		}
		if !ag.Total.Scalars.Covers(r.shape.bundle.Scalars) || s.shutsOut(ag, r.shape).stands() {
			continue
		}
		if ag.Overcommitted() || s.bypasses(ag) {
			s.deferred = true
			continue
		}
		found = s.appendOpenings(found, ag, s.who.job.count(r))
		if len(found) > 0 {
			least = min(least, found[len(found)-1].missing)
		}
	}
	s.scratch.openings = found
	return found
}

// bypasses reports whether the member could not use an agent as things stand.
func (s *surveyor) bypasses(ag *agent) bool {
	r := s.who.request
	bar := s.defers(ag, &s.who)
	if bar.kind == ReasonNeighbor && len(s.chosen) > 0 {
		// It may be waiting for a member of its own gang, which has no task yet.
		bar.kind = s.besideGang(ag)
	}
	return bar.stands() || ag.filters.Blocks(&s.who.client.filters, r.spec.Resources) != nil
}

func (s *surveyor) besideGang(ag *agent) ReasonKind {
	for i := range s.who.request.neighbors {
		n := &s.who.request.neighbors[i]
		if n.allows(&ag.Host) {
			continue
		}
		domain, _ := ag.Domain(n.Attribute)
		drawn := slices.ContainsFunc(s.who.job.wanted, func(r *request) bool { return n.draws(r.spec.Labels) })
		if !drawn || !slices.ContainsFunc(s.spaces, func(held *heldSpace) bool {
			other, ok := held.agent.Domain(n.Attribute)
			return ok && other == domain
		}) {
			return ReasonNeighbor
		}
	}
	return ""
}

func (s *surveyor) appendOpenings(found []opening, ag *agent, most int) []opening {
	r, own := s.who.request, s.chosen[ag]
	s.deferred = s.deferred || len(ag.held) > 0
	have := 0
	note := func(room *space, at tick, upTo int, missing int64) {
		if n := s.copies(s.unspoken(ag, room, own), ag, r, upTo, nil); n > have {
			found, have = append(found, opening{ag, at, n - have, missing}), n
		}
	}
	note(&ag.Free, s.now, most, 0)
	if dated := s.datedOn(ag); have < most && len(dated) > 0 {
		room := &s.scratch.future
		room.Set(&ag.Free)
		for _, h := range dated {
			room.Add(&h.bundle.Space)
			note(room, h.due, most, 0)
		}
	}
	if have < most {
		note(&ag.Total.Space, never, have+1, s.shortfall(ag, have+1))
	}
	if have < most {
		note(&ag.Total.Space, never, most, s.index.Size(r.shape.bundle.Scalars))
	}
	return found
}

// shortfall returns the size of what an agent lacks for n tasks of the member.
func (s *surveyor) shortfall(ag *agent, n int) int64 {
	var buffer [8]int64
	lacking := buffer[:0]
	for i, amount := range s.who.request.shape.bundle.Scalars {
		lacking = append(lacking, max(0, int64(n)*amount-ag.FreeScalars.At(i)))
	}
	return s.index.Size(lacking)
}

// unspoken returns some room on an agent, less what other holds and own need.
func (s *surveyor) unspoken(ag *agent, room *space, own *heldSpace) *space {
	if own == nil && len(ag.held) == 0 {
		return room
	}
	left := &s.scratch.usable
	left.Set(room)
	for _, other := range ag.held {
		left.Sub(&other.need)
	}
	if own != nil {
		left.Sub(&own.need)
	}
	return left
}

// datedOn returns, soonest first, the holdings on an agent that are due at some time.
func (a *Allocator) datedOn(ag *agent) []*holding {
	if ag.dated == 0 && ag.offers.Len() == 0 {
		return nil
	}
	dated := a.scratch.dated[:0]
	for o := range ag.offers.All() {
		if o.due != never && o.due > a.now {
			dated = append(dated, &o.holding)
		}
	}
	if ag.dated > 0 {
		for t := range ag.tasks.All() {
			if t.due != never {
				dated = append(dated, &t.holding)
			}
		}
	}
	slices.SortFunc(dated, func(x, y *holding) int { return cmp.Compare(x.due, y.due) })
	a.scratch.dated = dated
	return dated
}

// dueBy returns, in scratch memory, what is due back on an agent by a time.
func (a *Allocator) dueBy(ag *agent, t tick) *space {
	due := &a.scratch.future
	due.Set(&space{})
	for _, h := range a.datedOn(ag) {
		if h.due <= t {
			due.Add(&h.bundle.Space)
		}
	}
	return due
}
