package sharetree

import "slices"

// A run is a few entries in order. It leaves a gap in front, so that taking the
// first entry, as fair sharing mostly does, shifts no other.
type run[C any] struct {
	slots []entry[C]
	gap   int
}

func (r *run[C]) entries() []entry[C] { return r.slots[r.gap:] }

func (r *run[C]) len() int { return len(r.slots) - r.gap }

func (r *run[C]) first() entry[C] { return r.slots[r.gap] }

func (r *run[C]) last() entry[C] { return r.slots[len(r.slots)-1] }

// search returns the number of entries that are less than e.
func (r *run[C]) search(e entry[C]) int {
	entries := r.entries()
	low, high := 0, len(entries)
	for low < high {
		if mid := (low + high) / 2; entries[mid].less(e) {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

func (r *run[C]) push(e entry[C]) {
	if len(r.slots) == cap(r.slots) && r.gap >= r.len() {
		r.slots, r.gap = slices.Delete(r.slots, 0, r.gap), 0
	}
	r.slots = append(r.slots, e)
}

func (r *run[C]) insert(e entry[C]) {
	position := r.search(e)
	if r.gap == 0 {
		r.slots = slices.Insert(r.slots, position, e)
		return
	}
	r.gap--
	entries := r.entries()
	copy(entries[:position], entries[1:])
	entries[position] = e
}

func (r *run[C]) remove(position int) {
	if entries := r.entries(); position > 0 {
		copy(entries[1:], entries[:position])
	}
	r.slots[r.gap].node = nil
	r.gap++
}

// giveHalf moves the later half of the entries to an empty run.
func (r *run[C]) giveHalf(to *run[C]) {
	middle := r.gap + r.len()/2
	to.slots = append(to.slots, r.slots[middle:]...)
	r.slots = slices.Delete(r.slots, middle, len(r.slots))
}
