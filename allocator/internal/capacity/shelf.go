package capacity

import "slices"

// lanes is how many amounts a shelf keeps for each agent. Further resources
// share a lane, which then holds the largest of them.
const lanes = 4

// A profile bounds some amounts from above, lane by lane.
type profile [lanes]int64

func (p *profile) covers(need *profile) bool {
	return p[0] >= need[0] && p[1] >= need[1] && p[2] >= need[2] && p[3] >= need[3]
}

func (p *profile) raise(o *profile) {
	for lane := range p {
		p[lane] = max(p[lane], o[lane])
	}
}

// An item is an agent as it was filed.
type item[A any] struct {
	key
	free   profile
	sketch Sketch
	entry  *Entry[A]
}

// A peak is the most that any of some agents has free in each lane.
type peak struct {
	profile
	// loose says that an agent has left, so that it may be too high.
	loose bool
}

// A block is a run of items, which a search skips whole if its peak is too low.
type block[A any] struct {
	last  key
	peak  peak
	items []item[A]
}

const blockSize = 32

// A shelf is agents in order of key. The zero value is empty.
type shelf[A any] struct {
	blocks []block[A]
	peak   peak
}

// blockOf returns the first block that may hold a key or any after it.
func (s *shelf[A]) blockOf(k key) int {
	low, high := 0, len(s.blocks)
	for low < high {
		if mid := (low + high) / 2; s.blocks[mid].last.less(k) {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

// before returns the number of the block's items that come before a key.
func (b *block[A]) before(k key) int {
	low, high := 0, len(b.items)
	for low < high {
		if mid := (low + high) / 2; b.items[mid].less(k) {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

func (s *shelf[A]) insert(it item[A]) {
	if len(s.blocks) == 0 {
		s.blocks = append(s.blocks, block[A]{})
	}
	i := min(s.blockOf(it.key), len(s.blocks)-1)
	b := &s.blocks[i]
	b.items = slices.Insert(b.items, b.before(it.key), it)
	b.last = b.items[len(b.items)-1].key
	b.peak.raise(&it.free)
	s.peak.raise(&it.free)
	if len(b.items) == blockSize {
		s.split(i)
	}
}

func (s *shelf[A]) split(i int) {
	b := &s.blocks[i]
	b.peak.loose = true
	upper := *b
	upper.items = append(make([]item[A], 0, blockSize), b.items[blockSize/2:]...)
	b.items = slices.Delete(b.items, blockSize/2, blockSize)
	b.last = b.items[len(b.items)-1].key
	s.blocks = slices.Insert(s.blocks, i+1, upper)
}

func (s *shelf[A]) remove(k key) {
	i := s.blockOf(k)
	b := &s.blocks[i]
	at := b.before(k)
	b.items = slices.Delete(b.items, at, at+1)
	b.peak.loose, s.peak.loose = true, true
	if len(b.items) == 0 {
		s.blocks = slices.Delete(s.blocks, i, i+1)
		return
	}
	b.last = b.items[len(b.items)-1].key
}

// mayHave reports whether some item may cover a need. It tightens the peak only
// when that could change the answer.
func (b *block[A]) mayHave(need *profile) bool {
	if b.peak.loose && b.peak.covers(need) {
		b.tighten()
	}
	return b.peak.covers(need)
}

func (b *block[A]) tighten() {
	b.peak = peak{}
	for i := range b.items {
		b.peak.raise(&b.items[i].free)
	}
}

// scan visits in order the items from one key up to another that cover a need and
// a sketch, and returns the first that visit accepts, or nil.
func (s *shelf[A]) scan(from, to key, need *profile, sketch Sketch, visit func(*Entry[A]) bool) *item[A] {
	if !s.peak.covers(need) {
		return nil
	}
	met := false
	for i := s.blockOf(from); i < len(s.blocks); i++ {
		b := &s.blocks[i]
		if b.mayHave(need) {
			for at := range b.items {
				it := &b.items[at]
				if !it.free.covers(need) || it.less(from) {
					continue
				}
				met = true
				if !it.less(to) {
					return nil
				}
				if it.sketch.contains(sketch) && visit(it.entry) {
					return it
				}
			}
		}
		if !b.last.less(to) {
			return nil
		}
	}
	if !met && s.peak.loose {
		s.tighten() // so that the next search like this one ends at once
	}
	return nil
}

func (s *shelf[A]) tighten() {
	s.peak = peak{}
	for i := range s.blocks {
		b := &s.blocks[i]
		if b.peak.loose {
			b.tighten()
		}
		s.peak.raise(&b.peak.profile)
	}
}
