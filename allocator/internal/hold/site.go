package hold

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
)

// A site is where a job would start soonest.
type site struct {
	found    bool
	spaces   []*cluster.HeldSpace
	until    timers.Time
	yielding bool
	// opens is when it has room, and missing the size of what must be freed at no known time.
	opens   timers.Time
	missing int64
	// deferred says that something passing ruled out an agent, so that a site
	// may yet be found in the same cluster.
	deferred bool
}

// An opening is room for some tasks on an agent, from some time on.
type opening struct {
	agent *cluster.Agent
	at    timers.Time
	count int
	// missing is the size of what must still be freed, if nobody knows when.
	missing int64
}

// A siteSearch finds a site, for one member of a job after another.
type siteSearch struct {
	*Planner
	site
	who    cluster.Applicant
	chosen map[*cluster.Agent]*cluster.HeldSpace
	// together, if set, is a rule that binds some members to each other. Those
	// members keep to the agents of scope.
	together *cluster.Neighbor
	scope    []*cluster.Agent
}

func (pr *Planner) findSite(who cluster.Applicant) site {
	rule := bondOf(who.Job)
	if rule == nil {
		return (&siteSearch{Planner: pr, who: who}).run()
	}
	best := site{until: timers.Never, deferred: true}
	for _, domain := range fit.Domains(cluster.Collect(&pr.AgentList), fit.Itself, rule.Attribute) {
		s := siteSearch{Planner: pr, who: who, together: rule, scope: domain}
		if site := s.run(); site.found && (!best.found || site.soonerThan(best)) {
			best = site
		}
	}
	return best
}

