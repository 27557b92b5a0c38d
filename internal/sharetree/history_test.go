package sharetree

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

func TestUsageFadesAsAPowerOfTwo(t *testing.T) {
	for _, halfLife := range []time.Duration{1, 7 * time.Second, 168 * time.Hour, math.MaxInt64 / 100} {
		for _, halves := range []float64{0, 0.001, 0.5, 1, 2.75, 30, 90} {
			from, gone := halfLife/3, time.Duration(halves*float64(halfLife))
			left := math.Exp2(-float64(gone) / float64(halfLife))
			for _, ends := range [][2]int64{{1, 0}, {0, maxUsageShare}} {
				u := usageFrom(momentAt(from, halfLife), ends[0]*usageOne, ends[1]*usageOne)
				want := float64(ends[1]) + float64(ends[0]-ends[1])*left
				assert.InDelta(t, want, float64(u.at(momentAt(from+gone, halfLife)))/usageOne, 1e-8, "%v after %v", ends, gone)
			}
		}
	}
}

func historicalTree() *Tree[int] {
	tree := New[int](DRF, 0, func(resources.Role) float64 { return 1 })
	tree.KeepHistory(time.Hour)
	tree.SetTotal(vec.V{100_000})
	return tree
}

func TestUsageOfARoleThatHasLeftIsForgottenOnceItHasFaded(t *testing.T) {
	tree := historicalTree()
	n := tree.Add("a/b", "f", 0)
	tree.Hold(n, vec.V{100_000}, 1)
	tree.SetTime(time.Hour)
	tree.Hold(n, vec.V{100_000}, -1)
	tree.Remove(n)
	tree.SetTime(2 * time.Hour)
	assert.InDelta(t, 0.25, tree.UsageOfRole("a"), 1e-9)
	tree.SetTime(24 * time.Hour)
	assert.Empty(t, tree.Past().Retired)
}

// Every role waits, and each second the clock moves and ten tasks turn over.
func BenchmarkSecondOfHistoryIn500Roles(b *testing.B) {
	tree := historicalTree()
	var nodes []*Node[int]
	for i := range 500 {
		nodes = append(nodes, tree.Add(resources.Role(fmt.Sprintf("org%d/team%d", i%20, i)), "f", i))
		tree.Hold(nodes[i], vec.V{int64(100 + i%97)}, 1)
		tree.Enter(nodes[i], 0, 0)
	}
	for now, turn := time.Second, 0; b.Loop(); now += time.Second {
		tree.SetTime(now)
		for range 10 {
			turn++
			if leaver := nodes[turn*7%len(nodes)]; leaver.Held[0] > 0 {
				tree.Hold(leaver, vec.V{1}, -1)
				tree.Hold(tree.First(0), vec.V{1}, 1)
			}
		}
	}
}
