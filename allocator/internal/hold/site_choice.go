package hold

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/timers"
)

// choose picks the openings for the present member, and returns when the last
// of them, or of an earlier member's, opens.
func (s *siteSearch) choose(openings []opening) (best []opening, until timers.Time) {
	tie := s.who.Request.Tie()
	if tie == nil {
		return s.chooseAmong(openings)
	}
	var least int64
	for _, domain := range fit.Domains(openings, func(o opening) *cluster.Agent { return o.agent }, tie.Attribute) {
		picked, at := s.chooseAmong(domain)
		var missing int64
		for _, o := range picked {
			missing += o.missing * int64(o.count)
		}
		if picked != nil && (best == nil || at < until || at == until && missing < least) {
			best, until, least = picked, at, missing
		}
	}
	return best, until
}

func (s *siteSearch) chooseAmong(openings []opening) ([]opening, timers.Time) {
	picked := s.pick(openings, func(x, y opening) int {
		if x.at != y.at {
			return cmp.Compare(x.at, y.at)
		}
		return cmp.Or(cmp.Compare(x.missing, y.missing), cmp.Compare(x.agent.Seq, y.agent.Seq))
	})
	if picked == nil {
		return nil, timers.Never
	}
	until := max(s.until, picked[len(picked)-1].at)
	if until == timers.Never {
		return picked, timers.Never
	}
	// Of all that open in time, it takes the last, and leaves idle space to others.
	openings = slices.DeleteFunc(openings, func(o opening) bool { return o.at > until })
	late := s.pick(openings, func(x, y opening) int { return cmp.Or(cmp.Compare(y.at, x.at), cmp.Compare(x.agent.Seq, y.agent.Seq)) })
	if late == nil {
		return picked, until
	}
	return late, until
}

// pick returns the first openings, in some order, that hold the member's tasks, or nil.
func (s *siteSearch) pick(openings []opening, order func(x, y opening) int) []opening {
	r := s.who.Request
	missing := s.who.Job.Count(r)
	if missing == 1 && len(openings) > 0 {
		return []opening{slices.MinFunc(openings, order)}
	}
	slices.SortFunc(openings, order)
	var picked []opening
	used := map[[2]string]bool{}
	for _, o := range openings {
		o.count = min(o.count, missing, r.Apart(o.agent, used))
		if o.count == 0 {
			continue
		}
		picked = append(picked, o)
		missing -= o.count
		if missing == 0 {
			return picked
		}
	}
	return nil
}

// book adds the member's tasks to what the hold needs on the agents picked.
func (s *siteSearch) book(picked []opening) {
	if s.chosen == nil {
		s.chosen = map[*cluster.Agent]*cluster.HeldSpace{}
	}
	for _, o := range picked {
		s.site.missing += o.missing * int64(o.count)
		held := s.chosen[o.agent]
		if held == nil {
			held = &cluster.HeldSpace{Agent: o.agent}
			s.chosen[o.agent], s.spaces = held, append(s.spaces, held)
		}
		room := &o.agent.Total.Space
		if s.until != timers.Never {
			room = s.dueBy(o.agent, s.until)
			room.Add(&o.agent.Free)
		}
		s.fit.Copies(s.unspoken(o.agent, room, held), o.agent, s.who.Request, o.count, &held.Need)
	}
}
