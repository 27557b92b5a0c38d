package cluster

import (
	"slices"
	"strings"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/refusals"
)

// Rest says what must happen before an agent is worth offering whole again.
// Any change to the agent itself will do.
type Rest uint8

// The kinds of rest.
const (
	Spent    Rest = iota // it has nothing to offer
	Awake                // nothing: the next round tries it
	Unwanted             // some client must want more
	Rationed             // or quota, a cap or a hold must ease
)

// Resting sorts the agents by what must happen before they are offered whole again.
// It only saves work: with every agent awake, rounds would decide the same.
type Resting struct {
	awake    []*Agent
	sorted   int // the first so many of awake are in order
	removed  int // agents in awake that are gone
	sleeping [2]list.List[Agent]
	spare    []*Agent
}

// Wake has the next round try an agent.
func (w *Resting) Wake(ag *Agent) {
	ag.suitors = 0
	if ag.rest == Awake {
		return
	}
	w.rouse(ag)
	if n := len(w.awake); w.sorted == n && (n == 0 || w.awake[n-1].ID < ag.ID) {
		w.sorted++
	}
	ag.rest, w.awake = Awake, append(w.awake, ag)
}

// Unfilter follows the end of a client's filter on an agent. If no client wanted the
// agent, the next round asks only that one.
func (st *State) Unfilter(ag *Agent, by refusals.Clients) {
	suitors := ag.suitors
	unwanted := ag.rest == Unwanted || suitors != 0
	st.Reopen(ag)
	if unwanted {
		ag.suitors = suitors | by
	}
}

// MayBeWantedBy reports false only if a client is known to refuse a whole offer of the agent.
func (ag *Agent) MayBeWantedBy(c *Client) bool {
	return ag.suitors == 0 || ag.suitors.MayHave(c.Filters.Alone())
}

func (w *Resting) rouse(ag *Agent) {
	if ag.rest >= Unwanted {
		w.sleeping[ag.rest-Unwanted].Remove(&ag.restLink)
	}
}

// Sleep keeps an agent that has been tried out of rounds, until something happens.
func (w *Resting) Sleep(ag *Agent, until Rest) {
	ag.rest, ag.suitors = until, 0
	if until >= Unwanted {
		w.sleeping[until-Unwanted].Push(&ag.restLink, ag)
	}
}

// Forget takes out an agent that has been removed.
func (w *Resting) Forget(ag *Agent) {
	w.rouse(ag)
	ag.removed = true
	if ag.rest == Awake {
		w.removed++
	}
	if w.removed > len(w.awake)/2 {
		w.purge()
	}
}

func (w *Resting) purge() {
	if w.removed > 0 {
		w.sort()
		w.awake = slices.DeleteFunc(w.awake, func(ag *Agent) bool { return ag.removed })
		w.removed, w.sorted = 0, len(w.awake)
	}
}

// Gather wakes the agents that the news concerns, and hands over all that are
// awake, in the order of their IDs.
func (w *Resting) Gather(all, eased bool) []*Agent {
	for i := range w.sleeping {
		if all || eased && Rest(i)+Unwanted == Rationed {
			for ag := range w.sleeping[i].All() {
				w.Wake(ag)
			}
		}
	}
	if all {
		for _, ag := range w.awake {
			ag.suitors = 0
		}
	}
	w.purge()
	w.sort()
	agents := w.awake
	w.awake, w.spare, w.sorted = w.spare[:0], nil, 0
	return agents
}

// sort merges the agents that have woken into those that were awake already.
func (w *Resting) sort() {
	byID := func(x, y *Agent) int { return strings.Compare(string(x.ID), string(y.ID)) }
	old, woken := w.awake[:w.sorted], w.awake[w.sorted:]
	if slices.SortFunc(woken, byID); len(old) > 0 && len(woken) > 0 {
		end := len(w.awake)
		for _, ag := range slices.Backward(slices.Clone(woken)) {
			i, _ := slices.BinarySearchFunc(old, ag, byID)
			end -= len(old) - i + 1
			copy(w.awake[end+1:], old[i:])
			w.awake[end], old = ag, old[:i]
		}
	}
	w.sorted = len(w.awake)
}

// GiveBack returns what Gather handed over. So many agents were put to sleep, from
// the one at first on and then from the start. The others stay awake.
func (w *Resting) GiveBack(agents []*Agent, first, asleep int) {
	if asleep == len(agents) {
		clear(agents)
		w.spare = agents
		return
	}
	end := min(first+asleep, len(agents))
	agents = cutOut(agents, first, end)
	agents = cutOut(agents, 0, first+asleep-end)
	w.awake, w.sorted = append(agents, w.awake...), len(agents)
}

// cutOut is [slices.Delete], but moves whichever side of the gap is shorter.
func cutOut(agents []*Agent, from, to int) []*Agent {
	if from > len(agents)-to {
		return slices.Delete(agents, from, to)
	}
	gap := to - from
	if gap > 0 {
		copy(agents[gap:], agents[:from])
	}
	clear(agents[:gap])
	return agents[gap:]
}
