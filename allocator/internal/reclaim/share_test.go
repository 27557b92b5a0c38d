package reclaim

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/tender/tender/internal/vec"
)

// exactShare returns a side's weighted dominant share among some resources.
func exactShare(s Side, weight *big.Rat, total, among vec.V) *big.Rat {
	best := new(big.Rat)
	for i := range total {
		if total[i] > 0 && among[i] > 0 {
			if share := big.NewRat(s.Held[i]+s.Sign*s.Change[i], total[i]); share.Cmp(best) > 0 {
				best = share
			}
		}
	}
	return best.Quo(best, weight)
}

func TestRuleMatchesFractions(t *testing.T) {
	weights := rapid.SampledFrom([]*big.Rat{big.NewRat(1, 1), big.NewRat(1, 10), big.NewRat(3, 10), big.NewRat(2, 1), big.NewRat(1, 1e6), big.NewRat(1e9, 1)})
	rapid.Check(t, func(t *rapid.T) {
		// Small multiples of one unit give many ties, and a large unit puts near ties beyond floats.
		unit := rapid.SampledFrom([]int64{1, vec.MaxTotal / 16}).Draw(t, "unit")
		vector := func(label string) vec.V {
			v := make(vec.V, 3)
			for i := range v {
				v[i] = unit*rapid.Int64Range(0, 6).Draw(t, label) + rapid.Int64Range(0, 1).Draw(t, "odd")
			}
			return v
		}
		for range 10 {
			rule := Rule{vector("total"), rapid.SampledFrom([]int64{0, 1, 500}).Draw(t, "dead zone")}
			mine, theirs := weights.Draw(t, "mine"), weights.Draw(t, "theirs")
			claimant, victim := Side{Held: vector("held"), Change: vector("uses"), Sign: 1}, Side{Held: vector("held"), Change: vector("loses"), Sign: -1}
			claimant.Weight, _ = mine.Float64()
			victim.Weight, _ = theirs.Float64()
			behind := func(among vec.V) bool {
				share := exactShare(claimant, mine, rule.Total, among)
				return share.Mul(share, big.NewRat(1000+rule.DeadZone, 1000)).Cmp(exactShare(victim, theirs, rule.Total, among)) <= 0
			}
			uses := claimant.Change
			assert.Equal(t, behind(rule.Total), rule.Behind(claimant, victim))
			assert.Equal(t, uses.Overlaps(rule.Total) && behind(uses) && behind(rule.Total), rule.Allows(claimant, victim, uses))
		}
	})
}

func TestDecimalWeightsTieExactly(t *testing.T) {
	rule, cpu := Rule{Total: vec.V{100}}, vec.V{1}
	victim := Side{Held: vec.V{31}, Change: cpu, Sign: -1, Weight: 0.3}
	assert.True(t, rule.Allows(Side{Held: vec.V{9}, Change: cpu, Sign: 1, Weight: 0.1}, victim, cpu))
	assert.False(t, rule.Allows(Side{Held: vec.V{10}, Change: cpu, Sign: 1, Weight: 0.1}, victim, cpu))
}
