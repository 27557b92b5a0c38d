package hold

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
)

// An opening is room for some tasks on an agent, from some time on.
type opening struct {
	agent      *cluster.Agent
	reluctance int
	at         timers.Time
	// missing is the size of what must be freed at no known time. It is 0 if the time is known.
	missing int64
	seq     uint64 // the agent's
	count   int
}

func sooner(x, y *opening) bool {
	switch {
	case x.reluctance != y.reluctance:
		return x.reluctance < y.reluctance
	case x.at != y.at:
		return x.at < y.at
	case x.missing != y.missing:
		return x.missing < y.missing
	}
	return x.seq < y.seq
}

func later(x, y *opening) bool {
	if x.reluctance == y.reluctance && x.at != y.at {
		return x.at > y.at
	}
	return sooner(x, y)
}

// pickOpenings finds the site of a job whose tasks are all alike and do not mind each
// other. Any openings will then do, so the soonest are the best, and no search is needed.
func (s *siteSearch) pickOpenings() *site {
	openings, tasks := s.listOpenings(), s.who.Job.Size
	picked := pick(openings, tasks, sooner)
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
		picked = pick(inTime, tasks, later)
	}
	s.book(found, picked)
	return found
}

// pick returns the first openings in some order that hold some tasks, or nil.
func pick(openings []opening, tasks int, first func(x, y *opening) bool) (picked []opening) {
	for pile := heap.NewPile(openings, first); pile.Len() > 0; {
		o := pile.Pop()
		o.count = min(o.count, tasks)
		picked = append(picked, o)
		tasks -= o.count
		if tasks == 0 {
			return picked
		}
	}
	return nil
}

func (s *siteSearch) listOpenings() []opening {
	openings, tasks := s.scratch.openings[:0], s.who.Job.Size
	for _, ag := range s.agents {
		switch {
		case !s.admits(ag, &s.who):
		case tasks > 1 || len(openings) == 0:
			openings = s.appendOpenings(openings, ag, nil)
		default:
			// One task needs only the best so far.
			openings = s.appendOpenings(openings, ag, &openings[0])
			if len(openings) > 1 && sooner(&openings[1], &openings[0]) {
				openings[0] = openings[1]
			}
			openings = openings[:1]
		}
	}
	s.scratch.openings = openings
	return openings
}

// appendOpenings lists the room for the job's tasks on an agent. It may leave out what would not beat a rival.
func (s *siteSearch) appendOpenings(openings []opening, ag *cluster.Agent, rival *opening) []opening {
	r, most, have := s.who.Request, s.who.Job.Size, 0
	o := opening{agent: ag, reluctance: s.fit.Reluctance(ag, &s.who), at: s.Now, seq: ag.Seq}
	beaten := func() bool { return rival != nil && !sooner(&o, rival) }
	note := func(room *ledger.Space, upTo int) {
		if n := s.fit.Copies(s.beside(ag, room), ag, r, upTo, nil); n > have {
			o.count, have = n-have, n
			openings = append(openings, o)
			s.noteStart(o.at)
		}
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

// book gives a site the spaces for some openings.
func (s *siteSearch) book(found *site, picked []opening) {
	slices.SortFunc(picked, func(x, y opening) int { return cmp.Compare(x.seq, y.seq) })
	spaces := make([]cluster.HeldSpace, 0, len(picked))
	for len(picked) > 0 {
		ag, tasks := picked[0].agent, 0
		for ; len(picked) > 0 && picked[0].agent == ag; picked = picked[1:] {
			tasks += picked[0].count
		}
		room := &ag.Total.Space
		if found.until != timers.Never {
			room = s.dueBy(ag, &ag.Free, found.until)
		} else if s.wary && s.fit.Copies(s.beside(ag, s.inTheEnd(ag)), ag, s.who.Request, tasks, nil) == tasks {
			room = s.inTheEnd(ag)
		}
		spaces = append(spaces, cluster.HeldSpace{Agent: ag})
		held := &spaces[len(spaces)-1]
		s.fit.Copies(s.beside(ag, room), ag, s.who.Request, tasks, &held.Need)
		found.spaces = append(found.spaces, held)
	}
}
