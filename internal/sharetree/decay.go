package sharetree

import (
	"math/big"
	"math/bits"
	"time"
)

// usageOne is a share of 1 in fixed point. A share counts as at most maxUsageShare,
// which only an agent that is absurdly overcommitted could pass.
const (
	usageOne      = 1 << 40
	maxUsageShare = 1 << 10
)

// Usage is a share averaged over time. While the share stays the same,
//
//	usage(t) = Share + Gap × 2^-(t/halfLife - Era)
//
// so the record changes only when the share does, and not with the times at which it is read.
type Usage struct {
	Share, Gap int64
	// Era counts the whole half-lives that had passed when the share last changed.
	Era int64
}

// valid reports whether a record could have been made by a moment.
func (u Usage) valid(now moment) bool {
	const most = 4 * maxUsageShare * usageOne
	return u.Share >= 0 && u.Share <= most && u.Gap >= -most && u.Gap <= most && u.Era >= 0 && u.Era <= now.era
}

// A moment is a time, in the form in which it takes one multiplication to read a [Usage].
type moment struct {
	era int64
	// fade is 2^-f, for the part f of a half-life since the era began. Its unit is 2^-63.
	fade uint64
}

// momentAt returns the moment that is some time after the start.
func momentAt(elapsed, halfLife time.Duration) moment {
	m := moment{era: int64(elapsed / halfLife), fade: 1 << 63}
	part, _ := bits.Div64(uint64(elapsed%halfLife), 0, uint64(halfLife))
	for i, root := range &rootsOfAHalf {
		if part&(1<<(63-i)) != 0 {
			m.fade, _ = bits.Mul64(m.fade, root)
		}
	}
	return m
}

// rootsOfAHalf holds 2^-(1/2), 2^-(1/4) and so on, in units of 2^-64. They are found
// in integers because math.Exp2 differs from one machine to another.
var rootsOfAHalf = func() (roots [40]uint64) {
	x := new(big.Int).Lsh(big.NewInt(1), 63)
	for i := range roots {
		roots[i] = x.Sqrt(x.Lsh(x, 64)).Uint64()
	}
	return roots
}()

// at returns the usage at a moment that is no earlier than its last change.
func (u Usage) at(now moment) int64 {
	faded, _ := bits.Mul64(magnitude(u.Gap)<<1, now.fade)
	return max(0, u.Share+signed(faded>>uint64(now.era-u.Era), u.Gap))
}

// usageFrom returns a usage that has some value at a moment, and tends to a share from then on.
func usageFrom(now moment, value, share int64) Usage {
	size := magnitude(value - share)
	gap, _ := bits.Div64(size>>1, size<<63, now.fade)
	return Usage{Share: share, Gap: signed(gap, value-share), Era: now.era}
}

func magnitude(x int64) uint64 { return uint64(max(x, -x)) }

// signed gives a magnitude the sign of another number.
func signed(size uint64, like int64) int64 {
	if like < 0 {
		return -int64(size)
	}
	return int64(size)
}
