package whole

import "github.com/tender/tender/allocator/internal/cluster"

// EnoughDeclines is how often in a row an agent is turned down before the
// clients that have gone longest without an offer get first pick of it.
const EnoughDeclines = 2

// findStarved starts the search for starved clients from the head of the queue.
func (wk *Walker) findStarved() {
	wk.Memory.starved, wk.Memory.unseen = cluster.Wiped(wk.Memory.starved), wk.WholeQueue.First()
}

func (wk *Walker) isStarved(c *cluster.Client) bool {
	return c.LastOffer.Add(wk.Settings.Patience) <= wk.Now && c.LastOffer != wk.Now
}

// offerToStarved reports whether the walk should go on to everyone else.
func (wk *Walker) offerToStarved(v *visit) bool {
	w := &wk.Memory
	guests, more, kept, seen := v.guests, true, 0, 0
	try := func(c *cluster.Client) {
		if more && wk.isStarved(c) && !c.Paused {
			more = wk.offerTo(v, c)
		}
	}
	for ; more && (seen < len(w.starved) || wk.extendStarved()); seen++ {
		c := w.starved[seen]
		if !wk.isStarved(c) || c.Paused || c.Confined {
			continue
		}
		for ; len(guests) > 0 && (guests[0].Turn < c.Turn || !wk.isStarved(guests[0])); guests = guests[1:] {
			try(guests[0])
		}
		try(c)
		w.starved[kept] = c
		kept++
	}
	for _, c := range guests {
		try(c)
	}
	// Close the gap from the front, which costs no more than the loop did.
	copy(w.starved[seen-kept:], w.starved[:kept])
	w.starved = w.starved[seen-kept:]
	return more
}

// extendStarved lists the next client of the queue, if it is starved.
func (wk *Walker) extendStarved() bool {
	w := &wk.Memory
	if w.unseen == nil || !wk.isStarved(w.unseen) {
		return false
	}
	w.starved, w.unseen = append(w.starved, w.unseen), w.unseen.QueueLink.Next()
	return true
}

// Requeue sends a client to the back of those that want whole offers.
func (wk *Walker) Requeue(c *cluster.Client) {
	if wk.Memory.unseen == c {
		wk.Memory.unseen = c.QueueLink.Next()
	}
	wk.WholeQueue.Remove(&c.QueueLink)
	wk.WholeQueue.Push(&c.QueueLink, c)
	wk.Memory.Turns++
	c.LastOffer, c.Turn = wk.Now, wk.Memory.Turns
}
