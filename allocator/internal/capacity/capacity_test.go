package capacity

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/internal/vec"
)

type agent struct {
	id          int
	total, free vec.V
	special     bool
	sketch      Sketch
	entry       Entry[agent]
}

type search struct {
	needs   vec.V
	special bool
	sketch  Sketch
	cursor  Cursor[agent]
}

func (s *search) fits(a *agent) bool {
	return a.free.Covers(s.needs) && (s.special || !a.special) && a.sketch.contains(s.sketch)
}

func (s *search) query() Query { return Query{Least: s.needs, Special: s.special, Sketch: s.sketch} }

type model struct {
	index    *Index[agent]
	spread   bool
	random   *rand.Rand // a history long enough to overflow a cursor is too long to draw
	agents   []*agent
	searches []*search
	added    int
}

func (m *model) add(total vec.V) {
	m.added++
	a := &agent{id: m.added, total: total, free: slices.Clone(total), special: m.added%7 == 0 && len(total) > 1, sketch: Sketch(m.added % 4)}
	m.index.Count(total, 1)
	m.index.Add(&a.entry, a, &a.free, uint64(a.id))
	m.index.Describe(&a.entry, total, a.sketch, a.special)
	m.agents = append(m.agents, a)
}

func (m *model) remove(*rapid.T) {
	if len(m.agents) > 0 {
		i := m.random.IntN(len(m.agents))
		m.index.Remove(&m.agents[i].entry)
		m.index.Count(m.agents[i].total, -1)
		m.agents = slices.Delete(m.agents, i, i+1)
	}
}

func (m *model) churn(t *rapid.T) {
	for range min(len(m.agents), rapid.SampledFrom([]int{1, 5, 300}).Draw(t, "changes")) {
		a := m.agents[m.random.IntN(len(m.agents))]
		for i, most := range a.total {
			a.free[i] = m.random.Int64N(most + 1)
		}
		m.index.Grow(&a.entry)
	}
}

func (m *model) fitting(s *search) (ids []int) {
	slices.SortFunc(m.agents, func(a, b *agent) int {
		order := cmp.Compare(m.index.Size(a.free), m.index.Size(b.free))
		if m.spread {
			order = -order
		}
		return cmp.Or(order, cmp.Compare(a.id, b.id))
	})
	for _, a := range m.agents {
		if s.fits(a) {
			ids = append(ids, a.id)
		}
	}
	return ids
}

func (m *model) place(t *rapid.T) {
	s := m.searches[rapid.IntRange(0, len(m.searches)-1).Draw(t, "search")]
	for range rapid.SampledFrom([]int{1, 3, 100}).Draw(t, "tasks") {
		want, got := m.fitting(s), m.index.First(&s.cursor, s.query(), s.fits)
		if len(want) == 0 {
			require.Nil(t, got)
			return
		}
		require.NotNil(t, got)
		require.Equal(t, want[0], got.id)
		require.False(t, m.index.Exceeds(s.needs))
		got.free.Add(s.needs, -1)
		m.index.Touch(&got.entry)
	}
}

func (m *model) each(t *rapid.T) {
	s := m.searches[rapid.IntRange(0, len(m.searches)-1).Draw(t, "search")]
	var ids []int
	m.index.Each(s.query(), func(a *agent) {
		if s.fits(a) {
			ids = append(ids, a.id)
		}
	})
	require.ElementsMatch(t, m.fitting(s), ids)
}

func TestIndexMatchesSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{spread: rapid.Bool().Draw(t, "spread"), random: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))}
		m.index = New[agent](m.spread)
		m.searches = []*search{{needs: vec.V{1, 1}}, {needs: vec.V{5, 4}}, {needs: vec.V{0, 7}, special: true}, {needs: vec.V{0, 0, 0, 0, 2}}, {needs: vec.V{1, 0, 1}}, {needs: vec.V{2}, sketch: 1}}
		for range rapid.SampledFrom([]int{3, 3 * maxBehind}).Draw(t, "agents") {
			m.add(vec.V{7, 7})
		}
		t.Repeat(map[string]func(*rapid.T){
			"remove": m.remove, "churn": m.churn, "place": m.place, "each": m.each,
			"add": func(t *rapid.T) {
				m.add(slices.Clone(rapid.SampledFrom([]vec.V{{7, 7}, {2}, {20, 3}, {4, 4, 2}, {3, 0, 1, 0, 5}, {1, 1 << 50}}).Draw(t, "total")))
			},
			"inherit a cursor": func(*rapid.T) { m.searches[1].cursor.CopyFrom(&m.searches[0].cursor) },
		})
	})
}

func TestAnAgentThatDidNotFitIsNotAskedAgain(t *testing.T) {
	m := &model{index: New[agent](false)}
	for range 100 {
		m.add(vec.V{4})
	}
	var cursor Cursor[agent]
	asked := 0
	refuse := func(*agent) bool { asked++; return false }
	for range 3 {
		assert.Nil(t, m.index.First(&cursor, Query{Least: vec.V{1}}, refuse))
	}
	m.index.Touch(&m.agents[7].entry)
	assert.Nil(t, m.index.First(&cursor, Query{Least: vec.V{1}}, refuse))
	assert.Equal(t, 101, asked)
	assert.True(t, m.index.Exceeds(vec.V{8}))
	assert.True(t, m.index.Exceeds(vec.V{0, 1}))
}

func TestGrownAgentsAreReportedOnce(t *testing.T) {
	m := &model{index: New[agent](false)}
	m.add(vec.V{9, 9})
	m.index.Grown(nil)
	m.add(vec.V{1, 5})
	m.add(vec.V{3})
	assert.Equal(t, m.agents[1:], m.index.Grown(nil))
	assert.Empty(t, m.index.Grown(nil))
}

// A shape can go to sleep on the word of Exceeds, without any search.
func TestGrowthBeforeTheFirstSearchIsReported(t *testing.T) {
	m := &model{index: New[agent](false)}
	require.True(t, m.index.Exceeds(vec.V{4}))
	m.add(vec.V{4})
	assert.Equal(t, m.agents, m.index.Grown(nil))
}

func TestAnAgentThatComesBackHasGrown(t *testing.T) {
	m := &model{index: New[agent](false)}
	for range 10 {
		m.add(vec.V{int64(10 - m.added)})
		m.index.Remove(&m.agents[m.added-1].entry)
	}
	a := m.agents[0]
	m.index.Add(&a.entry, a, &a.free, 1)
	assert.Equal(t, []*agent{a}, m.index.Grown(nil))
}

func TestSleepersWithinAPeak(t *testing.T) {
	vectors := rapid.SliceOfN(rapid.Int64Range(0, 3), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		var sleepers Sleepers[int]
		var watches [8]Watch[int]
		asleep := map[int]vec.V{}
		t.Repeat(map[string]func(*rapid.T){
			"toggle": func(t *rapid.T) {
				id := rapid.IntRange(0, len(watches)-1).Draw(t, "id")
				sleepers.Remove(&watches[id])
				if delete(asleep, id); !rapid.Bool().Draw(t, "wake") {
					asleep[id] = vectors.Draw(t, "needs")
					sleepers.Add(&watches[id], &id, asleep[id])
				}
			},
			"keep": func(t *rapid.T) {
				id := rapid.IntRange(0, len(watches)-1).Draw(t, "id")
				needs, in := watches[id].needs, rapid.Bool().Draw(t, "in")
				sleepers.Keep(&watches[id], &id, needs, in)
				if delete(asleep, id); in {
					asleep[id] = needs
				}
			},
			"": func(t *rapid.T) {
				peak := vec.V(vectors.Draw(t, "peak"))
				var want, got []int
				for id, needs := range asleep {
					if peak.Covers(needs) {
						want = append(want, id)
					}
				}
				for _, id := range sleepers.Within(peak) {
					got = append(got, *id)
				}
				require.ElementsMatch(t, want, got)
			},
		})
	})
}
