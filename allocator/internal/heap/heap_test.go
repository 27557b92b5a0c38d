package heap

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type element struct {
	rank  int
	in    bool
	place Place
}

type byRank struct{}

func (byRank) Less(a, b *element) bool { return a.rank < b.rank }
func (byRank) Place(e *element) *Place { return &e.place }

func TestHeapKeepsItsOrderAndPlaces(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h Heap[*element, byRank]
		pool := make([]element, 20)
		for range 100 {
			e := &pool[rapid.IntRange(0, len(pool)-1).Draw(t, "element")]
			if e.rank, e.in = rapid.IntRange(0, 30).Draw(t, "rank"), rapid.IntRange(0, 3).Draw(t, "remove") < 3; e.in {
				h.Put(e)
			} else {
				h.Remove(e)
			}
			requireHeap(t, &h, pool)
		}
		for h.Len() > 0 {
			h.Remove(h.Top())
		}
		for i := range pool {
			pool[i].in = false
		}
		requireHeap(t, &h, pool)
	})
}

func requireHeap(t *rapid.T, h *Heap[*element, byRank], pool []element) {
	count := 0
	for i := range pool {
		e := &pool[i]
		require.True(t, e.in == e.place.In())
		if e.in {
			count++
			at := e.place.position - 1
			require.True(t, h.Items()[at] == e && h.Items()[(at-1)/2].rank <= e.rank && h.Top().rank <= e.rank)
		}
	}
	require.Equal(t, count, h.Len())
}

func TestPilePopsInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, later := rapid.SliceOf(rapid.Int()).Draw(t, "first"), rapid.SliceOf(rapid.Int()).Draw(t, "later")
		want := slices.Sorted(slices.Values(slices.Concat(first, later)))
		pile := NewPile(first, func(a, b *int) bool { return *a < *b })
		for _, x := range later {
			pile.Push(x)
		}
		for _, x := range want {
			require.Equal(t, x, pile.Pop())
		}
		require.Zero(t, pile.Len())
	})
}

func TestLineMatchesASort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var line Line[*element, byRank]
		pool := make([]element, 8)
		for now := range 100 {
			e := &pool[rapid.IntRange(0, len(pool)-1).Draw(t, "element")]
			e.rank = now + rapid.SampledFrom([]int{0, 0, 0, -5, 3}).Draw(t, "offset")
			if e.in = rapid.IntRange(0, 3).Draw(t, "remove") < 3; e.in {
				line.Put(e)
			} else {
				line.Remove(e)
			}
			require.Equal(t, e.in, e.place.In())
			var all, early []*element
			for i := range pool {
				if pool[i].in {
					all = append(all, &pool[i])
					require.LessOrEqual(t, line.Top().rank, pool[i].rank)
				}
				if pool[i].in && pool[i].rank < now-3 {
					early = append(early, &pool[i])
				}
			}
			require.Equal(t, len(all), line.Len())
			require.ElementsMatch(t, all, slices.Collect(line.All()))
			require.ElementsMatch(t, early, slices.Collect(line.While(func(e *element) bool { return e.rank < now-3 })))
		}
	})
}
