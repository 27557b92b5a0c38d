package hold

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
)

// book gives a site the spaces for some openings.
func (s *siteSearch) book(found *site, picked []opening) {
	found.spaces = make([]*cluster.HeldSpace, 0, len(picked))
	for len(picked) > 0 {
		ag, tasks := picked[0].agent, 0
		for ; len(picked) > 0 && picked[0].agent == ag; picked = picked[1:] {
			tasks += picked[0].count
		}
		found.spaces = append(found.spaces, s.spaceFor(ag, tasks, found.until))
	}
}

// spaceFor returns a space with what some tasks need on an agent: the hold's own, if nothing has changed.
func (s *siteSearch) spaceFor(ag *cluster.Agent, tasks int, start timers.Time) *cluster.HeldSpace {
	booking := cluster.Booking{Tasks: tasks, Start: start}
	if m := s.memoOf(ag); m != nil {
		booking.Memo = m.serial
	}
	if booking.Memo != 0 && len(ag.Held) > 0 {
		if own := ag.Held[0]; own.Booking.Memo == booking.Memo && own.Booking.Tasks == tasks && own.Booking.Start == start {
			return own
		}
	}
	held := s.newSpace(ag)
	held.Booking = booking
	s.fit.Copies(s.beside(ag, s.roomFor(ag, tasks, start)), ag, s.who.Request, tasks, &held.Need)
	return held
}

// roomFor returns, possibly in scratch memory, the room on an agent that some tasks will start in.
func (s *siteSearch) roomFor(ag *cluster.Agent, tasks int, start timers.Time) *ledger.Space {
	switch r := s.who.Request; {
	case r.Shape.Plain && !ag.Total.Mixed && len(ag.Total.Devices) == 0:
		return &ag.Total.Space // any part of it is like any other
	case start != timers.Never:
		return s.dueBy(ag, &ag.Free, start)
	case s.wary && s.fit.Copies(s.beside(ag, s.inTheEnd(ag)), ag, r, tasks, nil) == tasks:
		return s.inTheEnd(ag)
	}
	return &ag.Total.Space
}

// keep works out what each space of a site keeps from others. It alters none that a hold has.
func (s *siteSearch) keep(found *site) {
	distant := found.until > s.Now.Add(horizon)
	for i, held := range found.spaces {
		if held.Hold != nil {
			if held.Booking.Until == found.until && held.Booking.Distant == distant {
				continue
			}
			held = s.copyOf(held)
			found.spaces[i] = held
		}
		held.Booking.Until, held.Booking.Distant = found.until, distant
		held.Kept.Set(&held.Need)
		// Work of unknown length may well end before a start that is so far off.
		hopeful := distant && s.PartlyKnown(held.Agent)
		if found.until != timers.Never && !hopeful {
			due := s.dueBy(held.Agent, &noRoom, found.until)
			held.Kept.Sub(s.beside(held.Agent, due))
		}
	}
}

// copyOf returns a detached space with the same need as another.
func (pr *Planner) copyOf(held *cluster.HeldSpace) *cluster.HeldSpace {
	twin := pr.newSpace(held.Agent)
	twin.Booking = held.Booking
	twin.Need.Set(&held.Need)
	return twin
}

// newSpace returns an empty space, in the memory of one that a hold has left if there is any.
func (pr *Planner) newSpace(ag *cluster.Agent) *cluster.HeldSpace {
	spare := &pr.scratch.spaces
	if len(*spare) == 0 {
		return &cluster.HeldSpace{Agent: ag}
	}
	held := (*spare)[len(*spare)-1]
	*spare = (*spare)[:len(*spare)-1]
	held.Reset(ag)
	return held
}

// recycle keeps the memory of those of some spaces that no hold has.
func (pr *Planner) recycle(spaces []*cluster.HeldSpace) {
	for _, held := range spaces {
		if held.Hold == nil {
			held.Agent = nil
			pr.scratch.spaces = append(pr.scratch.spaces, held)
		}
	}
}
