package roletree

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

var paths = []resources.Role{"a", "a/x", "a/x/p", "a/x/q", "a/y", "b", "b/x", "c"} // parents first

func cpus(n int64) resources.Quantities {
	return resources.MustParseQuantities("cpus:" + resources.Amount(n).String())
}

func atMost(n int64) resources.Limits {
	return resources.MustParseLimits("cpus:" + resources.Amount(n).String())
}

// configure makes cpus resource 0.
func configure(t require.TestingT, tree *Tree, configs ...Config) {
	_, _, err := Check(configs)
	require.NoError(t, err)
	var names vec.Names
	require.True(t, names.Admit([]string{"cpus"}, nil))
	tree.Configure(&names, configs)
}

// The model works out what is held back from the configuration and the charges alone.
type model struct {
	tree           *Tree
	lending        bool
	supply         int64
	configs        map[resources.Role]Config
	held, reserved map[resources.Role]int64
	sized, whole   map[resources.Role]int64
}

func subtree(of map[resources.Role]int64, role resources.Role) (sum int64) {
	for path, x := range of {
		if role.Contains(path) {
			sum += x
		}
	}
	return sum
}

func (m *model) consumed(role resources.Role) int64 {
	return subtree(m.held, role) + subtree(m.reserved, role)
}

// heldBack returns what is held back for a role's subtree, and within it.
func (m *model) heldBack(role resources.Role) (idle, inner int64) {
	c := m.configs[role]
	guarantee := int64(c.Guarantee.Get("cpus"))
	own := guarantee
	for _, child := range paths {
		if child.Parent() == role {
			idle, _ := m.heldBack(child)
			inner, own = inner+idle, own-int64(m.configs[child].Guarantee.Get("cpus"))
		}
	}
	lends := func(whole int64) bool { return m.lending && (whole == 0 || c.LendAlways) }
	if m.sized[role]+m.whole[role] > 0 && !lends(m.whole[role]) {
		inner += max(0, own-m.held[role]-m.reserved[role])
	}
	if lends(subtree(m.whole, role)) {
		guarantee = int64(c.Keep.Get("cpus"))
	}
	return max(inner, guarantee-m.consumed(role)), inner
}

// slacks returns what the cluster, and each limit above a role, has left once
// the held-back amounts are counted as taken.
func (m *model) slacks(role resources.Role) []int64 {
	_, required := m.heldBack("")
	slacks := []int64{m.supply - subtree(m.held, "") - required}
	for ; role != ""; role = role.Parent() {
		if limit, ok := m.configs[role].Limit.Get("cpus"); ok {
			_, inner := m.heldBack(role)
			slacks = append(slacks, int64(limit)-m.consumed(role)-inner)
		}
	}
	return slacks
}

// room takes one unit at a time, until that would pass a limit or use what is
// held back for another.
func (m *model) room(role resources.Role, most int64) (room int64) {
	defer func(held int64) { m.held[role] = held }(m.held[role])
	for ; room < most; room++ {
		before := m.slacks(role)
		m.held[role]++
		for i, slack := range m.slacks(role) {
			if slack < min(0, before[i]) {
				return room
			}
		}
		for above := role; above != ""; above = above.Parent() {
			if limit, ok := m.configs[above].Limit.Get("cpus"); ok && m.consumed(above) > int64(limit) {
				return room
			}
		}
	}
	return room
}

func (m *model) configure(t *rapid.T) {
	clear(m.configs)
	var configs []Config
	left := map[resources.Role]int64{"": 24}
	for _, role := range paths {
		if !rapid.Bool().Draw(t, "unconfigured") {
			g := rapid.Int64Range(0, left[role.Parent()]).Draw(t, "guarantee")
			left[role.Parent()], left[role] = left[role.Parent()]-g, g
			c := Config{Path: role, Guarantee: cpus(g), Keep: cpus(rapid.Int64Range(0, g).Draw(t, "keep")), LendAlways: rapid.Bool().Draw(t, "lends")}
			if rapid.Bool().Draw(t, "limited") {
				c.Limit = atMost(g + rapid.Int64Range(0, 8).Draw(t, "burst"))
			}
			m.configs[role], configs = c, append(configs, c)
		}
	}
	configure(t, m.tree, rapid.Permutation(configs).Draw(t, "order")...)
}

// change adds or removes one unit of something, which keeps its role in the tree.
func (m *model) change(t *rapid.T) {
	role, kind := rapid.SampledFrom(paths).Draw(t, "role"), rapid.IntRange(0, 4).Draw(t, "kind")
	counts, sign := []map[resources.Role]int64{m.held, m.held, m.reserved, m.sized, m.whole}[kind], int64(1)
	if counts[role] > 0 && rapid.Bool().Draw(t, "remove") {
		sign = -1
	}
	counts[role] += sign
	if kind == 2 {
		m.tree.Reserve(role, vec.V{1}, sign)
		return
	}
	n := m.tree.Acquire(role)
	if kind < 2 {
		m.tree.Hold(n.Own, vec.V{1}, sign)
	} else {
		m.tree.Subscribe(n.Own, int(sign), kind == 4)
	}
	if sign < 0 {
		m.tree.Release(n)
		m.tree.Release(n)
	}
}

