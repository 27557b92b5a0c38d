package hold

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
)

// pickOpenings finds the site of a job whose tasks are all alike and do not mind each
// other. Any openings will then do, so the soonest are the best, and no search is needed.
func (s *siteSearch) pickOpenings() *site {
	openings, tasks := s.listOpenings(), s.who.Job.Size
	picked := s.pick(openings, tasks, soonestFirst)
	if picked == nil {
		return nil
	}
	found := &site{}
	for _, o := range picked {
		found.until = max(found.until, o.at)
		if o.missing > 0 {
			found.until = timers.Never
		}
	}
	if found.until != timers.Never && tasks > 1 {
		// Of all that open in time it takes the last, and leaves idle space to others.
		inTime := slices.DeleteFunc(openings, func(o opening) bool { return o.at > found.until || o.missing > 0 })
		picked = s.pick(inTime, tasks, latestFirst)
	}
	s.book(found, picked)
	return found
}

// listOpenings lists, by agent, all the openings that the job may come to pick.
func (s *siteSearch) listOpenings() []opening {
	if s.who.Job.Size == 1 {
		s.scratch.openings = s.bestOpening(s.scratch.openings[:0])
	} else {
		s.scratch.openings = s.gangOpenings(s.scratch.openings[:0])
	}
	return s.scratch.openings
}

// bestOpening puts the best opening for one task, if there is any, in an empty list.
func (s *siteSearch) bestOpening(best []opening) []opening {
	mayWin := func(o *outlook) bool { return len(best) == 0 || s.mayBeat(o, &best[0].rank) }
	for ag := range s.candidates(mayWin) {
		switch {
		case !s.admits(ag, &s.who):
		case len(best) == 0:
			best = s.appendOpenings(best, ag, nil)
		default:
			best = s.appendOpenings(best, ag, &best[0])
			if len(best) > 1 && soonestFirst.compare(&best[1].rank, &best[0].rank) < 0 {
				best[0] = best[1]
			}
			best = best[:1]
		}
	}
	return best
}

// gangOpenings puts in an empty list the openings that a gang may need: the
// soonest that hold all its tasks, and any others that open by then.
func (s *siteSearch) gangOpenings(openings []opening) []opening {
	var worst grade // that the gang would need of the openings so far, if they are enough
	enough, review := false, s.who.Job.Size
	mayServe := func(o *outlook) bool {
		return !enough || s.mayBeat(o, &worst.rank) || worst.missing == 0 && o.soonest <= worst.at
	}
	for ag := range s.candidates(mayServe) {
		openings = s.recallOpenings(openings, ag)
		if len(openings) >= review && s.survey != nil {
			worst, enough = s.cutOff(openings, s.who.Job.Size, soonestFirst)
			review = 2 * len(openings)
		}
	}
	return openings
}

// appendOpenings lists the room for the job's tasks on an agent. It may leave out what would not beat a rival.
func (s *siteSearch) appendOpenings(openings []opening, ag *cluster.Agent, rival *opening) []opening {
	r, most, have := s.who.Request, s.who.Job.Size, 0
	if most > 1 {
		most = s.fit.Copies(&ag.Total.Space, ag, r, most, nil) // so that it stops once the agent is empty
	}
	o := opening{ag, grade{rank: rank{reluctance: s.fit.Reluctance(ag, &s.who), at: s.Now}}}
	beaten := func() bool { return rival != nil && soonestFirst.compare(&o.rank, &rival.rank) >= 0 }
	note := func(room *ledger.Space, upTo int) {
		room = s.beside(ag, room)
		if n := s.fit.Copies(room, ag, r, upTo, nil); n > have && s.affords(room, ag, r) {
			o.count, have = n-have, n
			openings = append(openings, o)
			s.noteStart(o.at)
		}
	}
	if most == 0 {
		return openings
	}
	note(&ag.Free, most)
	if returns := s.returns(ag); have < most && len(returns) > 0 {
		room, items := &s.scratch.room, s.needs.Items(ag)
		room.Set(&ag.Free)
		for _, due := range returns {
			o.at = due.At
			if have == most || beaten() {
				s.noteStart(o.at)
				break
			}
			fit.Widen(room, &due.Bundle.Space, items)
			note(room, most)
		}
	}
	if have == most {
		return openings
	}
	each := r.Shape.Bundle.Scalars
	o.at, o.missing = s.unknown, 1+s.shortfall(ag, each, have+1, nil)
	if beaten() {
		return openings
	}
	room := s.inTheEnd(ag)
	note(room, have+1)
	if have < most {
		o.missing = 1 + s.Index.Size(each)
		note(room, most)
	}
	return openings
}
