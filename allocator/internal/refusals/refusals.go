// Package refusals remembers what clients have refused on agents, and until when.
package refusals

import (
	"iter"
	"slices"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/spare"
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
	// An agent has a few filters, unless it has had more since it last had none.
	few  []entry[A]
	many map[*Client[A]][]entry[A]
}

const maxFew = 16

// An entry lets a search pass other clients' filters without reading them.
type entry[A any] struct {
	by     *Client[A]
	filter *Filter[A]
}

// near returns entries among which are all of a client's.
func (a *Agent[A]) near(by *Client[A]) []entry[A] {
	if a.many != nil {
		return a.many[by]
	}
	return a.few
}

func (a *Agent[A]) add(e entry[A]) {
	if len(a.few) == maxFew {
		a.many = map[*Client[A]][]entry[A]{}
		for _, old := range a.few {
			a.many[old.by] = append(a.many[old.by], old)
		}
		a.few = nil
	}
	if a.many != nil {
		a.many[e.by] = append(a.many[e.by], e)
	} else {
		a.few = append(a.few, e)
	}
}

func (a *Agent[A]) remove(f *Filter[A]) {
	rest := slices.DeleteFunc(a.near(f.by), func(e entry[A]) bool { return e.filter == f })
	switch {
	case a.many == nil:
		a.few = rest
	case len(rest) > 0:
		a.many[f.by] = rest
	case len(a.many) > 1:
		delete(a.many, f.by)
	default:
		a.many = nil
	}
}

// Client holds the filters of a client. It is a field of the client.
type Client[A any] struct {
	alone   Clients
	filters list.List[Filter[A]]
}

// Len returns the number of the client's filters.
func (c *Client[A]) Len() int { return c.filters.Len() }

// All yields the client's filters, oldest first.
func (c *Client[A]) All() iter.Seq[*Filter[A]] { return c.filters.All() }

// IsEmpty reports whether there is no filter on the agent.
func (a *Agent[A]) IsEmpty() bool { return len(a.few) == 0 && a.many == nil }

// Blocks returns the longest-lasting filter by which a client refuses an offer, or nil.
func (a *Agent[A]) Blocks(by *Client[A], offer resources.Resources) *Filter[A] {
	var longest *Filter[A]
	for _, e := range a.near(by) {
		if f := e.filter; e.by == by && f.Refused.Contains(offer) && (longest == nil || f.Until() > longest.Until()) {
			longest = f
		}
	}
	return longest
}

// Table holds all filters. The zero value is ready for use.
type Table[A any] struct {
	expiry  timers.Queue[Filter[A]]
	spare   spare.Pile[Filter[A]]
	clients uint64 // that have had a filter
	added   uint64 // orders the filters that end at one time
}

// Add adds a filter, and drops those that it makes redundant.
func (t *Table[A]) Add(agent *A, on *Agent[A], by *Client[A], refused resources.Resources, until timers.Time) {
	// Going backwards, a removal moves only entries that have been seen.
	for _, e := range slices.Backward(on.near(by)) {
		if old := e.filter; e.by == by && old.Until() <= until && refused.Contains(old.Refused) {
			t.remove(old)
		}
	}
	if by.alone == 0 {
		by.alone = 1 << (t.clients % 64)
		t.clients++
	}
	f := t.spare.Take()
	f.Agent, f.Refused, f.on, f.by = agent, refused, on, by
	on.add(entry[A]{by, f})
	by.filters.Push(&f.link, f)
	t.added++
	t.expiry.Set(&f.timer, f, until, t.added)
}

func (t *Table[A]) remove(f *Filter[A]) {
	t.unlink(f)
	f.on.remove(f)
}

func (t *Table[A]) unlink(f *Filter[A]) {
	t.expiry.Stop(&f.timer)
	f.by.filters.Remove(&f.link)
}

// Next returns when the next filter ends.
func (t *Table[A]) Next() timers.Time { return t.expiry.Next() }

// Expire removes the filters that have ended, and reports their agents and clients.
func (t *Table[A]) Expire(now timers.Time, lifted func(*A, Clients)) {
	for f := range t.expiry.Due(now) {
		t.remove(f)
		lifted(f.Agent, f.by.alone)
		t.spare.Put(f)
	}
}

// ClearClient removes a client's filters, and reports them as [Table.Expire] does.
func (t *Table[A]) ClearClient(c *Client[A], lifted func(*A, Clients)) {
	for f := range c.filters.All() {
		t.remove(f)
		lifted(f.Agent, c.alone)
	}
}

// ClearAgent removes the filters on an agent.
func (t *Table[A]) ClearAgent(a *Agent[A]) {
	for _, e := range a.few {
		t.unlink(e.filter)
	}
	for _, entries := range a.many {
		for _, e := range entries {
			t.unlink(e.filter)
		}
	}
	*a = Agent[A]{}
}
