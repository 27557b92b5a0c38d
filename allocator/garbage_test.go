package allocator_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
)

// A pointer into the call that is kept anywhere would move its slices to the heap.
func TestAcceptingASizedOfferAllocatesOnlyItsTask(t *testing.T) {
	const runs = 500
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:1000")
	r.want("f", ask("r", runs+1, "cpus:1"))
	r.ok(r.Allocate(second(0)))
	offers := slices.Collect(r.Events())
	ids := make([]allocator.TaskID, len(offers))
	for i := range ids {
		ids[i] = allocator.TaskID(fmt.Sprint("t", i))
	}
	i := 0
	allocations := testing.AllocsPerRun(runs, func() {
		offer := offers[i].(*allocator.Offer)
		if err := r.Accept(allocator.Accept{Framework: "f", Offers: []allocator.OfferID{offer.ID}, Tasks: []allocator.Task{{ID: ids[i]}}}); err != nil {
			t.Fatal(err)
		}
		i++
	})
	assert.Equal(t, 1.0, allocations)
}
