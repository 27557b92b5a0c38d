package sorter_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/resources"
	"github.com/tender/tender/sorter"
)

var (
	resourceNames = [...]string{"cpus", "mem", "gpus", "excluded"}
	rolePaths     = []resources.Role{"a", "a/x", "a/y", "a/x/deep", "a/+", "b", "b/x", "*"}
)

type amounts [len(resourceNames)]int

func (a amounts) quantities() resources.Quantities {
	return q(fmt.Sprintf("cpus:%d;mem:%d;gpus:%d;excluded:%d", a[0], a[1], a[2], a[3]))
}

func drawAmounts(t *rapid.T, most amounts) (a amounts) {
	for i := range a {
		a[i] = rapid.IntRange(0, most[i]).Draw(t, resourceNames[i])
	}
	return a
}

// A node of the model is a role, a "." or a client. It caches nothing.
type node struct {
	name              string
	role              resources.Role
	parent            *node
	children          map[string]*node
	grants            int
	client            sorter.Client
	held              amounts
	active, demanding bool
}

func (n *node) child(name string, role resources.Role) *node {
	if n.children[name] == nil {
		n.children[name] = &node{name: name, role: role, parent: n, children: map[string]*node{}}
	}
	return n.children[name]
}

type model struct {
	sorter       *sorter.Sorter
	hierarchical bool
	root         *node
	leaves       []*node
	weights      map[resources.Role]float64
	total        amounts
	saturated    []string
}

func newModel(t *rapid.T, policy sorter.Policy) *model {
	s, err := sorter.New(sorter.Config{Policy: policy, Exclude: []string{"excluded"}})
	require.NoError(t, err)
	m := &model{
		sorter: s, hierarchical: policy == sorter.HierarchicalDRF(),
		root: &node{children: map[string]*node{}}, weights: map[resources.Role]float64{},
	}
	m.setTotal(t)
	for range 8 {
		m.add(t)
	}
	return m
}

func (m *model) find(c sorter.Client) *node {
	if i := slices.IndexFunc(m.leaves, func(n *node) bool { return n.client == c }); i >= 0 {
		return m.leaves[i]
	}
	return nil
}

func (m *model) add(t *rapid.T) {
	c := sorter.Client{Role: rapid.SampledFrom(rolePaths).Draw(t, "role"), Name: rapid.SampledFrom([]string{"f", "g", "."}).Draw(t, "name")}
	if m.find(c) != nil {
		require.ErrorIs(t, m.sorter.Add(c), resources.ErrInvalid)
		return
	}
	require.NoError(t, m.sorter.Add(c))
	n, parts := m.root, strings.Split(string(c.Role), "/")
	for i, part := range parts {
		if dot := n.children["."]; dot != nil && len(n.children) == 1 {
			dot.grants = n.grants
		}
		n = n.child(part, resources.Role(strings.Join(parts[:i+1], "/")))
	}
	n = n.child(".", "").child(c.Name, "")
	n.client, n.active, n.demanding = c, true, true
	m.leaves = append(m.leaves, n)
}

func (m *model) setTotal(t *rapid.T) {
	m.total = drawAmounts(t, amounts{30, 30, 4, 4})
	require.NoError(t, m.sorter.SetTotal(m.total.quantities()))
}

// change makes one random call.
func (m *model) change(t *rapid.T) {
	switch kind := rapid.IntRange(0, 15).Draw(t, "change"); {
	case kind < 10 && len(m.leaves) > 0:
		m.changeClient(t, rapid.SampledFrom(m.leaves).Draw(t, "client"), kind)
	case kind == 10:
		m.setTotal(t)
	case kind == 11:
		m.saturated = rapid.SliceOfN(rapid.SampledFrom(resourceNames[:]), 0, 2).Draw(t, "saturated")
		require.NoError(t, m.sorter.SetSaturated(m.saturated...))
	case kind == 12:
		role := rapid.SampledFrom(rolePaths).Draw(t, "role")
		m.weights[role] = rapid.SampledFrom([]float64{0, 0.5, 2, 3}).Draw(t, "weight")
		require.NoError(t, m.sorter.SetWeight(role, m.weights[role]))
	default:
		m.add(t)
	}
}

func (m *model) changeClient(t *rapid.T, n *node, kind int) {
	switch kind {
	case 4, 5:
		released := drawAmounts(t, n.held)
		require.NoError(t, m.sorter.Release(n.client, released.quantities()))
		for i, x := range released {
			n.held[i] -= x
		}
	case 6:
		n.active = !n.active
		require.NoError(t, m.sorter.SetActive(n.client, n.active))
	case 7:
		n.demanding = !n.demanding
		require.NoError(t, m.sorter.SetDemand(n.client, n.demanding))
	case 8:
		require.NoError(t, m.sorter.Remove(n.client))
		m.leaves, n.active = slices.DeleteFunc(m.leaves, func(o *node) bool { return o == n }), false
		for ; n != m.root && len(n.children) == 0; n = n.parent {
			delete(n.parent.children, n.name)
		}
	default:
		m.grant(t, n)
	}
}

