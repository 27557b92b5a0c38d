package allocator

import (
	"slices"
	"strings"

	"github.com/tender/tender/allocator/internal/list"
)

// rest says what must happen before an agent is worth offering whole again.
// Any change to the agent itself will do.
type rest uint8

const (
	spent    rest = iota // it has nothing to offer
	awake                // nothing: the next round tries it
	unwanted             // some client must want more
	rationed             // or quota, a cap or a hold must ease
)

// wholeState is what rounds remember about whole offers. But for the queue, it
// only saves work: with every agent awake they would decide the same.
type wholeState struct {
	// queue holds the clients that want whole offers, by when they last had one.
	queue list.List[client]
	turns uint64

	awake    []*agent
	sorted   int // the first so many of awake are in order
	removed  int // agents in awake that are gone
	sleeping [2]list.List[agent]
	wakeAll  bool

	ownMinimums int       // clients that do not use the allocator's minimums
	paused      []*client // they have left a lane for the rest of the round
	// starved lists, in the round, the starved clients of the queue before unseen.
	starved []*client
	unseen  *client
	narrow  map[label]map[*client]struct{}
	spare   []*agent
}

func (w *wholeState) requeue(c *client, now tick) {
	if w.unseen == c {
		w.unseen = c.queueLink.Next()
	}
	w.queue.Remove(&c.queueLink)
	w.queue.Push(&c.queueLink, c)
	w.turns++
	c.lastOffer, c.turn = now, w.turns
}

func (w *wholeState) wake(ag *agent) {
	if ag.rest == awake {
		return
	}
	w.rouse(ag)
	if n := len(w.awake); w.sorted == n && (n == 0 || w.awake[n-1].ID < ag.ID) {
		w.sorted++
	}
	ag.rest, w.awake = awake, append(w.awake, ag)
}

func (w *wholeState) rouse(ag *agent) {
	if ag.rest >= unwanted {
		w.sleeping[ag.rest-unwanted].Remove(&ag.restLink)
	}
}

func (w *wholeState) sleep(ag *agent, until rest) {
	ag.rest = until
	if until >= unwanted {
		w.sleeping[until-unwanted].Push(&ag.restLink, ag)
	}
}

func (w *wholeState) forget(ag *agent) {
	w.rouse(ag)
	ag.removed = true
	if ag.rest == awake {
		w.removed++
	}
	if w.removed > len(w.awake)/2 {
		w.purge()
	}
}

func (w *wholeState) purge() {
	if w.removed > 0 {
		w.sort()
		w.awake = slices.DeleteFunc(w.awake, func(ag *agent) bool { return ag.removed })
		w.removed, w.sorted = 0, len(w.awake)
	}
}

// gather wakes the agents that the news concerns, and hands over all that are
// awake, in the order of their IDs.
func (w *wholeState) gather(eased bool) []*agent {
	for i := range w.sleeping {
		if w.wakeAll || eased && rest(i)+unwanted == rationed {
			for ag := range w.sleeping[i].All() {
				w.wake(ag)
			}
		}
	}
	w.purge()
	w.sort()
	agents := w.awake
	w.awake, w.spare, w.wakeAll, w.sorted = w.spare[:0], nil, false, 0
	return agents
}

// sort merges the agents that have woken into those that were awake already.
func (w *wholeState) sort() {
	byID := func(x, y *agent) int { return strings.Compare(string(x.ID), string(y.ID)) }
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

// giveBack returns what gather handed over. The agents from done on stay awake.
func (w *wholeState) giveBack(agents []*agent, done int) {
	if done == len(agents) {
		clear(agents)
		w.spare = agents
		return
	}
	clear(agents[:done])
	w.awake, w.sorted = append(agents[done:], w.awake...), len(agents)-done
}
