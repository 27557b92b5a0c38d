package sharetree

import (
	"encoding/binary"
	"slices"
)

// A standing is what orders siblings of equal rank.
type standing struct {
	share  float64 // with its usage added, if the tree keeps history
	grants uint64
}

// An entry is a node as it was filed, so that finding a place visits other nodes only to
// break a tie. It has four words, which is the most that the compiler keeps in registers.
type entry[C any] struct {
	rank uint64
	standing
	node *Node[C]
}

func (e entry[C]) less(o entry[C]) bool {
	switch {
	case e.rank != o.rank:
		return e.rank > o.rank
	case e.share != o.share:
		return e.share < o.share
	case e.grants != o.grants:
		return e.grants < o.grants
	case e.node.initials != o.node.initials:
		return e.node.initials < o.node.initials
	}
	return e.node.name < o.node.name
}

// initialsOf returns the start of a name, as a number that sorts as the name does.
func initialsOf(name string) uint64 {
	var start [8]byte
	copy(start[:], name)
	return binary.BigEndian.Uint64(start[:])
}

// maxRun bounds how many entries one change shifts.
const maxRun = 64

// An order is a sorted set of siblings, cut into runs. The zero value is empty.
type order[C any] struct {
	// runs has no empty run. Those beyond its length keep their memory for the next.
	runs   []run[C]
	inline [1]run[C] // backs runs while siblings are few
}

func (o *order[C]) isEmpty() bool { return len(o.runs) == 0 }

func (o *order[C]) first() entry[C] { return o.runs[0].first() }

func (o *order[C]) last() entry[C] { return o.runs[len(o.runs)-1].last() }

// runOf returns the index of the run in which an entry belongs.
func (o *order[C]) runOf(e entry[C]) int {
	low, high := 0, len(o.runs)-1
	for low < high {
		if mid := (low + high) / 2; o.runs[mid].last().less(e) {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

// insert tries the end first, since fair sharing mostly puts there what it has just served.
func (o *order[C]) insert(e entry[C]) {
	if o.isEmpty() || o.last().less(e) {
		o.push(e)
		return
	}
	i := o.runOf(e)
	if o.runs[i].insert(e); o.runs[i].len() > maxRun {
		o.openRun(i + 1)
		o.runs[i].giveHalf(&o.runs[i+1])
	}
}

// push puts an entry last.
func (o *order[C]) push(e entry[C]) {
	if o.isEmpty() || o.runs[len(o.runs)-1].len() == maxRun {
		o.openRun(len(o.runs))
	}
	o.runs[len(o.runs)-1].push(e)
}

func (o *order[C]) remove(e entry[C]) {
	i, position := 0, 0
	if o.first().node != e.node {
		i = o.runOf(e)
		position = o.runs[i].search(e)
	}
	if o.runs[i].remove(position); o.runs[i].len() == 0 {
		o.closeRun(i)
	}
}

// openRun makes an empty run at an index.
func (o *order[C]) openRun(i int) {
	if o.runs == nil {
		o.runs = o.inline[:0]
	}
	end := len(o.runs)
	o.runs = slices.Grow(o.runs, 1)[:end+1]
	if end > 0 {
		o.inline[0] = run[C]{} // runs has moved out of it
	}
	spare := o.runs[end]
	copy(o.runs[i+1:], o.runs[i:])
	o.runs[i] = run[C]{slots: spare.slots[:0]}
}

// closeRun drops an empty run.
func (o *order[C]) closeRun(i int) {
	spare, end := o.runs[i], len(o.runs)-1
	copy(o.runs[i:], o.runs[i+1:])
	o.runs[end] = spare
	o.runs = o.runs[:end]
}

// sort puts the entries in order after a change in place, and drops those without a node.
// It returns the scratch space, which it may have enlarged.
func (o *order[C]) sort(scratch []entry[C]) []entry[C] {
	for i := range o.runs {
		for _, e := range o.runs[i].entries() {
			if e.node != nil {
				scratch = append(scratch, e)
			}
		}
		clear(o.runs[i].entries())
	}
	slices.SortFunc(scratch, func(a, b entry[C]) int {
		if a.less(b) {
			return -1
		}
		return 1
	})
	o.runs = o.runs[:0]
	for _, e := range scratch {
		o.push(e)
	}
	clear(scratch)
	return scratch[:0]
}

// ascend yields the nodes, first to last.
func (o *order[C]) ascend(yield func(*Node[C]) bool) {
	for i := range o.runs {
		entries := o.runs[i].entries()
		for j := range entries {
			if !yield(entries[j].node) {
				return
			}
		}
	}
}

// descend yields the nodes, last to first.
func (o *order[C]) descend(yield func(*Node[C]) bool) {
	for _, r := range slices.Backward(o.runs) {
		for _, e := range slices.Backward(r.entries()) {
			if !yield(e.node) {
				return
			}
		}
	}
}
