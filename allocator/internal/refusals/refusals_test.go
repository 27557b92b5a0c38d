package refusals

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/resources"
)

type agent struct {
	id      int
	filters Agent[agent]
}

var bundles = []resources.Resources{
	resources.MustParse("cpus:1"), resources.MustParse("cpus:2"), resources.MustParse("mem:1"), resources.MustParse("cpus:2;mem:1"),
}

type refusal struct {
	agent, client, bundle int
	until                 timers.Time
}

// The model keeps every refusal, even a redundant one.
type model struct {
	table    Table[agent]
	agents   [2]agent
	clients  [2 + maxFew]Client[agent]
	refusals []refusal
	now      timers.Time
}

func (m *model) add(t *rapid.T) {
	r := refusal{rapid.IntRange(0, 1).Draw(t, "agent"), rapid.IntRange(0, 1).Draw(t, "client"), rapid.IntRange(0, 3).Draw(t, "bundle"), timers.Never}
	if seconds := rapid.IntRange(1, 5).Draw(t, "seconds"); seconds < 5 {
		r.until = m.now + timers.Time(seconds)
	}
	m.refuse(r)
}

// crowd gives an agent more than a few filters.
func (m *model) crowd(*rapid.T) {
	for client := 2; client < len(m.clients); client++ {
		m.refuse(refusal{client: client, until: m.now + 1})
	}
}

func (m *model) refuse(r refusal) {
	a := &m.agents[r.agent]
	m.table.Add(a, &a.filters, &m.clients[r.client], bundles[r.bundle], r.until)
	m.refusals = append(m.refusals, r)
}

func (m *model) blockedUntil(agent, client, offer int) (until timers.Time) {
	for _, r := range m.refusals {
		if r.agent == agent && r.client == client && bundles[r.bundle].Contains(bundles[offer]) {
			until = max(until, r.until)
		}
	}
	return until
}

// drop checks that an agent is reported whenever something is no longer blocked on it.
func (m *model) drop(t *rapid.T, call func(freed func(*agent, Clients)), gone func(refusal) bool) {
	var freed [2]Clients
	call(func(a *agent, by Clients) { freed[a.id] |= by })
	before := slices.Clone(m.refusals)
	m.refusals = slices.DeleteFunc(m.refusals, gone)
	for _, r := range before {
		require.True(t, freed[r.agent].MayHave(m.clients[r.client].Alone()) || m.blockedUntil(r.agent, r.client, r.bundle) > 0)
	}
}

func (m *model) check(t *rapid.T) {
	next, kept := timers.Never, 0
	for client := range m.clients {
		for f := range m.clients[client].All() {
			next, kept = min(next, f.Until()), kept+1
		}
		for agent := range m.agents {
			for offer := range bundles {
				var until timers.Time
				if f := m.agents[agent].filters.Blocks(&m.clients[client], bundles[offer]); f != nil {
					until = f.Until()
				}
				require.Equal(t, m.blockedUntil(agent, client, offer), until)
			}
		}
	}
	require.Equal(t, next, m.table.Next())
	require.LessOrEqual(t, kept, len(m.refusals))
}

func TestTableMatchesModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{agents: [2]agent{{id: 0}, {id: 1}}}
		t.Repeat(map[string]func(*rapid.T){
			"":      m.check,
			"crowd": m.crowd,
			"add":   func(t *rapid.T) { m.add(t); m.add(t); m.add(t) },
			"tick": func(t *rapid.T) {
				m.now++
				m.drop(t, func(freed func(*agent, Clients)) { m.table.Expire(m.now, freed) }, func(r refusal) bool { return r.until <= m.now })
			},
			"clear client": func(t *rapid.T) {
				m.drop(t, func(freed func(*agent, Clients)) { m.table.ClearClient(&m.clients[0], freed) }, func(r refusal) bool { return r.client == 0 })
			},
			"clear agent": func(*rapid.T) {
				m.table.ClearAgent(&m.agents[0].filters)
				m.refusals = slices.DeleteFunc(m.refusals, func(r refusal) bool { return r.agent == 0 })
			},
		})
	})
}

func TestRepeatedRefusalsDoNotPileUp(t *testing.T) {
	var table Table[agent]
	var a agent
	var c Client[agent]
	for until := range timers.Time(10) {
		table.Add(&a, &a.filters, &c, bundles[0], until)
	}
	assert.Equal(t, 1, c.Len())
}

// Clearing an agent goes through a map, whose order must not show.
func TestFiltersOfOneTimeExpireOldestFirst(t *testing.T) {
	var table Table[agent]
	var cleared agent
	var want, got []int
	for id := range 20 {
		a := &agent{id: id}
		table.Add(&cleared, &cleared.filters, new(Client[agent]), bundles[0], 1)
		table.Add(a, &a.filters, new(Client[agent]), bundles[0], 1)
		want = append(want, id)
	}
	table.ClearAgent(&cleared.filters)
	table.Expire(1, func(a *agent, _ Clients) { got = append(got, a.id) })
	assert.Equal(t, want, got)
}
