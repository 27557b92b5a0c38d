package scenario

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/resources"
)

func units(amounts ...int) (v vector) {
	for _, amount := range amounts {
		v = append(v, resources.Amount(amount)*resources.Unit)
	}
	return v
}

func TestSplit(t *testing.T) {
	eights, mixed := []lot{{3, units(8)}}, []lot{{1, units(64)}, {100, units(16)}}
	for name, c := range map[string]struct {
		size   vector
		nodes  int
		agents []lot
		want   []lot
	}{
		"equal where whole":                {units(12), 0, eights, []lot{{2, units(6)}}},
		"full agents and a remainder":      {units(17), 0, eights, []lot{{2, units(8)}, {1, units(1)}}},
		"a size of which there are enough": {units(128), 0, mixed, []lot{{8, units(16)}}},
		"one task where it fits":           {units(64), 0, mixed, []lot{{1, units(64)}}},
		"the nodes that the log gives":     {units(7), 3, eights, []lot{{1, units(3)}, {2, units(2)}}},
		"unless those were larger":         {units(24), 2, eights, []lot{{3, units(8)}}},
		"all of an uneven cluster":         {units(18), 0, []lot{{2, units(4)}, {2, units(5)}}, []lot{{2, units(5)}, {2, units(4)}}},
		"other resources stay whole too":   {units(17, 4), 0, []lot{{3, units(8, 4)}}, []lot{{1, units(8, 2)}, {1, units(8, 1)}, {1, units(1, 1)}}},
		"too large for the cluster":        {units(40), 0, eights, []lot{{5, units(8)}}},
		"no agent has the resource":        {units(9, 1), 0, []lot{{3, units(8, 0)}}, []lot{{1, units(9, 1)}}},
	} {
		assert.Equal(t, c.want, split(c.size, c.nodes, c.agents), name)
	}
}

func TestSplitKeepsTheSizeAndFitsIfTheClusterHoldsIt(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		number := func(low, high int) int { return rapid.IntRange(low, high).Draw(t, "number") }
		var agents []lot
		var cpus, mem int
		for range number(1, 3) {
			count, c, m := number(1, 5), number(1, 9), number(1, 30)
			agents, cpus, mem = append(agents, lot{count, units(c, m)}), cpus+count*c, mem+count*m
		}
		size := units(number(1, cpus), number(0, mem))
		tasks := split(size, number(0, 4), agents)
		for _, task := range tasks {
			size = size.less(task.count, task.size)
			require.True(t, task.count > 0 && !task.size.isZero() && task.size[0]%resources.Unit == 0 && task.size[1]%resources.Unit == 0, tasks)
		}
		require.Equal(t, units(0, 0), size)
		require.True(t, packs(tasks, agents), fmt.Sprint(tasks, " on ", agents))
	})
}

// packs is a naive twin of fit, which tries every way.
func packs(tasks, agents []lot) bool {
	var free, left []vector
	for _, kind := range agents {
		free = append(free, slices.Repeat([]vector{kind.size}, kind.count)...)
	}
	for _, task := range tasks {
		left = append(left, slices.Repeat([]vector{task.size}, task.count)...)
	}
	var place func(task, from int) bool
	place = func(task, from int) bool {
		if task == len(left) {
			return true
		}
		if task > 0 && !slices.Equal(left[task], left[task-1]) {
			from = 0
		}
		for i := from; i < len(free); i++ {
			if before := free[i]; before.holds(left[task]) > 0 {
				free[i] = before.less(1, left[task])
				if place(task+1, i) {
					return true
				}
				free[i] = before
			}
		}
		return false
	}
	return place(0, 0)
}
