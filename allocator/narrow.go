package allocator

import (
	"cmp"
	"slices"
)

// A whole-offer client is narrow if its constraint confines it to a small part of
// the cluster. It then stays out of the lanes, which every agent would walk past
// it, and enters them as a guest while one of its own agents is being offered.
// This only saves work.

// narrowShare is the part of the cluster below which a client becomes narrow. At
// twice that it stops being so.
const narrowShare = 16

// narrowIfConfined is for a client that an agent has just failed the constraint of.
func (a *Allocator) narrowIfConfined(c *client) {
	if c.narrow || c.weighed == a.counters.Rounds {
		return
	}
	c.weighed, c.anchors = a.counters.Rounds, a.anchorsOf(c.constraint)
	if c.anchors == nil || a.anchoredTo(c.anchors)*narrowShare > len(a.agents) {
		return
	}
	w := &a.whole
	if w.narrow == nil {
		w.narrow = map[label]map[*client]struct{}{}
	}
	for _, l := range c.anchors {
		if w.narrow[l] == nil {
			w.narrow[l] = map[*client]struct{}{}
		}
		w.narrow[l][c] = struct{}{}
	}
	c.narrow = true
	a.leaveLanes(c)
}

func (w *wholeState) widen(c *client) {
	if !c.narrow {
		return
	}
	for _, l := range c.anchors {
		if delete(w.narrow[l], c); len(w.narrow[l]) == 0 {
			delete(w.narrow, l)
		}
	}
	c.narrow = false
}

// guestsOf returns the narrow clients that may match an agent, in the order of their turns.
func (a *Allocator) guestsOf(ag *agent) (guests []*client) {
	if len(a.whole.narrow) == 0 {
		return nil
	}
	for name, value := range ag.Attributes.All() {
		for c := range a.whole.narrow[label{name, value}] {
			guests = append(guests, c)
		}
	}
	slices.SortFunc(guests, func(x, y *client) int { return cmp.Compare(x.turn, y.turn) })
	return slices.Compact(guests)
}

func (a *Allocator) dismiss(guests []*client) {
	for _, c := range guests {
		if a.anchoredTo(c.anchors)*narrowShare <= 2*len(a.agents) {
			a.leaveLanes(c)
		} else {
			a.whole.widen(c)
			a.whole.findStarved() // it was passed over as narrow
		}
	}
}
