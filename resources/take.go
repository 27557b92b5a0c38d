package resources

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tender/tender/internal/spans"
)

const portsName = "ports"

// Take finds a shape in r, and returns the concrete items taken and the rest.
//
// An item of the shape that has a reservation, source or volume, or is
// revocable, matches only exactly that. Any other matches its name under any
// reservation, the most refined first and unreserved last, but never a volume
// or a revocable item. It draws on mount disks only if nothing else will do,
// and takes them whole, so taken can exceed the shape. A volume is taken with
// the shape's mode and container path. A shared one also stays in rest.
//
// If r is too small, nothing is taken, rest is r, and err is a [*Shortfall].
func (r Resources) Take(shape Resources) (taken, rest Resources, err error) {
	stock := r.lots(make([]lot, 0, smallBundle))
	var missing amounts
	for wants, lots := shape.items, stock; len(wants) > 0; {
		var named []Item
		named, wants = cutName(wants)
		var candidates []lot
		candidates, lots = cutLots(lots, named[0].name, named[0].Kind())
		if short := takeName(candidates, named); short > 0 {
			missing = append(missing, namedAmount{named[0].name, short})
		}
	}
	return r.settle(stock, missing)
}

// TakePorts takes the named ports from the ranges called "ports", and any n
// more: reserved ones first, as in [Resources.Take], and then the lowest. Its
// cost depends on the number of ranges, not on their width.
//
// If r is too small, nothing is taken, rest is r, and err is a [*Shortfall].
func (r Resources) TakePorts(n int, named ...uint64) (taken, rest Resources, err error) {
	switch {
	case n < 0:
		return Resources{}, r, invalid("cannot take %d ports", n)
	case Amount(n) > maxAmount/Unit-Amount(len(named)):
		return Resources{}, r, fmt.Errorf("%d ports: %w", n, errOverflow)
	}
	want := Item{name: portsName}
	if len(named) > 0 {
		ranges := make([]Range, len(named))
		for i, port := range named {
			ranges[i] = Range{port, port}
		}
		want = Ranges(portsName, ranges...)
	}
	stock := r.lots(make([]lot, 0, smallBundle))
	ports, _ := cutLots(stock, portsName, KindRanges)
	short := takeDivisible(ports, want) + takeAnyPorts(ports, Amount(n)*Unit, want.details().spans)
	var missing amounts
	if short > 0 {
		missing = amounts{{portsName, short}}
	}
	return r.settle(stock, missing)
}

// lot is an item that is being divided between the taker and the rest.
type lot struct {
	whole, taken, left Item
}

func (r Resources) lots(buffer []lot) []lot {
	for _, it := range r.items {
		buffer = append(buffer, lot{whole: it, left: it})
	}
	return buffer
}

// cutLots returns the lots of a name and kind, and those after them.
func cutLots(lots []lot, name string, kind Kind) (named, rest []lot) {
	for len(lots) > 0 && lots[0].whole.name < name {
		lots = lots[1:]
	}
	n := 0
	for n < len(lots) && lots[n].whole.name == name && lots[n].whole.Kind() == kind {
		n++
	}
	return lots[:n], lots[n:]
}

// take moves as much of want as is left, and returns the part moved.
func (l *lot) take(want Item) Item {
	if l.left.size == 0 {
		return Item{}
	}
	part := l.left.intersect(want)
	if part.size == 0 {
		return Item{}
	}
	if part.traits().volume != nil {
		part = want // mounted as the taker asks
	}
	l.move(part)
	return part
}

// move moves a part that is left.
func (l *lot) move(part Item) {
	if !part.Shared() {
		l.left = l.left.without(part)
	}
	if l.taken.size == 0 {
		l.taken = part
	} else {
		l.taken = l.whole.without(l.left)
	}
}

func (r Resources) settle(stock []lot, missing amounts) (taken, rest Resources, err error) {
	if len(missing) > 0 {
		return Resources{}, r, &Shortfall{Missing: Quantities{missing}}
	}
	got, left := make([]Item, 0, smallBundle), make([]Item, 0, smallBundle)
	for i := range stock {
		if stock[i].taken.size > 0 {
			got = append(got, stock[i].taken)
		}
		if stock[i].left.size > 0 {
			left = append(left, stock[i].left)
		}
	}
	return bundle(got), bundle(left), nil
}

