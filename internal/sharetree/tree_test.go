package sharetree

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// The orders that the policies give are checked against a model in package sorter.

func newTree(policy Policy, total ...int64) *Tree[string] {
	t := New[string](policy, 1, func(role resources.Role) float64 { return float64(len(role)) })
	t.SetTotal(total)
	return t
}

func join(t *Tree[string], role resources.Role, name string, held ...int64) *Node[string] {
	n := t.Add(role, name, name)
	t.Enter(n, 0, 0)
	t.Hold(n, held, 1)
	return n
}

func collect(walk func(Lane, func(string) bool), lane Lane) (clients []string) {
	walk(lane, func(c string) bool { clients = append(clients, c); return true })
	return clients
}

type client struct {
	role      resources.Role
	name      string
	held      vec.V
	lanes     map[Lane]uint64
	demanding bool
	node      *Node[string]
}

func (c *client) change(t *rapid.T, tree *Tree[string]) {
	if c.node == nil {
		c.node, c.lanes = tree.Add(c.role, c.name, c.name), map[Lane]uint64{}
	}
	tree.Hold(c.node, c.held, -1)
	c.held = rapid.SliceOfN(rapid.Int64Range(0, 5), 2, 2).Draw(t, "held")
	tree.Hold(c.node, c.held, 1)
	switch lane := Lane(rapid.IntRange(0, 1).Draw(t, "lane")); rapid.IntRange(0, 6).Draw(t, "change") {
	case 3:
		delete(c.lanes, lane)
		tree.Leave(c.node, lane)
	case 4:
		c.demanding = !c.demanding
		tree.SetDemand(c.node, c.demanding)
	case 5:
		tree.Hold(c.node, c.held, -1)
		tree.Remove(c.node)
		*c = client{role: c.role, name: c.name}
	default:
		c.lanes[lane] = rapid.Uint64Range(0, 3).Draw(t, "rank") << 61
		tree.Enter(c.node, lane, c.lanes[lane])
	}
}

// A restored allocator builds its tree afresh, and must decide as the original.
func TestHistoryDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := rapid.SampledFrom([]Policy{DRF, HierarchicalDRF, Random}).Draw(t, "policy")
		tree := newTree(policy, 21, 33)
		var clients []*client
		for i, role := range []resources.Role{"a", "a", "a/x", "a/x", "a/y/z", "bb", "bb", "bb/x"} {
			clients = append(clients, &client{role: role, name: fmt.Sprint(i)})
		}
		t.Repeat(map[string]func(*rapid.T){
			"change": func(t *rapid.T) {
				for range 3 {
					rapid.SampledFrom(clients).Draw(t, "client").change(t, tree)
				}
			},
			"leave and come back": func(t *rapid.T) {
				c := rapid.SampledFrom(clients).Draw(t, "client")
				for lane, rank := range c.lanes {
					tree.Leave(c.node, lane)
					tree.SetDemand(c.node, !c.demanding)
					tree.Enter(c.node, lane, rank)
					tree.SetDemand(c.node, c.demanding)
				}
			},
			"flip demand": func(t *rapid.T) {
				if c := rapid.SampledFrom(clients).Draw(t, "client"); c.node != nil {
					c.demanding = !c.demanding
					tree.SetDemand(c.node, c.demanding)
				}
			},
			"reset total": func(t *rapid.T) { tree.SetTotal(vec.V{21, rapid.Int64Range(20, 22).Draw(t, "total")}) },
			"saturate":    func(t *rapid.T) { tree.SetSaturated(Set{rapid.Uint64Range(0, 3).Draw(t, "saturated")}) },
			"compare":     func(t *rapid.T) { requireSameOrders(t, rebuilt(tree, clients), tree) },
		})
	})
}

func rebuilt(original *Tree[string], clients []*client) *Tree[string] {
	tree := newTree(original.policy, original.total...)
	tree.SetSaturated(original.saturated)
	for _, c := range slices.Backward(clients) {
		if c.node != nil {
			n := tree.Add(c.role, c.name, c.name)
			tree.Hold(n, c.held, 1)
			tree.SetDemand(n, c.demanding)
			for lane, rank := range c.lanes {
				tree.Enter(n, lane, rank)
			}
		}
	}
	return tree
}

