package peers

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	agents, tasks, tenants = 5_000, 10_000, 2
	tasksPerAgent          = 3
	taskCPUs, taskMemory   = 1, 10

	// patience turns a scheduler that has stalled into a failure.
	patience = 5 * time.Minute
)

// A scheduler has its agents and tenants, and no demand yet.
type scheduler interface {
	// place declares all the tasks, and returns once each has an agent.
	place() []assignment
	stop()
}

type assignment struct{ task, agent string }

func BenchmarkPlace(b *testing.B) {
	b.Run("yunikorn", func(b *testing.B) { measure(b, startYuniKorn) })
	b.Run("tender", func(b *testing.B) { measure(b, startTender) })
	b.Run("tender-loop", func(b *testing.B) { measure(b, startTenderLoop) })
}

func measure(b *testing.B, start func(*testing.B) scheduler) {
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer()
		s := start(b)
		b.StartTimer()
		placed := s.place()
		b.StopTimer()
		s.stop()
		check(b, placed)
		b.StartTimer()
	}
}

// check requires that every task was placed once, and that no agent is overfull.
func check(b *testing.B, placed []assignment) {
	seen, load, most := map[string]bool{}, map[string]int{}, 0
	for _, each := range placed {
		seen[each.task] = true
		load[each.agent]++
		most = max(most, load[each.agent])
	}
	require.Equal(b, tasks, len(placed), "placements")
	require.Equal(b, tasks, len(seen), "distinct tasks")
	require.LessOrEqual(b, most, tasksPerAgent, "tasks on one agent")
}

func agentName(i int) string        { return fmt.Sprint("agent", i) }
func tenantName(i int) string       { return fmt.Sprint("tenant", i) }
func taskName(tenant, i int) string { return fmt.Sprintf("task%d-%d", tenant, i) }

// await receives from a channel, or ends the benchmark.
func await[T any](b *testing.B, from <-chan T) (value T) {
	select {
	case value = <-from:
	case <-time.After(patience):
		b.Fatal("the scheduler has stalled")
	}
	return value
}
