package ledger

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

var parse = resources.MustParse

const (
	shared = "disk(a)<volume=v shared>:5"
	mount  = "disk<mount=/m>:4"
)

var (
	revocable = build([]resources.Item{resources.Scalar("cpus", resources.Unit).AsRevocable()})
	roles     = []resources.Role{"a", "a/x", "b"}
	pieces    = []resources.Resources{
		parse("cpus:1"), parse("cpus:2;mem:1"), parse("cpus(a):1"), parse("cpus:1;ports:[1-2]"), parse("ports(b):[7-7]"), parse(mount), revocable,
	}
	totals = []resources.Resources{
		parse("cpus:2;mem:1"), parse("cpus:6;mem:3;cpus(a):2;ports:[1-4];ports(b):[7-7]"), Union(parse("cpus:3;"+mount+";"+shared), revocable),
	}
)

// In these tests cpus, disk and mem have the indexes 0, 1 and 2.
func newLedger(t require.TestingT, o Options) *Ledger[string] {
	l := New[string](o)
	require.True(t, l.Names.Admit([]string{"cpus", "disk", "mem"}, nil))
	return l
}

type charge struct {
	agent  int
	role   resources.Role // "" for what is set aside
	bundle *Bundle
}

type model struct {
	*Ledger[string]
	agents   [2]Agent
	totals   [2]resources.Resources
	accounts map[resources.Role]*Account[string]
	charges  []charge
}

func (m *model) sum(r resources.Resources, keep func(resources.Item) bool) vec.V {
	sum := make(vec.V, 3)
	for item := range r.Filter(keep).All() {
		if item.Kind() == resources.KindScalar {
			m.Names.Put(&sum, item.Name(), int64(item.Amount()))
		}
	}
	return sum
}

func anything(resources.Item) bool     { return true }
func common(item resources.Item) bool  { return item.Role() == "" && !item.Revocable() }
func private(item resources.Item) bool { return !item.Shared() }

func (m *model) taken(agent int) (taken resources.Resources) {
	for _, c := range m.charges {
		if c.agent == agent {
			taken = Union(taken, c.bundle.Resources)
		}
	}
	return taken
}

func (m *model) free(agent int) resources.Resources {
	free, err := m.totals[agent].Filter(private).Sub(m.taken(agent))
	if err != nil {
		return resources.Resources{}
	}
	return free
}

func (m *model) hasAside(agent int) bool {
	return slices.ContainsFunc(m.charges, func(c charge) bool { return c.agent == agent && c.role == "" })
}

func (m *model) setTotal(t *rapid.T) {
	agent := rapid.IntRange(0, 1).Draw(t, "agent")
	total := rapid.SampledFrom(totals).Draw(t, "total")
	if m.hasAside(agent) && !total.Contains(m.taken(agent)) {
		t.Skip()
	}
	if m.taken(agent).IsEmpty() && m.agents[agent].Total != nil {
		m.SetTotal(&m.agents[agent], nil)
	}
	m.totals[agent] = total
	m.SetTotal(&m.agents[agent], m.Bundle(total))
}

func (m *model) take(t *rapid.T) {
	c := charge{rapid.IntRange(0, 1).Draw(t, "agent"), rapid.SampledFrom(roles).Draw(t, "role"), m.Bundle(rapid.SampledFrom(pieces).Draw(t, "piece"))}
	a := &m.agents[c.agent]
	isFree := m.free(c.agent).Contains(c.bundle.Resources)
	require.Equal(t, isFree, a.Free.Contains(&c.bundle.Space))
	overlaps := !m.taken(c.agent).Intersect(c.bundle.Resources.Filter(func(item resources.Item) bool { return !item.Plain() })).IsEmpty()
	switch how := rapid.IntRange(0, 3).Draw(t, "how"); {
	case how == 3 && (isFree || !overlaps && !m.hasAside(c.agent)):
		m.Impose(a, m.accounts[c.role], c.bundle)
	case !isFree:
		t.Skip()
	case how == 2:
		c.role = ""
		a.SetAside(c.bundle)
	default:
		m.Charge(a, m.accounts[c.role], c.bundle)
	}
	m.charges = append(m.charges, c)
}

func (m *model) giveBack(t *rapid.T) {
	if len(m.charges) == 0 {
		t.Skip()
	}
	i := rapid.IntRange(0, len(m.charges)-1).Draw(t, "charge")
	if c := m.charges[i]; c.role == "" {
		m.agents[c.agent].PutBack(c.bundle)
	} else {
		m.Discharge(&m.agents[c.agent], m.accounts[c.role], c.bundle)
	}
	m.charges = slices.Delete(m.charges, i, i+1)
}

func requireAmounts(t *rapid.T, want, got vec.V) {
	t.Helper()
	require.True(t, want.Equal(got), "want %v, got %v", want, got)
}

