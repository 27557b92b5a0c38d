package sharetree

import "math/bits"

// lottery is a node's state under the random policy. Its share is the time of
// the next tick of a Poisson clock whose rate is its weight. The earliest tick
// belongs to each sibling in proportion to its weight, and since such a clock
// has no memory, a grant need move only the winner's.
type lottery struct {
	id    uint64 // a hash of its path
	round uint64 // one more than the round that time belongs to
	time  float64
}

// SetRound picks a new random order.
func (t *Tree[C]) SetRound(round uint64) {
	t.round = round
	t.allDirty = t.allDirty || t.policy == Random
}

// drawn returns the node's next tick in this round.
func (t *Tree[C]) drawn(n *Node[C]) float64 {
	if l := &n.lottery; l.round != t.round+1 {
		l.round, l.time = t.round+1, t.interval(n, n.Grants)
	}
	return n.lottery.time / n.Weight
}

func (t *Tree[C]) redraw(n *Node[C]) {
	t.drawn(n)
	n.lottery.time += t.interval(n, n.Grants+1)
}

// interval returns an exponentially distributed number.
func (t *Tree[C]) interval(n *Node[C], grants uint64) float64 {
	return float64(negativeLog2(mix(mix(mix(t.seed^n.lottery.id)+t.round) + grants)))
}

// negativeLog2 returns -log2(x / 2^64) in units of 2^-32. It finds each bit by
// squaring, in integers, because math.Log differs from one machine to another.
func negativeLog2(x uint64) uint64 {
	zeros := bits.LeadingZeros64(x | 1)
	x = (x | 1) << zeros // from 1 up to 2, with 63 bits after the point
	var fraction uint64
	for range 32 {
		fraction <<= 1
		if x, _ = bits.Mul64(x, x); x>>63 == 1 {
			fraction |= 1
		} else {
			x <<= 1
		}
	}
	return uint64(zeros+1)<<32 - fraction
}

// mix is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func hashName(parent uint64, name string) uint64 {
	h := mix(parent)
	for i := range len(name) {
		h = mix(h ^ uint64(name[i]))
	}
	return h
}
