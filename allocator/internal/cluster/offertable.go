package cluster

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/spare"
	"github.com/tender/tender/allocator/internal/timers"
)

// OfferTable holds the live offers in the order of their IDs. Since all leases
// are equally long, that is also the order in which they expire.
type OfferTable struct {
	Seq   uint64 // of the last offer or inverse offer
	slots []OfferSlot
	head  int // no live offer is before it
	Live  int

	// These describe the round in progress.
	inRound   bool
	roundSeq  uint64
	expires   timers.Time
	Expiry    time.Time
	Retracted int

	spare spare.Pile[Offer]
	fresh Batch[Offer]
}

// OfferSlot keeps its seq after its offer has gone, for the binary search.
type OfferSlot struct {
	seq   uint64
	offer *Offer
}

// Begin starts a round, whose offers all expire at one time.
func (t *OfferTable) Begin(expires timers.Time, timeOf func(timers.Time) time.Time) {
	t.inRound, t.roundSeq, t.expires, t.Expiry = true, t.Seq, expires, timeOf(expires)
}

// End ends the round.
func (t *OfferTable) End() { t.inRound, t.Retracted = false, 0 }

// IsNew reports whether the round in progress made the offer.
func (t *OfferTable) IsNew(o *Offer) bool { return t.inRound && o.ID.Seq > t.roundSeq }

// Add returns a blank offer with the next ID and this round's lease.
func (t *OfferTable) Add(epoch uint64) *Offer {
	var o *Offer
	if t.spare.IsEmpty() {
		o = t.fresh.Next()
	} else {
		o = t.spare.Take()
	}
	t.Seq++
	o.ID, o.Expires = Serial{epoch, t.Seq}, t.expires
	t.Insert(o)
	return o
}

// Insert adds an offer whose ID is above all in the table.
func (t *OfferTable) Insert(o *Offer) {
	if len(t.slots) == cap(t.slots) && t.Live < len(t.slots)/2 {
		t.slots, t.head = slices.DeleteFunc(t.slots, func(s OfferSlot) bool { return s.offer == nil }), 0
		for i, s := range t.slots {
			s.offer.slot = int32(i)
		}
	}
	o.slot, t.slots = int32(len(t.slots)), append(RoomForOne(t.slots), OfferSlot{o.ID.Seq, o})
	t.Live++
}

func (t *OfferTable) remove(o *Offer) {
	t.slots[o.slot].offer = nil
	t.Live--
	if t.Live == 0 {
		t.slots, t.head = t.slots[:0], 0
	}
	for t.Live > 0 && t.slots[t.head].offer == nil {
		t.head++
	}
	t.spare.Put(o)
}

// Find returns a live offer, or nil.
func (t *OfferTable) Find(id Serial) *Offer {
	if t.Live == 0 {
		return nil
	}
	// Recent offers are numbered without gaps, so counting back usually finds them.
	last := len(t.slots) - 1
	i := last - int(min(t.slots[last].seq-id.Seq, uint64(last)))
	if t.slots[i].seq != id.Seq {
		i, _ = slices.BinarySearchFunc(t.slots[:last], id.Seq, func(s OfferSlot, seq uint64) int { return cmp.Compare(s.seq, seq) })
	}
	if o := t.slots[i].offer; o != nil && o.ID == id {
		return o
	}
	return nil
}

// Oldest returns the first offer of a table that is not empty.
func (t *OfferTable) Oldest() *Offer { return t.slots[t.head].offer }

// NextExpiry returns when the next lease ends.
func (t *OfferTable) NextExpiry() timers.Time {
	if t.Live == 0 {
		return timers.Never
	}
	return t.Oldest().Expires
}

// NewestFirst yields the live offers.
func (t *OfferTable) NewestFirst() iter.Seq[*Offer] {
	return func(yield func(*Offer) bool) {
		for _, s := range slices.Backward(t.slots[t.head:]) {
			if s.offer != nil && !yield(s.offer) {
				return
			}
		}
	}
}