func (m *model) checkAgents(t *rapid.T) {
	var total, overdrawn, supplied vec.V
	for i := range m.agents {
		a, taken := &m.agents[i], m.taken(i)
		require.Equal(t, taken.IsEmpty(), a.Idle())
		require.Equal(t, !m.totals[i].Contains(taken), a.Overcommitted())
		require.Equal(t, taken.String(), m.Taken(a).String())
		require.Equal(t, m.free(i).String(), m.Available(a).Resources.String())
		requireAmounts(t, m.sum(m.free(i), anything), a.FreeScalars)
		requireAmounts(t, m.sum(m.free(i), common), m.Available(a).Unreserved)
		total.Add(m.sum(m.totals[i], anything), 1)
		supplied.Add(m.sum(m.free(i), common), 1)
		if a.Overcommitted() {
			overdrawn.Add(m.sum(taken, anything), 1)
		}
	}
	for _, c := range m.charges {
		if c.role == "" {
			supplied.Add(m.sum(c.bundle.Resources, common), 1)
		}
	}
	requireAmounts(t, total, m.Total)
	requireAmounts(t, overdrawn, m.Overdrawn)
	for _, b := range m.books {
		requireAmounts(t, supplied, vec.V{b.Roles.Spare(0), b.Roles.Spare(1), b.Roles.Spare(2)})
		requireAmounts(t, total[:2], b.Shares.Total()) // mem is excluded
	}
}

func (m *model) checkRoles(t *rapid.T) {
	for _, role := range roles {
		var held, unreserved, reserved vec.V
		for _, c := range m.charges {
			if role.Contains(c.role) {
				held.Add(m.sum(c.bundle.Resources, anything), 1)
				unreserved.Add(m.sum(c.bundle.Resources, common), 1)
			}
		}
		for _, total := range m.totals {
			reserved.Add(m.sum(total, func(item resources.Item) bool { return role.Contains(item.Role()) }), 1)
		}
		for _, b := range m.books {
			requireAmounts(t, held, b.Shares.Find(role).Held)
			requireAmounts(t, unreserved, b.Roles.Find(role).Held)
			requireAmounts(t, reserved, b.Roles.Find(role).Reserved)
		}
	}
}

func TestTotalsMatchRecomputation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{accounts: map[resources.Role]*Account[string]{}}
		m.Ledger = newLedger(t, Options{Reclaim: rapid.Bool().Draw(t, "reclaim"), Excluded: []string{"mem"}})
		for _, role := range roles {
			m.accounts[role] = new(m.Open(role, "f", "f"))
		}
		for i := range m.agents {
			m.totals[i] = totals[i+1]
			m.SetTotal(&m.agents[i], m.Bundle(m.totals[i]))
		}
		t.Repeat(map[string]func(*rapid.T){
			"set total": m.setTotal, "take": m.take, "take more": m.take, "give back": m.giveBack,
			"": func(t *rapid.T) { m.checkAgents(t); m.checkRoles(t) },
		})
		for len(m.charges) > 0 {
			m.giveBack(t)
		}
		for i := range m.agents {
			m.SetTotal(&m.agents[i], nil)
		}
		for _, account := range m.accounts {
			m.Close(account)
		}
		require.True(t, m.Total.IsZero())
		require.Empty(t, append(m.Now.Roles.Paths(), m.Later.Roles.Paths()...))
	})
}

func TestAPledgeChangesOnlyLater(t *testing.T) {
	l := newLedger(t, Options{Reclaim: true})
	account := l.Open("a", "f", "f")
	l.Pledge(&account, l.Bundle(parse("cpus:1")), 1)
	assert.Zero(t, account.Now.Quota.Consumed(0))
	assert.EqualValues(t, resources.Unit, account.Later.Quota.Consumed(0))
}

func TestForKeepsWhatARoleMayUse(t *testing.T) {
	l := newLedger(t, Options{})
	all := l.Bundle(Union(parse("cpus:1;cpus(a):2;mem(a/x):3;ports(b):[1-2]"), revocable))
	for range 2 { // the second time, the public part is cached
		for role, want := range map[resources.Role]string{"c": "cpus:1", "a": "cpus:1;cpus(a):2", "a/x/y": "cpus:1;cpus(a):2;mem(a/x):3", "b": "cpus:1;ports(b):[1-2]"} {
			assert.Equal(t, want, l.For(all, role, false).Resources.String())
			assert.Equal(t, Union(parse(want), revocable).String(), l.For(all, role, true).Resources.String())
		}
	}
}

func TestCutKeepsWithinRoom(t *testing.T) {
	l := newLedger(t, Options{})
	all := l.Bundle(parse("cpus:4;cpus(a):2;disk:1;" + mount + ";disk<path=/p>:3;ports:[1-2]"))
	for disk, want := range map[int64]string{0: "", 3: "disk:1;disk<path=/p>:2", 99: "disk:1;" + mount + ";disk<path=/p>:3"} {
		room := vec.V{1000, disk * 1000, 0}
		cut := l.Cut(all, room)
		assert.Equal(t, Union(parse("cpus:1;cpus(a):2;ports:[1-2]"), parse(want)).String(), cut.Resources.String())
		assert.Equal(t, disk*1000, room[1]+cut.Unreserved.At(1))
	}
}

func TestOverflowCountsSharedVolumesAndReplacement(t *testing.T) {
	l := newLedger(t, Options{})
	largest := l.Bundle(parse("disk:" + resources.Amount(vec.MaxTotal).String()))
	l.SetTotal(new(Agent), largest)
	name, overflows := l.Overflows(l.Bundle(parse(shared)), nil)
	assert.True(t, overflows)
	assert.Equal(t, "disk", name)
	_, overflows = l.Overflows(largest, largest)
	assert.False(t, overflows)
}
