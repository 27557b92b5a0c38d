package capacity

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/vec"
)

func TestSketchOfAMatchingAgentHasAllThatIsRequired(t *testing.T) {
	values := rapid.SampledFrom([]string{"a", "b"})
	conditions := rapid.Custom(func(t *rapid.T) placement.Condition {
		return placement.Condition{
			Name:  rapid.SampledFrom([]string{"zone", "kind", "other"}).Draw(t, "name"),
			Op:    rapid.SampledFrom([]placement.Op{placement.Equals, placement.NotEquals}).Draw(t, "op"),
			Value: values.Draw(t, "value"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		attributes := placement.MustParseAttributes(fmt.Sprintf("zone:%s;kind:%s", values.Draw(t, "zone"), values.Draw(t, "kind")))
		var alternatives []placement.Constraint
		for _, group := range rapid.SliceOfN(rapid.SliceOfN(conditions, 1, 2), 1, 3).Draw(t, "groups") {
			alternatives = append(alternatives, placement.MustRequire(group...))
		}
		constraint := placement.AnyOf(alternatives...)
		assert.True(t, !constraint.Match(attributes) || SketchOf(attributes).contains(RequiredBy(constraint)))
	})
}

func TestSearchForOneZonePassesTheOthersUnasked(t *testing.T) {
	index := New[agent](false)
	agents := make([]agent, 30)
	for i := range agents {
		a := &agents[i]
		a.id, a.free = i, vec.V{4}
		index.Count(a.free, 1)
		index.Add(&a.entry, a, &a.free, uint64(i))
		index.Describe(&a.entry, a.free, SketchOf(placement.MustParseAttributes(fmt.Sprint("zone:z", i%10))), false)
	}
	inZone := placement.MustRequire(placement.Condition{Name: "zone", Op: placement.Equals, Value: "z3"})
	var asked []int
	index.Each(Query{Sketch: RequiredBy(inZone)}, func(a *agent) { asked = append(asked, a.id) })
	assert.Equal(t, []int{3, 13, 23}, asked)
}
