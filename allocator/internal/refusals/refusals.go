// Package refusals remembers what clients have refused on agents, and until when.
package refusals

import (
	"iter"
	"slices"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/resources"
)

// Filter blocks offers on one agent, an A, that are contained in what was refused.
type Filter[A any] struct {
	Agent   *A
	Refused resources.Resources

	on    *Agent[A]
	by    *Client[A]
	link  list.Link[Filter[A]]
	timer timers.Timer[Filter[A]]
}

// Until returns when the filter ends.
func (f *Filter[A]) Until() timers.Time { return f.timer.At() }

// Agent holds the filters on an agent. It is a field of the agent.
type Agent[A any] struct {
	filters map[*Client[A]][]*Filter[A]
}

// Client holds the filters of a client. It is a field of the client.
type Client[A any] struct{ filters list.List[Filter[A]] }

// Len returns the number of the client's filters.
func (c *Client[A]) Len() int { return c.filters.Len() }

// All yields the client's filters, oldest first.
func (c *Client[A]) All() iter.Seq[*Filter[A]] { return c.filters.All() }

// IsEmpty reports whether there is no filter on the agent.
func (a *Agent[A]) IsEmpty() bool { return a.filters == nil }

// Blocks returns the longest-lasting filter by which a client refuses an offer, or nil.
func (a *Agent[A]) Blocks(by *Client[A], offer resources.Resources) *Filter[A] {
	if a.filters == nil {
		return nil
	}
	var longest *Filter[A]
	for _, f := range a.filters[by] {
		if f.Refused.Contains(offer) && (longest == nil || f.Until() > longest.Until()) {
			longest = f
		}
	}
	return longest
}

// Table holds all filters. The zero value is ready for use.
type Table[A any] struct {
	expiry timers.Queue[Filter[A]]
	added  uint64 // orders the filters that end at one time
}

// Add adds a filter, and drops those that it makes redundant.
func (t *Table[A]) Add(agent *A, on *Agent[A], by *Client[A], refused resources.Resources, until timers.Time) {
	for _, old := range slices.Clone(on.filters[by]) {
		if old.Until() <= until && refused.Contains(old.Refused) {
			t.remove(old)
		}
	}
	if on.filters == nil {
		on.filters = map[*Client[A]][]*Filter[A]{}
	}
	f := &Filter[A]{Agent: agent, Refused: refused, on: on, by: by}
	on.filters[by] = append(on.filters[by], f)
	by.filters.Push(&f.link, f)
	t.added++
	t.expiry.Set(&f.timer, f, until, t.added)
}

func (t *Table[A]) remove(f *Filter[A]) {
	t.expiry.Stop(&f.timer)
	f.by.filters.Remove(&f.link)
	rest := slices.DeleteFunc(f.on.filters[f.by], func(other *Filter[A]) bool { return other == f })
	if f.on.filters[f.by] = rest; len(rest) == 0 {
		delete(f.on.filters, f.by)
	}
	if len(f.on.filters) == 0 {
		f.on.filters = nil
	}
}

// Next returns when the next filter ends.
func (t *Table[A]) Next() timers.Time { return t.expiry.Next() }

// Expire removes the filters that have ended, and reports their agents.
func (t *Table[A]) Expire(now timers.Time, freed func(*A)) {
	for f := range t.expiry.Due(now) {
		t.remove(f)
		freed(f.Agent)
	}
}

// ClearClient removes a client's filters, and reports their agents.
func (t *Table[A]) ClearClient(c *Client[A], freed func(*A)) {
	for f := range c.filters.All() {
		t.remove(f)
		freed(f.Agent)
	}
}

// ClearAgent removes the filters on an agent.
func (t *Table[A]) ClearAgent(a *Agent[A]) {
	for _, filters := range a.filters {
		for _, f := range filters {
			t.expiry.Stop(&f.timer)
			f.by.filters.Remove(&f.link)
		}
	}
	a.filters = nil
}
