package allocator

import (
	"cmp"
	"slices"
)

// choose picks the openings for the present member, and returns when the last
// of them, or of an earlier member's, opens.
func (s *surveyor) choose(openings []opening) (best []opening, until tick) {
	tie := s.who.request.tie()
	if tie == nil {
		return s.chooseAmong(openings)
	}
	var least int64
	for _, domain := range domains(openings, func(o opening) *agent { return o.agent }, tie.Attribute) {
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

func (s *surveyor) chooseAmong(openings []opening) ([]opening, tick) {
	picked := s.pick(openings, func(x, y opening) int {
		if x.at != y.at {
			return cmp.Compare(x.at, y.at)
		}
		return cmp.Or(cmp.Compare(x.missing, y.missing), cmp.Compare(x.agent.seq, y.agent.seq))
	})
	if picked == nil {
		return nil, never
	}
	until := max(s.until, picked[len(picked)-1].at)
	if until == never {
		return picked, never
	}
	// Of all that open in time, it takes the last, and leaves idle space to others.
	openings = slices.DeleteFunc(openings, func(o opening) bool { return o.at > until })
	late := s.pick(openings, func(x, y opening) int { return cmp.Or(cmp.Compare(y.at, x.at), cmp.Compare(x.agent.seq, y.agent.seq)) })
	if late == nil {
		return picked, until
	}
	return late, until
}

// pick returns the first openings, in some order, that hold the member's tasks, or nil.
func (s *surveyor) pick(openings []opening, order func(x, y opening) int) []opening {
	r := s.who.request
	missing := s.who.job.count(r)
	if missing == 1 && len(openings) > 0 {
		return []opening{slices.MinFunc(openings, order)}
	}
	slices.SortFunc(openings, order)
	var picked []opening
	used := map[[2]string]bool{}
	for _, o := range openings {
		o.count = min(o.count, missing, r.apart(o.agent, used))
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
func (s *surveyor) book(picked []opening) {
	if s.chosen == nil {
		s.chosen = map[*agent]*heldSpace{}
	}
	for _, o := range picked {
		s.site.missing += o.missing * int64(o.count)
		held := s.chosen[o.agent]
		if held == nil {
			held = &heldSpace{agent: o.agent}
			s.chosen[o.agent], s.spaces = held, append(s.spaces, held)
		}
		room := &o.agent.Total.Space
		if s.until != never {
			room = s.dueBy(o.agent, s.until)
			room.Add(&o.agent.Free)
		}
		s.copies(s.unspoken(o.agent, room, held), o.agent, s.who.request, o.count, &held.need)
	}
}