func (m *model) grant(t *rapid.T, n *node) {
	granted := drawAmounts(t, amounts{4, 4, 1, 2})
	require.NoError(t, m.sorter.Grant(n.client, granted.quantities()))
	for i, x := range granted {
		n.held[i] += x
	}
	for ; n != nil; n = n.parent {
		n.grants++
	}
}

func (n *node) blocked() bool {
	for _, child := range n.children {
		if !child.blocked() {
			return false
		}
	}
	return !n.active || !n.demanding
}

// use is what a node is taken to hold. Under hierarchical DRF, its unblocked
// children are scaled to the lowest share among them.
func (m *model) use(n *node) (use [len(resourceNames)]float64) {
	for i, x := range n.held {
		use[i] = float64(x)
	}
	lowest := math.Inf(1)
	for _, child := range n.children {
		if m.hierarchical && !child.blocked() {
			lowest = min(lowest, m.share(child))
		}
	}
	for _, child := range n.children {
		scale := 1.0
		if m.hierarchical && !child.blocked() && m.share(child) > 0 {
			scale = lowest / m.share(child)
		}
		for i, x := range m.use(child) {
			use[i] += scale * x
		}
	}
	return use
}

func (m *model) share(n *node) (share float64) {
	for i, x := range m.use(n) {
		name := resourceNames[i]
		if m.total[i] > 0 && name != "excluded" && (!m.hierarchical || !slices.Contains(m.saturated, name)) {
			share = max(share, x/float64(m.total[i]))
		}
	}
	return share / cmp.Or(m.weights[n.role], 1)
}

// order returns the active clients below a node.
func (m *model) order(n *node) (order []*node) {
	if n.active {
		return []*node{n}
	}
	for _, child := range slices.SortedFunc(maps.Values(n.children), func(a, b *node) int {
		return cmp.Or(cmp.Compare(m.share(a), m.share(b)), cmp.Compare(a.grants, b.grants), cmp.Compare(a.name, b.name))
	}) {
		order = append(order, m.order(child)...)
	}
	return order
}

// walk checks a walk whose body changes the sorter, and may walk it again.
func (m *model) walk(t *rapid.T, depth int) {
	want, clients := m.order(m.root), m.sorter.Ascending()
	if rapid.Bool().Draw(t, "reverse") {
		slices.Reverse(want)
		clients = m.sorter.Descending()
	}
	skipInactive := func() {
		for len(want) > 0 && !want[0].active {
			want = want[1:]
		}
	}
	for c := range clients {
		require.NotEmpty(t, want)
		require.Equal(t, want[0].client, c)
		switch body := rapid.IntRange(0, 9).Draw(t, "body"); {
		case body == 9:
			return
		case body == 8 && depth < 2:
			m.walk(t, depth+1)
		case body > 3:
			m.change(t)
		}
		want = want[1:]
		skipInactive()
	}
	require.Empty(t, want)
}

func TestDRFMatchesModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(t, sorter.DRF())
		t.Repeat(map[string]func(*rapid.T){"change": m.change, "walk": func(t *rapid.T) { m.walk(t, 0) }})
		for _, n := range m.leaves {
			held, ok := m.sorter.Held(n.client)
			require.True(t, ok)
			require.Equal(t, n.held.quantities().String(), held.String())
		}
	})
}

// parting returns the ancestors of two clients that are siblings.
func parting(a, b *node) (*node, *node) {
	for x := a; ; x = x.parent {
		for y := b; y != nil; y = y.parent {
			if x.parent == y.parent {
				return x, y
			}
		}
	}
}

// Scaling rounds, so shares that tie on paper may come in either order.
func TestHierarchicalDRFFollowsThePaperUnderTurnover(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(t, sorter.HierarchicalDRF())
		for _, n := range m.leaves {
			m.grant(t, n)
		}
		t.Repeat(map[string]func(*rapid.T){"change": m.change, "walk": func(t *rapid.T) {
			order := slices.Collect(m.sorter.Ascending())
			require.Len(t, order, len(m.order(m.root)))
			for i := 1; i < len(order); i++ {
				before, after := parting(m.find(order[i-1]), m.find(order[i]))
				require.LessOrEqual(t, m.share(before), m.share(after)+1e-9, "%v", order)
			}
		}})
	})
}
