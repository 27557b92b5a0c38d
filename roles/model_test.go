package roles_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

var (
	paths  = []roles.Path{"a", "a/x", "a/x/deep", "a/y", "ab", "b"}
	agents = []resources.AgentID{"m", "n"}
)

// A cpu is one unit of the model, which finds every answer by counting them.
type cpu struct {
	agent         resources.AgentID
	owner, holder roles.Path
	used          bool
}

func (c cpu) times(n int) resources.Resources {
	if c.owner == "" {
		return r(fmt.Sprintf("cpus:%d", n))
	}
	return r(fmt.Sprintf("cpus(%s):%d", c.owner, n))
}

func cpus(n int) resources.Quantities { return q(fmt.Sprintf("cpus:%d", n)) }

type model struct {
	tree             *roles.Tree
	cpus             []cpu
	guarantee, limit map[roles.Path]int
	subscribers      map[roles.Path]int
}

func under(role, path roles.Path) bool { return path != "" && role.Contains(path) }

func (m *model) count(match func(cpu) bool) (n int) {
	for _, c := range m.cpus {
		if match(c) {
			n++
		}
	}
	return n
}

func (m *model) grow(t *rapid.T) {
	added := cpu{agent: rapid.SampledFrom(agents).Draw(t, "agent"), owner: rapid.SampledFrom([]roles.Path{"", "", "a", "a/x"}).Draw(t, "owner")}
	m.cpus = append(m.cpus, slices.Repeat([]cpu{added}, rapid.IntRange(1, 6).Draw(t, "cpus"))...)
	var total resources.Resources
	for _, c := range m.cpus {
		if c.agent == added.agent {
			total, _ = total.Add(c.times(1))
		}
	}
	require.NoError(t, m.tree.SetAgent(added.agent, total))
}

func (m *model) removeAgent(t *rapid.T) {
	id, before := rapid.SampledFrom(agents).Draw(t, "agent"), len(m.cpus)
	m.cpus = slices.DeleteFunc(m.cpus, func(c cpu) bool { return c.agent == id })
	require.Equal(t, len(m.cpus) < before, m.tree.RemoveAgent(id) == nil)
}

// move takes some cpus like a random one to a next state.
func (m *model) move(t *rapid.T) {
	if len(m.cpus) == 0 {
		t.Skip()
	}
	from, n := rapid.SampledFrom(m.cpus).Draw(t, "like"), rapid.IntRange(1, 3).Draw(t, "cpus")
	to, role, call := cpu{agent: from.agent, owner: from.owner}, from.holder, m.tree.Release
	switch {
	case from.holder == "":
		role = rapid.SampledFrom(paths).Draw(t, "role")
		to.holder, call = role, m.tree.Offer
	case from.used:
	case rapid.Bool().Draw(t, "declined"):
		call = m.tree.Rescind
	default:
		to.holder, to.used, call = role, true, m.tree.Use
	}
	switch err := call(role, from.agent, from.times(n)); {
	case !from.owner.Contains(role):
		require.ErrorIs(t, err, resources.ErrInvalid)
	case m.count(func(c cpu) bool { return c == from }) < n:
		require.ErrorIs(t, err, resources.ErrInsufficient)
	default:
		require.NoError(t, err)
		for range n {
			m.cpus[slices.Index(m.cpus, from)] = to
		}
	}
}

func (m *model) subscribe(t *rapid.T) {
	role := rapid.SampledFrom(paths).Draw(t, "role")
	if m.subscribers[role] > 0 && rapid.Bool().Draw(t, "leave") {
		m.subscribers[role]--
		require.NoError(t, m.tree.Unsubscribe(role))
	} else {
		m.subscribers[role]++
		require.NoError(t, m.tree.Subscribe(role))
	}
}

// configure gives top-level roles quota, whose room has Mesos's closed form.
func (m *model) configure(t *rapid.T) {
	m.guarantee, m.limit = map[roles.Path]int{}, map[roles.Path]int{}
	var configs []roles.Config
	for _, role := range []roles.Path{"a", "b"} {
		if rapid.Bool().Draw(t, "configured") {
			m.guarantee[role] = rapid.IntRange(0, 6).Draw(t, "guarantee")
			m.limit[role] = m.guarantee[role] + rapid.IntRange(0, 9).Draw(t, "burst")
			configs = append(configs, roles.Config{Path: role, Guarantee: cpus(m.guarantee[role]), Limit: limits(fmt.Sprintf("cpus:%d", m.limit[role]))})
		}
	}
	require.NoError(t, m.tree.Configure(configs...))
}

func (m *model) charged(role roles.Path, offersToo bool) int {
	return m.count(func(c cpu) bool {
		return under(role, c.owner) || c.owner == "" && under(role, c.holder) && (c.used || offersToo)
	})
}

func (m *model) room(top roles.Path) int {
	spare := m.count(func(c cpu) bool { return c.owner == "" && c.holder == "" })
	unmet := func(role roles.Path) int { return max(0, m.guarantee[role]-m.charged(role, true)) }
	room := min(spare, unmet(top)+max(0, spare-unmet("a")-unmet("b")))
	if limit, ok := m.limit[top]; ok {
		room = min(room, max(0, limit-m.charged(top, true)))
	}
	return room
}

func (m *model) paths() []roles.Path {
	inUse := map[roles.Path]bool{}
	for _, role := range paths {
		_, configured := m.limit[role]
		if configured || m.subscribers[role] > 0 || m.count(func(c cpu) bool { return c.owner == role || c.holder == role }) > 0 {
			for ; role != ""; role = role.Parent() {
				inUse[role] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(inUse))
}

func (m *model) check(t *rapid.T) {
	require.Equal(t, m.paths(), m.tree.Paths())
	for _, role := range append([]roles.Path{""}, paths...) {
		require.Equal(t, roles.Totals{
			Offered:           cpus(m.count(func(c cpu) bool { return under(role, c.holder) && !c.used })),
			Used:              cpus(m.count(func(c cpu) bool { return under(role, c.holder) && c.used })),
			Reserved:          cpus(m.count(func(c cpu) bool { return under(role, c.owner) })),
			Consumed:          cpus(m.charged(role, false)),
			OfferedOrConsumed: cpus(m.charged(role, true)),
		}, m.tree.Totals(role), role)
		byAgent := map[resources.AgentID]resources.Quantities{}
		for _, id := range agents {
			held := cpus(m.count(func(c cpu) bool { return c.agent == id && under(role, c.holder) }))
			require.Equal(t, held, m.tree.HeldOn(role, id), role)
			if !held.IsEmpty() {
				byAgent[id] = held
			}
		}
		require.Equal(t, byAgent, m.tree.HeldByAgent(role), role)
	}
	if m.subscribers["a"] > 0 {
		return // they compete with a's children, for which Mesos has no rule
	}
	for role, top := range map[roles.Path]roles.Path{"a/x/deep": "a", "ab": "ab", "b": "b"} {
		require.Equal(t, cpus(m.room(top)).String(), room(t, m.tree, role), role)
	}
}

func TestTreeMatchesModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{tree: new(roles.Tree), subscribers: map[roles.Path]int{}}
		t.Repeat(map[string]func(*rapid.T){
			"grow": m.grow, "remove agent": m.removeAgent, "subscribe": m.subscribe, "configure": m.configure, "": m.check,
			"move": func(t *rapid.T) {
				for range 4 {
					m.move(t)
				}
			},
		})
	})
}
