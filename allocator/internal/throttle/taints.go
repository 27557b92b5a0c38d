package throttle

import (
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
)

// The throttle is for outages, so a taint counts only while it has tasks to evict
// on some agent. It then counts on the idle agents too, since an outage takes them
// as well; but not on those where it had long been standing.

// standingAfter is how much older than any that has tasks to evict a taint must be
// to be no part of the same outage.
const standingAfter = time.Hour

// Taint is a NoExecute taint on one agent.
type Taint struct {
	Text  string
	Since timers.Time
	// Evicts says that a task there has yet to be given notice for it.
	Evicts bool
}

// Taints are those of one agent. The zero value has none.
type Taints[A any] struct {
	zone    *Zone[A]
	marks   []*mark[A]
	counted int // of the marks
}

type mark[A any] struct {
	Taint
	on      *Taints[A]
	counted bool
	link    list.Link[mark[A]]
	timer   timers.Timer[mark[A]]
}

// A spread is one taint, on all the agents that have it.
type spread[A any] struct {
	marks    list.List[mark[A]]
	evicting timers.Queue[mark[A]] // by Since
}

// SetTaints replaces the taints of an agent of the zone. An agent must give them
// all up before it leaves its zone.
func (t *Throttle[A]) SetTaints(z *Zone[A], on *Taints[A], taints []Taint) {
	old := on.marks
	if slices.EqualFunc(old, taints, func(m *mark[A], taint Taint) bool { return m.Taint == taint }) {
		return
	}
	// The new ones go in first, so that no outage ends only to begin again.
	on.zone, on.marks = z, nil
	for _, taint := range taints {
		m := &mark[A]{Taint: taint, on: on}
		on.marks = append(on.marks, m)
		t.add(m)
	}
	for _, m := range old {
		t.remove(m)
	}
}

func (t *Throttle[A]) add(m *mark[A]) {
	s := t.spreads[m.Text]
	if s == nil {
		s = new(spread[A])
		t.spreads[m.Text] = s
	}
	began := s.evicting.Next()
	s.marks.Push(&m.link, m)
	if m.Evicts {
		s.evicting.Set(&m.timer, m, m.Since, 0)
	}
	t.setCounted(m, s.counts(m))
	t.recountIfMoved(s, began)
}

func (t *Throttle[A]) remove(m *mark[A]) {
	s := t.spreads[m.Text]
	began := s.evicting.Next()
	s.marks.Remove(&m.link)
	s.evicting.Stop(&m.timer)
	t.setCounted(m, false)
	t.recountIfMoved(s, began)
	if s.marks.Len() == 0 {
		delete(t.spreads, m.Text)
	}
}

func (s *spread[A]) counts(m *mark[A]) bool {
	return s.evicting.Len() > 0 && m.Since.Add(standingAfter) > s.evicting.Next()
}

func (t *Throttle[A]) recountIfMoved(s *spread[A], began timers.Time) {
	if s.evicting.Next() == began {
		return
	}
	for m := range s.marks.All() {
		t.setCounted(m, s.counts(m))
	}
}

// setCounted keeps an agent counted as tainted while any of its marks is.
func (t *Throttle[A]) setCounted(m *mark[A], counted bool) {
	if m.counted == counted {
		return
	}
	delta := -1
	if counted {
		delta = 1
	}
	was := m.on.counted > 0
	m.counted = counted
	m.on.counted += delta
	if was != (m.on.counted > 0) {
		t.Count(m.on.zone, 0, delta)
	}
}