func (m *model) check(t *rapid.T) {
	var inUse []resources.Role
	for _, role := range paths {
		configured := slices.ContainsFunc(paths, func(p resources.Role) bool { return role.Contains(p) && m.configs[p].Path != "" })
		if configured || m.consumed(role)+subtree(m.sized, role)+subtree(m.whole, role) > 0 {
			inUse = append(inUse, role)
		}
	}
	require.Equal(t, inUse, m.tree.Paths())
	require.Equal(t, m.supply-subtree(m.held, ""), m.tree.Spare(0))
	role := rapid.SampledFrom(paths).Draw(t, "asked")
	n := m.tree.Acquire(role)
	defer m.tree.Release(n)
	require.Equal(t, m.consumed(role), n.Consumed(0))
	spare := max(0, m.tree.Spare(0))
	room, _ := m.tree.Room(n.Own, 0, 0)
	require.Equal(t, m.room(role, spare), min(room, spare))
	if m.tree.Unbounded(n.Own) {
		require.EqualValues(t, Unlimited, room)
	}
}

func TestRoomMatchesModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{
			lending: rapid.Bool().Draw(t, "lending"), supply: rapid.Int64Range(10, 30).Draw(t, "supply"),
			configs: map[resources.Role]Config{},
			held:    map[resources.Role]int64{}, reserved: map[resources.Role]int64{},
			sized: map[resources.Role]int64{}, whole: map[resources.Role]int64{},
		}
		m.tree = New(m.lending)
		m.tree.Supply(vec.V{m.supply}, 1)
		m.configure(t)
		t.Repeat(map[string]func(*rapid.T){"configure": m.configure, "": m.check, "change": func(t *rapid.T) {
			for range 3 {
				m.change(t)
			}
		}})
	})
}

func nested(t *testing.T, lending bool) *Tree {
	tree := New(lending)
	tree.Supply(vec.V{20}, 1)
	configure(t, tree,
		Config{Path: "a", Guarantee: cpus(8), Limit: atMost(12)},
		Config{Path: "a/x", Guarantee: cpus(3)}, Config{Path: "a/y"}, Config{Path: "b", Guarantee: cpus(5)}, Config{Path: "c"},
	)
	return tree
}

func TestCoverageGoesLevelByLevel(t *testing.T) {
	tree := nested(t, true)
	a, x, y := tree.Find("a"), tree.Find("a/x"), tree.Find("a/y")
	cpu, none := vec.V{1}, Coverage(0)
	assert.Equal(t, none.With(a).With(x), x.Own.Coverage(cpu, vec.V{3}))
	assert.Equal(t, none.With(a), x.Own.Coverage(cpu, vec.V{4}))
	assert.Equal(t, none.With(a), y.Own.Coverage(cpu, cpu), "a sibling's guarantee governs cpus")
	assert.Equal(t, none, x.Own.Coverage(vec.V{0, 1}, vec.V{0, 1}), "it uses nothing that is governed")
	assert.Equal(t, none.With(a).With(x), x.Own.Coverage(vec.V{1, 9}, vec.V{1, 9}), "what is not governed does not matter")

	tree.Hold(y.Own, vec.V{8}, 1)
	assert.Equal(t, none.With(x), x.Own.Coverage(cpu, cpu))
	assert.Equal(t, none.With(x), x.Own.Unmet())
	assert.Greater(t, none.With(a), none.With(x))
	assert.True(t, none.With(x).At(x))
	assert.True(t, a.Shields(cpu, vec.V{8}))
	assert.False(t, a.Shields(cpu, vec.V{9}))
}

func TestOwnFrameworksHaveWhatChildrenLeave(t *testing.T) {
	tree := nested(t, true)
	own := tree.Find("a").Own
	tree.Subscribe(own, 1, false)
	assert.True(t, own.Coverage(vec.V{1}, vec.V{5}).At(own))
	assert.False(t, own.Coverage(vec.V{1}, vec.V{6}).At(own))
}

func TestPathsPart(t *testing.T) {
	tree := nested(t, false)
	a, x := tree.Find("a"), tree.Find("a/x")
	for other, want := range map[*Node][2]*Node{a.Own: {x, a.Own}, tree.Find("b").Own: {a, tree.Find("b")}} {
		mine, theirs := Part(x.Own, other)
		assert.True(t, want == [2]*Node{mine, theirs}, other.Path)
	}
	assert.True(t, x.Own.Within(a))
	assert.False(t, a.Within(x))
}

func TestBounds(t *testing.T) {
	for lending, ceiling := range map[bool]int64{false: 20 - 8 - 5, true: 20} {
		t.Run(fmt.Sprint("lending ", lending), func(t *testing.T) {
			tree := nested(t, lending)
			a, y, c := tree.Find("a"), tree.Find("a/y").Own, tree.Find("c").Own
			assert.Equal(t, ceiling, tree.Ceiling(c, 0))
			empty, _ := tree.Room(y, 0, 0)
			assert.Equal(t, empty, tree.Ceiling(y, 0), "a sibling's guarantee is held back in an empty cluster too")
			assert.True(t, y.Guaranteed() && tree.Owed(y, 0))
			assert.False(t, c.Guaranteed() || tree.Owed(c, 0))

			tree.Hold(y, vec.V{14}, 1)
			room, by := tree.Room(y, 0, 0)
			assert.Zero(t, room)
			assert.Same(t, a, by)
			assert.False(t, tree.Owed(y, 0))
			assert.Equal(t, vec.V{2}, a.Excess(a.limit))
		})
	}
}

func TestWhatIsSetAsideComesOutOfHeadroom(t *testing.T) {
	tree := nested(t, false)
	room, by := tree.Room(tree.Find("c").Own, 0, 3)
	assert.EqualValues(t, 20-8-5-3, room)
	assert.Same(t, tree.Root(), by)
}