// bondOf returns a rule by which a member of a gang follows another to a domain
// that is yet to be picked, or nil.
func bondOf(j *cluster.Job) *cluster.Neighbor {
	for _, r := range j.Wanted {
		for i := range r.Neighbors {
			n := &r.Neighbors[i]
			if n.Count.IsEmpty() && slices.ContainsFunc(j.Wanted, func(other *cluster.Request) bool { return other != r && n.Draws(other.Spec.Labels) }) {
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
func (s *siteSearch) agents() iter.Seq[*cluster.Agent] {
	r, rule := s.who.Request, s.together
	if rule != nil && (rule.Draws(r.Spec.Labels) || slices.ContainsFunc(r.Neighbors, func(n cluster.Neighbor) bool { return n.Name == rule.Name })) {
		return slices.Values(s.scope)
	}
	return s.AgentList.All()
}

func (s *siteSearch) run() site {
	a, who := s.Planner, s.who
	s.until = a.Now
	for _, r := range a.fit.HardestFirst(who.Job) {
		s.who.Request = r
		picked, until := s.choose(s.openings())
		if picked == nil {
			return site{until: timers.Never, deferred: s.deferred || len(who.Job.Wanted) > 1}
		}
		s.until = until
		s.book(picked)
	}
	s.opens = s.until
	if s.until <= a.Now {
		s.until = timers.Never // it has room, so what it waits for is not known
		s.yielding = who.Client.Now.Share.Held.Covers(who.Job.Uses)
	}
	for _, held := range s.spaces {
		held.Kept.Set(&held.Need)
		if s.until != timers.Never {
			held.Kept.Sub(s.unspoken(held.Agent, s.dueBy(held.Agent, s.until), nil))
		}
	}
	s.found = true
	return s.site
}

// openings lists the room for the present member on every agent.
func (s *siteSearch) openings() []opening {
	r, found := s.who.Request, s.scratch.openings[:0]
	single, least := s.who.Job.Size == 1 && r.Tie() == nil, int64(math.MaxInt64)
	for ag := range s.agents() {
		// For one task, an agent on which nothing is due must lack less than the best so far.
		if single && ag.Dated+ag.Offers.Len() == 0 {
			if lacks := s.shortfall(ag, 1); lacks > 0 && lacks >= least {
				continue
			}
		}
		if !ag.Total.Scalars.Covers(r.Shape.Bundle.Scalars) || s.fit.ShutsOut(ag, r.Shape).Blocks() {
			continue
		}
		if ag.Overcommitted() || s.bypasses(ag) {
			s.deferred = true
			continue
		}
		found = s.appendOpenings(found, ag, s.who.Job.Count(r))
		if len(found) > 0 {
			least = min(least, found[len(found)-1].missing)
		}
	}
	s.scratch.openings = found
	return found
}

// bypasses reports whether the member could not use an agent as things stand.
func (s *siteSearch) bypasses(ag *cluster.Agent) bool {
	r := s.who.Request
	bar := s.fit.Defers(ag, &s.who)
	if bar.Kind == fit.ByNeighbor && len(s.chosen) > 0 {
		// It may be waiting for a member of its own gang, which has no task yet.
		bar.Kind = s.besideGang(ag)
	}
	return bar.Blocks() || ag.Filters.Blocks(&s.who.Client.Filters, r.Spec.Resources) != nil
}

func (s *siteSearch) besideGang(ag *cluster.Agent) fit.Kind {
	for i := range s.who.Request.Neighbors {
		n := &s.who.Request.Neighbors[i]
		if n.Allows(&ag.Host) {
			continue
		}
		domain, _ := ag.Domain(n.Attribute)
		drawn := slices.ContainsFunc(s.who.Job.Wanted, func(r *cluster.Request) bool { return n.Draws(r.Spec.Labels) })
		if !drawn || !slices.ContainsFunc(s.spaces, func(held *cluster.HeldSpace) bool {
			other, ok := held.Agent.Domain(n.Attribute)
			return ok && other == domain
		}) {
			return fit.ByNeighbor
		}
	}
	return ""
}

func (s *siteSearch) appendOpenings(found []opening, ag *cluster.Agent, most int) []opening {
	r, own := s.who.Request, s.chosen[ag]
	s.deferred = s.deferred || len(ag.Held) > 0
	have := 0
	note := func(room *ledger.Space, at timers.Time, upTo int, missing int64) {
		if n := s.fit.Copies(s.unspoken(ag, room, own), ag, r, upTo, nil); n > have {
			found, have = append(found, opening{ag, at, n - have, missing}), n
		}
	}
	note(&ag.Free, s.Now, most, 0)
	if dated := s.datedOn(ag); have < most && len(dated) > 0 {
		room := &s.scratch.future
		room.Set(&ag.Free)
		for _, h := range dated {
			room.Add(&h.Bundle.Space)
			note(room, h.Due, most, 0)
		}
	}
	if have < most {
		note(&ag.Total.Space, timers.Never, have+1, s.shortfall(ag, have+1))
	}
	if have < most {
		note(&ag.Total.Space, timers.Never, most, s.Index.Size(r.Shape.Bundle.Scalars))
	}
	return found
}

// shortfall returns the size of what an agent lacks for n tasks of the member.
func (s *siteSearch) shortfall(ag *cluster.Agent, n int) int64 {
	var buffer [8]int64
	lacking := buffer[:0]
	for i, amount := range s.who.Request.Shape.Bundle.Scalars {
		lacking = append(lacking, max(0, int64(n)*amount-ag.FreeScalars.At(i)))
	}
	return s.Index.Size(lacking)
}

// unspoken returns some room on an agent, less what other holds and own need.
func (s *siteSearch) unspoken(ag *cluster.Agent, room *ledger.Space, own *cluster.HeldSpace) *ledger.Space {
	if own == nil && len(ag.Held) == 0 {
		return room
	}
	left := &s.scratch.usable
	left.Set(room)
	for _, other := range ag.Held {
		left.Sub(&other.Need)
	}
	if own != nil {
		left.Sub(&own.Need)
	}
	return left
}

// datedOn returns, soonest first, the holdings on an agent that are due at some time.
func (pr *Planner) datedOn(ag *cluster.Agent) []*cluster.Holding {
	if ag.Dated == 0 && ag.Offers.Len() == 0 {
		return nil
	}
	dated := pr.scratch.dated[:0]
	for o := range ag.Offers.All() {
		if o.Due != timers.Never && o.Due > pr.Now {
			dated = append(dated, &o.Holding)
		}
	}
	if ag.Dated > 0 {
		for t := range ag.Tasks.All() {
			if t.Due != timers.Never {
				dated = append(dated, &t.Holding)
			}
		}
	}
	slices.SortFunc(dated, func(x, y *cluster.Holding) int { return cmp.Compare(x.Due, y.Due) })
	pr.scratch.dated = dated
	return dated
}

// dueBy returns, in scratch memory, what is due back on an agent by a time.
func (pr *Planner) dueBy(ag *cluster.Agent, t timers.Time) *ledger.Space {
	due := &pr.scratch.future
	due.Set(&ledger.Space{})
	for _, h := range pr.datedOn(ag) {
		if h.Due <= t {
			due.Add(&h.Bundle.Space)
		}
	}
	return due
}

// scratch is memory that calls reuse.
type scratch struct {
	openings       []opening
	dated          []*cluster.Holding
	line           []*cluster.Job
	usable, future ledger.Space
}
