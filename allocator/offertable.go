package allocator

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// offerTable holds the live offers in the order of their IDs. Since all leases
// are equally long, that is also the order in which they expire.
type offerTable struct {
	seq   uint64 // of the last offer or inverse offer
	slots []offerSlot
	head  int // no live offer is before it
	live  int

	// These describe the round in progress.
	inRound   bool
	roundSeq  uint64
	expires   tick
	expiry    time.Time
	retracted int

	spare []*offer
	fresh batch[offer]
}

// offerSlot keeps its seq after its offer has gone, for the binary search.
type offerSlot struct {
	seq   uint64
	offer *offer
}

const maxSpare = 1 << 16

func (t *offerTable) begin(expires tick, timeOf func(tick) time.Time) {
	t.inRound, t.roundSeq, t.expires, t.expiry = true, t.seq, expires, timeOf(expires)
}

func (t *offerTable) end() { t.inRound, t.retracted = false, 0 }

// isNew reports whether the round in progress made the offer.
func (t *offerTable) isNew(o *offer) bool { return t.inRound && o.id.seq > t.roundSeq }

// add returns a blank offer with the next ID and this round's lease.
func (t *offerTable) add(epoch uint64) *offer {
	var o *offer
	if last := len(t.spare) - 1; last >= 0 {
		o, t.spare = t.spare[last], t.spare[:last]
	} else {
		o = t.fresh.next()
	}
	t.seq++
	o.id, o.expires = serial{epoch, t.seq}, t.expires
	t.insert(o)
	return o
}

// insert adds an offer whose ID is above all in the table.
func (t *offerTable) insert(o *offer) {
	if len(t.slots) == cap(t.slots) && t.live < len(t.slots)/2 {
		t.slots, t.head = slices.DeleteFunc(t.slots, func(s offerSlot) bool { return s.offer == nil }), 0
		for i, s := range t.slots {
			s.offer.slot = i
		}
	}
	o.slot, t.slots = len(t.slots), append(roomForOne(t.slots), offerSlot{o.id.seq, o})
	t.live++
}

func (t *offerTable) remove(o *offer) {
	t.slots[o.slot].offer = nil
	t.live--
	if t.live == 0 {
		t.slots, t.head = t.slots[:0], 0
	}
	for t.live > 0 && t.slots[t.head].offer == nil {
		t.head++
	}
	*o = offer{}
	if len(t.spare) < maxSpare {
		t.spare = append(t.spare, o)
	}
}

func (t *offerTable) find(id serial) *offer {
	if t.live == 0 {
		return nil
	}
	// Recent offers are numbered without gaps, so counting back usually finds them.
	last := len(t.slots) - 1
	i := last - int(min(t.slots[last].seq-id.seq, uint64(last)))
	if t.slots[i].seq != id.seq {
		i, _ = slices.BinarySearchFunc(t.slots[:last], id.seq, func(s offerSlot, seq uint64) int { return cmp.Compare(s.seq, seq) })
	}
	if o := t.slots[i].offer; o != nil && o.id == id {
		return o
	}
	return nil
}

// oldest returns the first offer of a table that is not empty.
func (t *offerTable) oldest() *offer { return t.slots[t.head].offer }

func (t *offerTable) nextExpiry() tick {
	if t.live == 0 {
		return never
	}
	return t.oldest().expires
}

func (t *offerTable) newestFirst() iter.Seq[*offer] {
	return func(yield func(*offer) bool) {
		for _, s := range slices.Backward(t.slots[t.head:]) {
			if s.offer != nil && !yield(s.offer) {
				return
			}
		}
	}
}