// takeName serves the wants of one name, and returns how much is missing. Exact
// wants go first, so that the open one cannot use up what only they can match.
func takeName(lots []lot, wants []Item) (short Amount) {
	open := wants[0]
	if open.traits() != &noTraits {
		return takeExact(lots, wants)
	}
	short = takeExact(lots, wants[1:])
	if open.name == diskName && open.Kind() == KindScalar {
		open.size = takeMounts(lots, open.size)
	}
	return short + takeDivisible(lots, open)
}

func takeExact(lots []lot, wants []Item) (short Amount) {
	for _, want := range wants {
		for len(lots) > 0 && compare(lots[0].whole, want) < 0 {
			lots = lots[1:]
		}
		short += want.size
		if len(lots) > 0 && compare(lots[0].whole, want) == 0 {
			short -= lots[0].take(want).size
		}
	}
	return short
}

// open reports whether a want that names no traits may draw on the lot.
func (l *lot) open() bool {
	t := l.whole.traits()
	return l.left.size > 0 && t.volume == nil && !t.revocable
}

// depth grows as the lot's reservation is refined, and is 0 without one.
func (l *lot) depth() int {
	depth := 0
	for role := l.whole.Role(); role != ""; role = role.Parent() {
		depth++
	}
	return depth
}

// preferred lists the open, divisible lots by index, most refined first.
func preferred(lots []lot, buffer []int) []int {
	for i := range lots {
		if lots[i].open() && lots[i].whole.Divisible() {
			buffer = append(buffer, i)
		}
	}
	slices.SortFunc(buffer, func(a, b int) int {
		return cmp.Or(lots[b].depth()-lots[a].depth(), a-b)
	})
	return buffer
}

func takeDivisible(lots []lot, want Item) (short Amount) {
	for _, i := range preferred(lots, make([]int, 0, smallBundle)) {
		if want.size == 0 {
			break
		}
		if part := lots[i].take(want); part.size > 0 {
			want = want.without(part)
		}
	}
	return want.size
}

// takeMounts takes the fewest mount disks that make up for what the divisible
// disks lack, and returns how much is still needed from those.
func takeMounts(lots []lot, need Amount) Amount {
	var divisible Amount
	var mounts []int
	for i := range lots {
		switch l := &lots[i]; {
		case !l.open():
		case l.whole.Divisible():
			divisible += l.left.size
		default:
			mounts = append(mounts, i)
		}
	}
	slices.SortStableFunc(mounts, func(a, b int) int { return cmp.Compare(lots[b].left.size, lots[a].left.size) })
	for ; need > divisible && len(mounts) > 0; mounts = mounts[1:] {
		// Take the largest, unless several would finish the job: then
		// the most refined of those, and the smallest among equals.
		best := &lots[mounts[0]]
		for _, i := range mounts[1:] {
			if lots[i].left.size < need-divisible {
				break
			}
			if lots[i].depth() >= best.depth() {
				best = &lots[i]
			}
		}
		need -= best.take(best.whole).size
	}
	return max(need, 0)
}

// takeAnyPorts takes ports other than the chosen ones. A number that is listed
// under two reservations is still one port, and is taken once.
func takeAnyPorts(lots []lot, need Amount, chosen spans.Set) (short Amount) {
	for _, i := range preferred(lots, make([]int, 0, smallBundle)) {
		if need == 0 {
			break
		}
		l := &lots[i]
		free := l.left.detail.spans
		if len(chosen) > 0 {
			free = spans.AppendDifference(nil, free, chosen)
		}
		lowest := spans.AppendLowest(make(spans.Set, 0, spans.Few), free, uint64(need/Unit))
		if len(lowest) == 0 {
			continue
		}
		part := l.left.withSpans(lowest)
		l.move(part)
		if need -= part.size; need > 0 {
			chosen = spans.AppendUnion(nil, chosen, lowest)
		}
	}
	return need
}
