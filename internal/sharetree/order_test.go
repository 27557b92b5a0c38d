package sharetree

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// A crowd is many siblings, and a naive model of their order.
type crowd struct {
	tree   *Tree[string]
	nodes  []*Node[string]
	ranks  map[*Node[string]]uint64 // of those in the lane
	random *rand.Rand
}

func newCrowd(size int, seed uint64) *crowd {
	c := &crowd{tree: newTree(DRF, 100, 100), ranks: map[*Node[string]]uint64{}, random: rand.New(rand.NewPCG(seed, 0))}
	for i := range size {
		name := fmt.Sprint([]string{"", "shorter", "longer than initials"}[i%3], i)
		n := join(c.tree, "r", name, 0, 0)
		c.nodes, c.ranks[n] = append(c.nodes, n), 0
	}
	return c
}

func (c *crowd) change() {
	n := c.nodes[c.random.IntN(len(c.nodes))]
	switch c.random.IntN(4) {
	case 0:
		delete(c.ranks, n)
		c.tree.Leave(n, 0)
	case 1:
		c.ranks[n] = c.random.Uint64N(2) << 60
		c.tree.Enter(n, 0, c.ranks[n])
	default:
		c.tree.Hold(n, vec.V{c.random.Int64N(3), c.random.Int64N(3)}, 1)
	}
}

func (c *crowd) serveFirst() {
	if n := c.tree.First(0); n != nil {
		c.tree.Hold(n, vec.V{1}, 1)
		c.tree.Grant(n)
	}
}

func (c *crowd) sorted() (names []string) {
	total := c.tree.Total()
	for _, n := range slices.SortedFunc(maps.Keys(c.ranks), func(a, b *Node[string]) int {
		return cmp.Or(
			cmp.Compare(c.ranks[b], c.ranks[a]), cmp.Compare(a.Held.Dominant(total), b.Held.Dominant(total)),
			cmp.Compare(a.Grants, b.Grants), cmp.Compare(a.Client, b.Client),
		)
	}) {
		names = append(names, n.Client)
	}
	return names
}

func TestManySiblingsStaySorted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := newCrowd(rapid.SampledFrom([]int{3, maxRun + 1, 5 * maxRun}).Draw(t, "size"), rapid.Uint64().Draw(t, "seed"))
		c.tree.ReadAhead(func([]string) int { return 0 })
		often := func(step func()) func(*rapid.T) {
			return func(t *rapid.T) {
				for range rapid.IntRange(1, 2*len(c.nodes)).Draw(t, "times") {
					step()
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"change":      often(c.change),
			"serve":       often(c.serveFirst),
			"interleave":  often(func() { c.change(); c.serveFirst() }),
			"reset total": func(t *rapid.T) { c.tree.SetTotal(rapid.SliceOfN(rapid.Int64Range(0, 9), 0, 2).Draw(t, "total")) },
			"change one, and the total": func(t *rapid.T) {
				c.change()
				c.tree.SetTotal(vec.V{100, rapid.Int64Range(99, 101).Draw(t, "total")})
			},
			"compare": func(t *rapid.T) {
				want := c.sorted()
				require.Equal(t, want, collect(c.tree.Ascend, 0))
				slices.Reverse(want)
				require.Equal(t, want, collect(c.tree.Descend, 0))
			},
		})
	})
}

func TestInitialsSortAsNamesDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.String().Draw(t, "a"), rapid.String().Draw(t, "b")
		assert.LessOrEqual(t, initialsOf(min(a, b)), initialsOf(max(a, b)))
	})
}

func TestClientsServedInTurnAreReadAhead(t *testing.T) {
	for _, roles := range []int{1, 4, 100, 2 * minClientsAhead} {
		tree, read := newTree(DRF, 1000), map[string]bool{}
		for i := range 2 * minClientsAhead {
			join(tree, resources.Role(fmt.Sprintf("r%03d", i%roles)), fmt.Sprint(i))
		}
		tree.ReadAhead(func(clients []string) int {
			clear(read)
			for _, client := range clients {
				read[client] = true
			}
			return 0
		})
		for range minClientsAhead {
			n := tree.First(0)
			require.True(t, read[n.Client], "client %s, among %d roles", n.Client, roles)
			tree.Hold(n, vec.V{1}, 1)
			tree.Grant(n)
		}
	}
}
