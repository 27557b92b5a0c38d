package peers

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	agents, tasks        = 5_000, 10_000
	tasksPerAgent        = 3
	taskCPUs, taskMemory = 1, 10

	// patience turns a scheduler that has stalled into a failure.
	patience = 5 * time.Minute
)

// A split is how the tasks are declared.
type split struct {
	// tenants is the number of applications or frameworks. They share two queues or
	// roles, since YuniKorn slows down greatly with many queues.
	tenants int
	// requestEach has tender declare a request for each task, as YuniKorn always does.
	requestEach bool
}

func (s split) tasksEach() int { return tasks / s.tenants }

// A scheduler has its agents and tenants, and no demand yet.
type scheduler interface {
	// place declares all the tasks, and returns once each has an agent.
	place() []assignment
	stop()
}

type assignment struct{ task, agent string }

// BenchmarkPlace has two tenants.
func BenchmarkPlace(b *testing.B) { compare(b, split{tenants: 2}) }

// BenchmarkSplit declares the same tasks in other ways.
func BenchmarkSplit(b *testing.B) {
	b.Run("20", func(b *testing.B) { compare(b, split{tenants: 20}) })
	b.Run("200", func(b *testing.B) { compare(b, split{tenants: 200}) })
	b.Run("2-request-each", func(b *testing.B) { compare(b, split{tenants: 2, requestEach: true}) })
	b.Run("200-request-each", func(b *testing.B) { compare(b, split{tenants: 200, requestEach: true}) })
}

func compare(b *testing.B, s split) {
	b.Run("yunikorn", func(b *testing.B) { measure(b, s, startYuniKorn) })
	b.Run("tender", func(b *testing.B) { measure(b, s, startTender) })
	b.Run("tender-loop", func(b *testing.B) { measure(b, s, startTenderLoop) })
}

func measure(b *testing.B, how split, start func(*testing.B, split) scheduler) {
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer()
		s := start(b, how)
		runtime.GC() // so that neither side pays for the garbage of its setup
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
func queueOf(tenant int) string     { return fmt.Sprint("queue", tenant%2) }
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
