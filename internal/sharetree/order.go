package sharetree

import (
	"slices"

	"github.com/google/btree"
)

// key orders siblings; their names break the last tie.
type key struct {
	rank   uint64
	share  float64
	grants uint64
}

// slot is a node's place in an order, under the key that it was filed with.
type slot[C any] struct {
	key
	node  *Node[C]
	filed bool
}

func (s *slot[C]) less(o *slot[C]) bool {
	switch {
	case s.rank != o.rank:
		return s.rank > o.rank
	case s.share != o.share:
		return s.share < o.share
	case s.grants != o.grants:
		return s.grants < o.grants
	}
	return s.node.name < o.node.name
}

const (
	// maxList is the size past which shifting a sorted slice costs more than a B-tree.
	maxList = 1024
	// maxShifts is how many shifts of a longer slice cost as much as building its B-tree.
	maxShifts = 2048
)

// order is a sorted set of siblings: a slice, until a B-tree would have paid for itself.
type order[C any] struct {
	list   []*slot[C]
	tree   *btree.BTreeG[*slot[C]]
	shifts int32 // of a long list, since it was last sorted
	// loose says that many keys are changing. They are sorted afterwards, at once.
	loose, disturbed bool
}

func (o *order[C]) len() int {
	if o.tree != nil {
		return o.tree.Len()
	}
	return len(o.list)
}

func (o *order[C]) first() *slot[C] {
	if o.tree != nil {
		s, _ := o.tree.Min()
		return s
	}
	return o.list[0]
}

// file gives s a new key, and keeps it in the order or takes it out.
func (o *order[C]) file(s *slot[C], k key, in bool) {
	if o.loose {
		if in && !s.filed {
			o.list = append(o.list, s)
		}
		s.key, s.filed, o.disturbed = k, in, o.disturbed || in != s.filed
		return
	}
	if s.filed && in && (s.key == k || len(o.list) == 1) {
		s.key = k
		return
	}
	if s.filed {
		o.remove(s)
	}
	if s.key, s.filed = k, in; in {
		o.insert(s)
	}
}

// loosen lets each slot be filed once without being moved, until tighten.
func (o *order[C]) loosen() {
	if o.loose, o.disturbed = true, false; o.tree != nil {
		o.list = make([]*slot[C], 0, o.tree.Len())
		o.tree.Ascend(func(s *slot[C]) bool { o.list = append(o.list, s); return true })
	}
}

func (o *order[C]) tighten() {
	compare := func(a, b *slot[C]) int {
		if a.less(b) {
			return -1
		}
		return 1
	}
	if o.loose = false; o.disturbed || !slices.IsSortedFunc(o.list, compare) {
		o.list, o.tree = slices.DeleteFunc(o.list, func(s *slot[C]) bool { return !s.filed }), nil
		slices.SortFunc(o.list, compare)
		o.shifts = 0
	}
	if o.tree != nil {
		o.list = nil
	}
}

// shifted counts a change in the middle of the list, which may turn it into a tree.
func (o *order[C]) shifted() {
	if len(o.list) <= maxList {
		return
	}
	if o.shifts++; o.shifts < maxShifts {
		return
	}
	o.tree = btree.NewG(16, (*slot[C]).less)
	for _, s := range o.list {
		o.tree.ReplaceOrInsert(s)
	}
	o.list = nil
}

// DRF mostly takes from the front and puts back at the end, so those are tried first.
func (o *order[C]) remove(s *slot[C]) {
	switch {
	case o.tree != nil:
		o.tree.Delete(s)
	case o.list[0] == s && len(o.list) > 16:
		o.list[0], o.list = nil, o.list[1:]
	default:
		i := 0
		if o.list[0] != s {
			i = o.search(s)
		}
		o.list = slices.Delete(o.list, i, i+1)
		o.shifted()
	}
}

func (o *order[C]) insert(s *slot[C]) {
	switch {
	case o.tree != nil:
		o.tree.ReplaceOrInsert(s)
	case len(o.list) == 0 || o.list[len(o.list)-1].less(s):
		o.list = append(o.list, s)
	default:
		o.list = slices.Insert(o.list, o.search(s), s)
		o.shifted()
	}
}

// search returns the number of slots that are less than s.
func (o *order[C]) search(s *slot[C]) int {
	low, high := 0, len(o.list)
	for low < high {
		if mid := int(uint(low+high) / 2); o.list[mid].less(s) {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

func (o *order[C]) ascend(visit func(*slot[C]) bool) {
	if o.tree != nil {
		o.tree.Ascend(visit)
		return
	}
	for _, s := range o.list {
		if !visit(s) {
			return
		}
	}
}

func (o *order[C]) descend(visit func(*slot[C]) bool) {
	if o.tree != nil {
		o.tree.Descend(visit)
		return
	}
	for _, s := range slices.Backward(o.list) {
		if !visit(s) {
			return
		}
	}
}
