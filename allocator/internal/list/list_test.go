package list

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type element struct {
	id   int
	link Link[element]
}

func TestListMatchesSlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var list List[element]
		var want []*element
		pool := []*element{{id: 0}, {id: 1}, {id: 2}, {id: 3}, {id: 4}}
		t.Repeat(map[string]func(*rapid.T){
			"keep": func(t *rapid.T) {
				e, in := pool[rapid.IntRange(0, 4).Draw(t, "id")], !rapid.Bool().Draw(t, "out")
				list.Keep(&e.link, e, in)
				require.Equal(t, in, e.link.Linked())
				if i := slices.Index(want, e); in && i < 0 {
					want = append(want, e)
				} else if !in && i >= 0 {
					want = slices.Delete(want, i, i+1)
				}
			},
			"remove while walking": func(t *rapid.T) {
				step := rapid.IntRange(2, 5).Draw(t, "step")
				for e := range list.All() {
					list.Keep(&e.link, e, e.id%step != 0)
				}
				want = slices.DeleteFunc(want, func(e *element) bool { return e.id%step == 0 })
			},
			"": func(t *rapid.T) {
				require.True(t, slices.Equal(want, slices.Collect(list.All())))
				require.Equal(t, len(want), list.Len())
				var ends [2]*element
				if len(want) > 0 {
					ends = [2]*element{want[0], want[len(want)-1]}
				}
				require.True(t, ends == [2]*element{list.First(), list.Last()})
			},
		})
	})
}
