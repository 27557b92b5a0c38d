package whole

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
)

// A whole-offer client is confined if its constraint confines it to a small part of
// the cluster. It then stays out of the lanes, which every agent would walk past
// it, and enters them as a guest while one of its own agents is being offered.
// This only saves work.

// confinedShare is the part of the cluster below which a client becomes confined. At
// twice that it stops being so.
const confinedShare = 16

// confineIfNarrow is for a client that an agent has just failed the constraint of.
func (wk *Walker) confineIfNarrow(c *cluster.Client) {
	if c.Confined || c.Examined == wk.Round {
		return
	}
	c.Examined, c.Anchors = wk.Round, wk.AnchorsOf(c.Constraint)
	if c.Anchors == nil || wk.AnchoredTo(c.Anchors)*confinedShare > len(wk.Agents) {
		return
	}
	w := &wk.Memory
	if w.confined == nil {
		w.confined = map[cluster.Label]map[*cluster.Client]struct{}{}
	}
	for _, l := range c.Anchors {
		if w.confined[l] == nil {
			w.confined[l] = map[*cluster.Client]struct{}{}
		}
		w.confined[l][c] = struct{}{}
	}
	c.Confined = true
	wk.leaveLanes(c)
}

// unconfine undoes confineIfNarrow.
func (wk *Walker) unconfine(c *cluster.Client) {
	w := &wk.Memory
	if !c.Confined {
		return
	}
	for _, l := range c.Anchors {
		if delete(w.confined[l], c); len(w.confined[l]) == 0 {
			delete(w.confined, l)
		}
	}
	c.Confined = false
}

// guestsOf returns the confined clients that may match an agent, in the order of their turns.
func (wk *Walker) guestsOf(ag *cluster.Agent) (guests []*cluster.Client) {
	if len(wk.Memory.confined) == 0 {
		return nil
	}
	for name, value := range ag.Attributes.All() {
		for c := range wk.Memory.confined[cluster.Label{Name: name, Value: value}] {
			guests = append(guests, c)
		}
	}
	slices.SortFunc(guests, func(x, y *cluster.Client) int { return cmp.Compare(x.Turn, y.Turn) })
	return slices.Compact(guests)
}

func (wk *Walker) dismiss(guests []*cluster.Client) {
	for _, c := range guests {
		if wk.AnchoredTo(c.Anchors)*confinedShare <= 2*len(wk.Agents) {
			wk.leaveLanes(c)
		} else {
			wk.unconfine(c)
			wk.findStarved() // it was passed over as confined
		}
	}
}