func requireSameOrders(t require.TestingT, want, got *Tree[string]) {
	for lane := range Lane(Lanes) {
		order := collect(want.Ascend, lane)
		require.Equal(t, order, collect(got.Ascend, lane))
		require.Equal(t, len(order) == 0, got.IsEmpty(lane))
		if len(order) > 0 {
			require.Equal(t, order[0], got.First(lane).Client)
		}
		slices.Reverse(order)
		require.Equal(t, order, collect(got.Descend, lane))
	}
	requireSameShares(t, want.root, got.root)
}

func requireSameShares(t require.TestingT, want, got *Node[string]) {
	require.Len(t, got.children, len(want.children))
	if want.HasSiblings() {
		require.Equal(t, want.standing.share, got.standing.share, "share of %q", want.name)
	}
	for name, child := range want.children {
		requireSameShares(t, child, got.children[name])
	}
}

func TestRankBeatsShareOnlyFromItsLevelDown(t *testing.T) {
	tree := newTree(DRF, 10)
	rich := join(tree, "a/x", "rich", 5)
	join(tree, "a/y", "sibling", 1)
	poor := join(tree, "b", "poor")
	tree.Enter(rich, 0, 1<<(63-2))
	assert.Equal(t, []string{"poor", "rich", "sibling"}, collect(tree.Ascend, 0))
	tree.Enter(rich, 0, 1<<(63-1))
	assert.Equal(t, []string{"rich", "sibling", "poor"}, collect(tree.Ascend, 0))
	assert.True(t, Before(poor, rich))
	assert.False(t, Before(rich, poor))
	assert.ElementsMatch(t, []string{"rich", "sibling"}, tree.Find("a").Clients())
}

func TestAroundVisitsTheSiblingsOfEachAncestor(t *testing.T) {
	tree := newTree(DRF, 100)
	me := join(tree, "a/x", "me", 1)
	for role, held := range map[resources.Role]int64{"a/y": 3, "a/z": 0, "b": 20, "c": 10, "d": 2} {
		join(tree, role, string(role), held)
	}
	var visited []string
	tree.Around(me, 0, func(_, other *Node[string]) {
		other.Descend(0, func(client string) bool { visited = append(visited, client); return true })
	})
	assert.Equal(t, []string{"b", "c", "a/y", "me", "a/z", "d"}, visited)
}

func TestGrantsWithinOneRandomRoundFollowWeights(t *testing.T) {
	tree := newTree(Random)
	light := join(tree, "a", "light")
	join(tree, "bbb", "heavy")
	const grants = 20000
	for range grants {
		tree.Grant(tree.First(0))
	}
	assert.InDelta(t, 0.25, float64(light.Grants)/grants, 0.012)
}

func TestNegativeLog2(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := rapid.Uint64().Draw(t, "x")
		assert.InDelta(t, 64-math.Log2(float64(x|1)), float64(negativeLog2(x))/(1<<32), 1e-8)
	})
}

func TestRemovedClientsDoNotPileUp(t *testing.T) {
	tree := newTree(HierarchicalDRF, 1)
	join(tree, "r", "stays")
	for range 5000 {
		tree.Remove(join(tree, "r/x", "passes"))
	}
	assert.Less(t, len(tree.dirty), 1100)
	assert.Nil(t, tree.Find("r/x"))
}

func TestAscendWherePassesOverSubtrees(t *testing.T) {
	tree := newTree(DRF, 100)
	for i, role := range []resources.Role{"a", "a/x", "a/y", "b", "b/x", "c"} {
		tree.Enter(join(tree, role, string(role), int64(i)), 0, 0)
	}
	want := slices.DeleteFunc(collect(tree.Ascend, 0), func(c string) bool { return c == "a/x" || c[0] == 'b' })
	got := collect(func(lane Lane, visit func(string) bool) {
		tree.AscendWhere(lane, func(role resources.Role) bool { return role != "a/x" && role != "b" }, visit)
	}, 0)
	require.Len(t, got, 3)
	require.Equal(t, want, got)
}
