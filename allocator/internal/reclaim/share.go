package reclaim

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/tender/tender/internal/vec"
)

// Side is a claimant or a victim: it holds Held plus Sign times Change afterwards.
type Side struct {
	Held, Change vec.V
	Sign         int64
	Weight       float64
}

// Rule is the fair-share reason in a cluster.
type Rule struct {
	// Total is what shares are fractions of.
	Total vec.V
	// DeadZone is the margin by which a victim must stay ahead, in thousandths.
	DeadZone int64
}

// Allows reports whether the claimant's weighted dominant share afterwards is
// at most the victim's, both overall and in the resources that its request uses.
func (r Rule) Allows(claimant, victim Side, uses vec.V) bool {
	own := r.dominant(claimant, uses)
	return own.amount > 0 && r.atMost(own, r.dominant(victim, uses)) && r.Behind(claimant, victim)
}

// Behind is the overall half of [Rule.Allows].
func (r Rule) Behind(claimant, victim Side) bool {
	return r.atMost(r.dominant(claimant, r.Total), r.dominant(victim, r.Total))
}

// share is amount / total / weight.
type share struct {
	amount, total uint64
	weight        float64
}

func (r Rule) dominant(s Side, among vec.V) share {
	best := share{0, 1, s.Weight}
	for i, total := range r.Total {
		amount := s.Held.At(i) + s.Sign*s.Change.At(i)
		if total <= 0 || amount <= 0 || among.At(i) <= 0 {
			continue
		}
		if productLess(best.amount, uint64(total), uint64(amount), best.total) {
			best.amount, best.total = uint64(amount), uint64(total)
		}
	}
	return best
}

// productLess reports whether a*b < c*d.
func productLess(a, b, c, d uint64) bool {
	hi1, lo1 := bits.Mul64(a, b)
	hi2, lo2 := bits.Mul64(c, d)
	return hi1 < hi2 || hi1 == hi2 && lo1 < lo2
}

func (r Rule) atMost(a, b share) bool {
	if a.weight == b.weight && r.DeadZone == 0 {
		return !productLess(b.amount, a.total, a.amount, b.total)
	}
	left := [...]uint64{a.amount, b.total, millionths(b.weight), uint64(1000 + r.DeadZone)}
	right := [...]uint64{b.amount, a.total, millionths(a.weight), 1000}
	// Floats settle all but near ties, whichever way they round.
	if x, y := estimate(left), estimate(right); x < nearly*y || y < nearly*x {
		return x < y
	}
	return product(left).Cmp(product(right)) <= 0
}

// nearly is further from 1 than a few roundings of a float can go.
const nearly = 1 - 1e-12

// Slack bounds from above what a victim's side could give, and still be taken from.
// It sets slack to an amount for each resource, of which at least one must not be
// passed, and reports whether there is any.
func (r Rule) Slack(claimant Standing, victim Side, uses vec.V, slack *vec.V) bool {
	*slack = (*slack)[:0]
	ahead, gives := false, false
	for i, total := range r.Total {
		held, most := float64(victim.Held.At(i)), int64(-1)
		scale := float64(float64(total) * victim.Weight)
		if total > 0 && held > 0 && held >= float64(claimant.overall*scale) {
			ahead = true
		}
		if kept := float64(claimant.inUses * scale); total > 0 && uses.At(i) > 0 && claimant.inUses > 0 && held > kept {
			most, gives = int64(held-kept)+1, true
		}
		*slack = append(*slack, most)
	}
	return ahead && gives
}

// Standing is a little less than a claimant's weighted dominant shares, with the dead zone added.
type Standing struct{ overall, inUses float64 }

// Standing returns the standing of a claimant whose request uses some resources.
func (r Rule) Standing(claimant Side, uses vec.V) Standing {
	const lenient = 1 - 1e-5 // weights count in millionths where it is exact
	value := func(s share) float64 {
		return float64(s.amount) / float64(s.total) / s.weight * float64(1000+r.DeadZone) / 1000 * lenient
	}
	return Standing{value(r.dominant(claimant, r.Total)), value(r.dominant(claimant, uses))}
}

// millionths makes weights such as 0.1 and 0.3 stand in the ratio that was meant.
func millionths(weight float64) uint64 { return uint64(math.Round(weight * 1e6)) }

func estimate(factors [4]uint64) float64 {
	return float64(factors[0]) * float64(factors[1]) * float64(factors[2]) * float64(factors[3])
}

func product(factors [4]uint64) *big.Int {
	p := big.NewInt(1)
	for _, f := range factors {
		p.Mul(p, new(big.Int).SetUint64(f))
	}
	return p
}
