// Package census counts tasks by where they are, so that a constraint on
// neighbours is one look-up, however many tasks there are.
package census

import (
	"iter"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// Host is where a task is. It is a field of the agent.
type Host struct {
	ID         resources.AgentID
	Attributes placement.Attributes
}

// Domain returns the host's value of an attribute, or for "" its ID.
func (h *Host) Domain(attribute string) (string, bool) {
	if attribute == "" {
		return string(h.ID), true
	}
	return h.Attributes.Get(attribute)
}

// Count is the number of some tasks at each value of an attribute.
type Count struct {
	Attribute string
	// Filled and Emptied count the times that a domain got its first task, or lost its last.
	Filled, Emptied uint64
	// Removed counts the times that tasks left.
	Removed uint64
	at      map[string]int
}

// NewCount returns a count of nothing.
func NewCount(attribute string) *Count { return &Count{Attribute: attribute, at: map[string]int{}} }

// Add counts delta more tasks on a host, and reports whether that filled or
// emptied the host's domain.
func (c *Count) Add(h *Host, delta int) (flipped bool) {
	domain, ok := h.Domain(c.Attribute)
	if !ok {
		return false
	}
	before := c.at[domain]
	if delta < 0 {
		c.Removed++
	}
	if c.at[domain] += delta; before+delta == 0 {
		delete(c.at, domain)
		c.Emptied++
	} else if before == 0 {
		c.Filled++
	}
	return before == 0 || before+delta == 0
}

// IsEmpty reports whether no task is counted.
func (c *Count) IsEmpty() bool { return len(c.at) == 0 }

// Domains returns the number of domains that have a counted task.
func (c *Count) Domains() int { return len(c.at) }

// In returns the number of counted tasks in a domain.
func (c *Count) In(domain string) int { return c.at[domain] }

// Near reports whether a counted task is in the host's domain.
func (c *Count) Near(h *Host) bool {
	domain, ok := h.Domain(c.Attribute)
	return ok && c.at[domain] > 0
}

// Selection is a [Count] of the tasks whose labels match a constraint.
type Selection struct {
	Count
	tasks  placement.Constraint
	anchor label
	users  int
}

// A label stands for the tasks that have it. The zero label stands for all.
type label struct{ name, value string }

type selectionKey struct{ tasks, attribute string }

// resident is the tasks with one set of labels on one host.
type resident struct {
	host   *Host
	labels string
}

type household struct {
	labels placement.Attributes
	tasks  int
}

// Census holds the labelled tasks and the selections of them. Both are indexed
// by label, so that neither is ever matched against all of the other. The zero
// value is ready for use.
type Census struct {
	selections map[selectionKey]*Selection
	anchored   map[label]map[*Selection]struct{}
	residents  map[label]map[resident]*household
}

func labelsOf(labels placement.Attributes) iter.Seq[label] {
	return func(yield func(label) bool) {
		if !yield(label{}) {
			return
		}
		for name, value := range labels.All() {
			if !yield(label{name, value}) {
				return
			}
		}
	}
}

// anchorFor returns the rarest label that every matching task has, if any.
func (c *Census) anchorFor(tasks placement.Constraint) label {
	var anchor label
	if groups := tasks.Groups(); len(groups) == 1 {
		for _, term := range groups[0] {
			l := label{term.Name, term.Value}
			if term.Op == placement.Equals && (anchor == label{} || c.crowd(l) < c.crowd(anchor)) {
				anchor = l
			}
		}
	}
	return anchor
}

// Select returns the selection for a constraint, which is kept until [Census.Drop].
func (c *Census) Select(tasks placement.Constraint, attribute string) *Selection {
	key := selectionKey{tasks.String(), attribute}
	s := c.selections[key]
	if s == nil {
		s = &Selection{Count: *NewCount(attribute), tasks: tasks, anchor: c.anchorFor(tasks)}
		for r, h := range c.residents[s.anchor] {
			if tasks.Match(h.labels) {
				s.Add(r.host, h.tasks)
			}
		}
		put(&c.selections, key, s)
		file(&c.anchored, s.anchor, s, struct{}{})
	}
	s.users++
	return s
}

func (c *Census) crowd(l label) int { return len(c.residents[l]) + len(c.anchored[l]) }

// Drop undoes one [Census.Select].
func (c *Census) Drop(s *Selection) {
	if s.users--; s.users == 0 {
		delete(c.selections, selectionKey{s.tasks.String(), s.Attribute})
		unfile(c.anchored, s.anchor, s)
	}
}

// Add counts delta more tasks with some labels on a host, and reports whether
// that filled or emptied a domain of any selection. Tasks without labels are in none.
func (c *Census) Add(h *Host, labels placement.Attributes, delta int) (flipped bool) {
	if labels.IsEmpty() {
		return false
	}
	r := resident{h, labels.String()}
	home := c.residents[label{}][r]
	if home == nil {
		home = &household{labels: labels}
	}
	home.tasks += delta
	for l := range labelsOf(labels) {
		switch home.tasks {
		case 0:
			unfile(c.residents, l, r)
		case delta:
			file(&c.residents, l, r, home)
		}
		for s := range c.anchored[l] {
			if s.tasks.Match(labels) && s.Add(h, delta) {
				flipped = true
			}
		}
	}
	return flipped
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func file[K comparable, V any](index *map[label]map[K]V, l label, key K, value V) {
	inner := (*index)[l]
	put(&inner, key, value)
	put(index, l, inner)
}

func unfile[K comparable, V any](index map[label]map[K]V, l label, key K) {
	if delete(index[l], key); len(index[l]) == 0 {
		delete(index, l)
	}
}
