package allocator_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/tender/tender/allocator"
)

// Small tasks keep coming and always overlap, so that without a hold no agent would ever empty.
func TestLargeWorkStartsWhateverSmallWorkKeepsComing(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		r := newRig(t, allocator.Config{GuessDurations: rapid.Bool().Draw(rt, "guess"), MaxHolds: rapid.IntRange(1, 2).Draw(rt, "holds")})
		agents := rapid.IntRange(1, 3).Draw(rt, "agents")
		r.agents(agents, "cpus:4")
		small := allocator.FrameworkID(rapid.SampledFrom([]string{"team/large", "team/small", "other"}).Draw(rt, "small"))
		if rapid.Bool().Draw(rt, "limited") {
			r.roles(limited("team", fmt.Sprint("cpus:", 4*agents)))
		}
		stream := ask("small", 1_000_000, "cpus:1")
		if hint := rapid.SampledFrom([]string{"", "20s", "100s"}).Draw(rt, "hint"); hint != "" {
			stream.Hints[allocator.HintDuration] = hint // it may be far too short
		}
		r.want(small, stream)
		r.fill()
		large := ask("large", rapid.IntRange(1, agents).Draw(rt, "tasks"), "cpus:4", "gang=g")
		large.Priority = 1
		r.want("team/large", large)
		ended := 0
		for now := 10; now < 20_000; now += 10 {
			r.ok(r.Advance(second(now)))
			if ended < r.started["small"] {
				ended++
				r.release(allocator.TaskID(fmt.Sprint("small", ended)))
			}
			if r.fill(); r.started["large"] > 0 {
				return
			}
		}
		rt.Fatalf("it never starts: %v", r.whyNot("team/large", "large"))
	})
}
