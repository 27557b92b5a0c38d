package allocator

// spurnedEnough is how often in a row an agent is turned down before the
// clients that have gone longest without an offer get first pick of it.
const spurnedEnough = 2

// findStarved starts the search for starved clients from the head of the queue.
func (w *wholeState) findStarved() { w.starved, w.unseen = wiped(w.starved), w.queue.First() }

func (a *Allocator) isStarved(c *client) bool {
	return c.lastOffer.Add(a.settings.patience) <= a.now && c.lastOffer != a.now
}

// offerToStarved reports whether the walk should go on to everyone else.
func (a *Allocator) offerToStarved(v *visit) bool {
	w := &a.whole
	guests, more, kept, seen := v.guests, true, 0, 0
	try := func(c *client) {
		if more && a.isStarved(c) && !c.paused {
			more = a.offerTo(v, c)
		}
	}
	for ; more && (seen < len(w.starved) || a.extendStarved()); seen++ {
		c := w.starved[seen]
		if !a.isStarved(c) || c.paused || c.narrow {
			continue
		}
		for ; len(guests) > 0 && (guests[0].turn < c.turn || !a.isStarved(guests[0])); guests = guests[1:] {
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
func (a *Allocator) extendStarved() bool {
	w := &a.whole
	if w.unseen == nil || !a.isStarved(w.unseen) {
		return false
	}
	w.starved, w.unseen = append(w.starved, w.unseen), w.unseen.queueLink.Next()
	return true
}
