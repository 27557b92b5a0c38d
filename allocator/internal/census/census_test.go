package census

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/allocator/placement"
)

func term(name string, op placement.Op, value string) placement.Condition {
	return placement.Condition{Name: name, Op: op, Value: value}
}

var (
	parse     = placement.MustParseAttributes
	hosts     = []*Host{{"a", parse("rack:1")}, {"b", parse("rack:1")}, {"c", parse("rack:2")}, {ID: "d"}}
	labelSets = []placement.Attributes{parse("app:db"), parse("app:db;tier:1"), parse("app:web;tier:1"), parse("tier:2"), {}}

	isDB, isTier1 = term("app", placement.Equals, "db"), term("tier", placement.Equals, "1")
	constraints   = []placement.Constraint{
		placement.MustRequire(isDB), placement.MustRequire(isDB, isTier1), placement.MustRequire(term("app", placement.NotEquals, "db")),
		placement.AnyOf(placement.MustRequire(isDB), placement.MustRequire(isTier1)), {},
	}
)

type task struct{ host, labels int }

type watcher struct {
	*Selection
	constraint int
}

type model struct {
	census   Census
	tasks    []task
	watchers []watcher
}

// near says, for each watcher and host, whether a matching task is in the host's domain.
func (m *model) near() (near []bool) {
	for _, w := range m.watchers {
		for _, h := range hosts {
			domain, ok := h.Domain(w.Attribute)
			near = append(near, ok && slices.ContainsFunc(m.tasks, func(t task) bool {
				theirs, ok := hosts[t.host].Domain(w.Attribute)
				labels := labelSets[t.labels]
				return ok && theirs == domain && !labels.IsEmpty() && constraints[w.constraint].Match(labels)
			}))
		}
	}
	return near
}

func (m *model) start(t *rapid.T) {
	added := task{rapid.IntRange(0, len(hosts)-1).Draw(t, "host"), rapid.IntRange(0, len(labelSets)-1).Draw(t, "labels")}
	before, count := m.near(), rapid.IntRange(1, 2).Draw(t, "count")
	m.tasks = append(m.tasks, slices.Repeat([]task{added}, count)...)
	require.Equal(t, !slices.Equal(before, m.near()), m.census.Add(hosts[added.host], labelSets[added.labels], count))
}

func (m *model) end(t *rapid.T) {
	if len(m.tasks) == 0 {
		t.Skip()
	}
	i := rapid.IntRange(0, len(m.tasks)-1).Draw(t, "task")
	before, ended := m.near(), m.tasks[i]
	m.tasks = slices.Delete(m.tasks, i, i+1)
	require.Equal(t, !slices.Equal(before, m.near()), m.census.Add(hosts[ended.host], labelSets[ended.labels], -1))
}

func (m *model) watch(t *rapid.T) {
	i, attribute := rapid.IntRange(0, len(constraints)-1).Draw(t, "constraint"), rapid.SampledFrom([]string{"", "rack"}).Draw(t, "attribute")
	m.watchers = append(m.watchers, watcher{m.census.Select(constraints[i], attribute), i})
}

func (m *model) drop(t *rapid.T) {
	if len(m.watchers) == 0 {
		t.Skip()
	}
	m.census.Drop(m.watchers[0].Selection)
	m.watchers = m.watchers[1:]
}

func (m *model) check(t *rapid.T) {
	var near []bool
	for _, w := range m.watchers {
		for _, h := range hosts {
			near = append(near, w.Near(h))
		}
		require.Equal(t, !slices.Contains(near[len(near)-len(hosts):], true), w.IsEmpty())
	}
	require.Equal(t, m.near(), near)
}

func TestCensusMatchesSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var m model
		t.Repeat(map[string]func(*rapid.T){"start": m.start, "end": m.end, "watch": m.watch, "drop": m.drop, "": m.check})
		for len(m.tasks) > 0 {
			m.end(t)
		}
		for len(m.watchers) > 0 {
			m.drop(t)
		}
		require.Zero(t, len(m.census.residents)+len(m.census.anchored)+len(m.census.selections), "nothing is left behind")
	})
}
